package update

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/holdfast-gateway/holdfast/internal/disk"
)

// bytesMax bounds a download, and what an archive unpacks to.
const bytesMax = 1 << 30

var errTooLarge = errors.New("it is over 1 GiB, which no release is")

// SumOf returns the SHA-256 of a file, which is what names a build.
func SumOf(path string) (string, error) { return disk.SumFile(path) }

// write makes a synced file that its owner can run.
func write(path string, from io.Reader) error {
	limited := &io.LimitedReader{R: from, N: bytesMax + 1}
	err := disk.Create(os.OpenFile, path, 0o700, limited)
	if limited.N == 0 {
		return errTooLarge
	}
	return err
}

// draftOf has a fixed name, so that the next try removes what a kill has left.
func draftOf(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".next")
}

func writeDraft(draft string, content io.Reader) error {
	err := os.Remove(draft)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = write(draft, content)
	}
	if err != nil {
		return fmt.Errorf("%w; the gateway's user needs room in %s, and the right to write there", err, filepath.Dir(draft))
	}
	return nil
}

// checkPlace finds out whether [place] could write beside a path, and leaves nothing there.
func checkPlace(path string) error {
	defer os.Remove(draftOf(path))
	return writeDraft(draftOf(path), strings.NewReader(""))
}

// place puts a copy of a program at a path, with one rename. A file that was there passes on its permissions.
func place(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()

	draft := draftOf(to)
	defer os.Remove(draft)
	if err := writeDraft(draft, source); err != nil {
		return err
	}
	if old, err := os.Stat(to); err == nil {
		if err := os.Chmod(draft, old.Mode().Perm()); err != nil {
			return err
		}
	}
	if err := os.Rename(draft, to); err != nil {
		return err
	}
	return disk.SyncFolder(os.OpenFile, filepath.Dir(to))
}
