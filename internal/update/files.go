package update

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
)

// bytesMax bounds a download, and what an archive unpacks to.
const bytesMax = 1 << 30

var errTooLarge = errors.New("it is over 1 GiB, which no release is")

func digest(file io.ReaderAt) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, io.NewSectionReader(file, 0, math.MaxInt64))
	return hex.EncodeToString(hash.Sum(nil)), err
}

// SumOf returns the SHA-256 of a file, which is what names a build.
func SumOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return digest(file)
}

// write makes a synced file that its owner can run.
func write(path string, from io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	size, err := io.Copy(file, io.LimitReader(from, bytesMax+1))
	if size > bytesMax {
		err = errTooLarge
	}
	return errors.Join(err, file.Sync(), file.Close())
}

// draftOf has a fixed name, so that the next try removes what a kill has left.
func draftOf(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".next")
}

// place puts a copy of a program at a path, with one rename. A file that was there passes on its permissions.
func place(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()

	draft := draftOf(to)
	if err := os.Remove(draft); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	defer os.Remove(draft)
	if err := write(draft, source); err != nil {
		return fmt.Errorf("%w; the gateway's user needs room in %s, and the right to write there", err, filepath.Dir(to))
	}
	if old, err := os.Stat(to); err == nil {
		if err := os.Chmod(draft, old.Mode().Perm()); err != nil {
			return err
		}
	}
	if err := os.Rename(draft, to); err != nil {
		return err
	}
	return syncDir(filepath.Dir(to))
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
