// Package disk holds the few file operations that must be done in just one way, to
// survive a power cut or a folder that a model can write.
package disk

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Opener is [os.OpenFile], or the same method of an [os.Root].
type Opener func(name string, flags int, mode fs.FileMode) (*os.File, error)

// Create writes a file that must not exist, and syncs it. Its name is durable only after
// [SyncFolder]. After an error a part of it may be there.
func Create(open Opener, name string, mode fs.FileMode, content io.Reader) error {
	file, err := open(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Sync(), file.Close())
}

// SyncFolder makes the names in a folder durable. It fails, and does not wait, if a pipe has taken the folder's place.
func SyncFolder(open Opener, name string) error {
	folder, err := open(name, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	return cmp.Or(folder.Sync(), folder.Close())
}

// SyncParents makes a clean, local name in a root durable, with that of any folder made for it.
func SyncParents(root *os.Root, name string) error {
	for name != "." {
		name = filepath.Dir(name)
		if err := SyncFolder(root.OpenFile, name); err != nil {
			return err
		}
	}
	return nil
}

// OpenPlain opens a file to read. It refuses, without waiting, what is not a plain file.
func OpenPlain(open Opener, name string) (*os.File, error) {
	file, err := open(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(fmt.Errorf("%s is not a plain file", name), file.Close())
	}
	return file, nil
}

// Sum returns the SHA-256 of some content, in hexadecimal.
func Sum(content io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, content)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// SumFile is [Sum] for the file at a path.
func SumFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return Sum(file)
}

// Free returns how many more bytes this user can put on the disk that holds a folder.
func Free(dir string) (int64, error) {
	var system unix.Statfs_t
	err := unix.Statfs(dir, &system)
	return int64(system.Bavail) * int64(system.Bsize), err //nolint:unconvert // The types differ between systems.
}
