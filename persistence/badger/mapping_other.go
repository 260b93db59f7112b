//go:build !linux

package badger

func stopReadAhead(string) error { return nil }

func unmapPages(string, []string) error { return nil }

// flushDrive empties the drive's own cache. On macOS Badger's msync does not,
// and [os.File.Sync] on any file of the volume does.
func flushDrive(dir string) error { return syncDir(dir) }
