package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// writePrivate puts a file that only its owner can read in place, whole and on disk, or leaves nothing.
func writePrivate(path string, force bool, write func(io.Writer) error) (size int64, _ error) {
	if err := checkFree(path, force); err != nil {
		return 0, err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return 0, err
	}
	defer folder.Close()
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(folder.Name()), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Cleanup() }() // At worst, a private file is left behind.

	if err := write(file); err != nil {
		return 0, err
	}
	size, err = file.Seek(0, io.SeekCurrent)
	if err := errors.Join(err, file.Sync(), checkFree(path, force)); err != nil { // One may have come meanwhile.
		return 0, err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return 0, err
	}
	return size, folder.Sync() // The next step may be to erase the original.
}

func checkFree(path string, force bool) error {
	switch info, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a file; name one", path)
	case !force:
		return fmt.Errorf("%s already exists; name another file, or pass --force to replace it", path)
	}
	return nil
}
