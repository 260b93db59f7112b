//go:build !linux

package badger

import "os"

func stopReadAhead(string) error { return nil }

func unmapPages(string, []string) error { return nil }

// badgerSyncs is on, since here only an msync is sure to write out a mapping.
const badgerSyncs = true

// syncLog empties the drive's own cache, which on macOS an msync does not.
func syncLog(log *os.File) error { return log.Sync() }
