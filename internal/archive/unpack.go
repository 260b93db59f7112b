package archive

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-gateway/holdfast/internal/disk"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	// freeBytesMin is what a restore leaves free, so that the store can go on.
	freeBytesMin = 256 << 20
	// syncsMax is how many files are synced side by side, which lets a disk take them in one flush.
	syncsMax = 64
)

// unpacker fills a folder that was empty.
type unpacker struct {
	root    *os.Root
	made    map[string]bool // the folders; nothing goes anywhere else, so never through a link
	folders []folder        // each parent before what it holds
	buffer  []byte
	syncs   errgroup.Group

	files    int
	progress func(bytes int) // may be nil
}

func newUnpacker() *unpacker {
	return &unpacker{made: map[string]bool{".": true}, buffer: make([]byte, bufferBytes)}
}

// folder gets its mode and time last, since filling it needs the one and changes the other.
type folder struct {
	name     string
	mode     fs.FileMode
	modified time.Time
}

// eachFile ends at the first member that is no file.
func (a *Reader) eachFile(visit func(*tar.Header, io.Reader) error) (err error) {
	for err = a.next(); err == nil && strings.HasPrefix(a.member.Name, filesPrefix); err = a.next() {
		if err := visit(a.member, content{a}); errors.Is(err, fs.ErrExist) {
			return invalid("it has %.200q twice, as this file system compares names", a.member.Name)
		} else if err != nil {
			return err
		}
	}
	return err
}

func (a *Reader) unpackFiles(u *unpacker, dir string) (err error) {
	root, err := openEmpty(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	u.root = root
	u.syncs.SetLimit(syncsMax)
	defer func() { err = cmp.Or(err, u.syncs.Wait()) }()
	if err := a.eachFile(u.unpack); err != nil {
		return err
	}

	for _, f := range slices.Backward(u.folders) {
		file, err := root.Open(f.name)
		if err != nil {
			return err
		}
		if err := u.finish(file, f.name, f.mode, f.modified); err != nil {
			return err
		}
	}
	// The folder above may be new as well.
	sync := func(up string) error { return disk.SyncFolder(os.OpenFile, filepath.Join(dir, up)) }
	return errors.Join(sync("."), sync(".."), sync("../.."))
}

func openEmpty(dir string) (*os.Root, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	found, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if len(found) > 0 {
		return nil, fmt.Errorf("%w, in %s; erase it first", persistence.ErrNotEmpty, dir)
	}
	return os.OpenRoot(dir)
}

// place returns where a member goes.
func (u *unpacker) place(member string) (string, error) {
	name, found := strings.CutPrefix(strings.TrimSuffix(member, "/"), filesPrefix)
	if !found || !filepath.IsLocal(name) || path.Clean(name) != name || !u.made[path.Dir(name)] {
		return "", invalid("%.200q lies outside the tenant's folder, or behind a link", member)
	}
	if rebuildable(name) || len(name) > pathBytesMax {
		return "", invalid("no export holds the path %.200q", member)
	}
	return name, nil
}

func (u *unpacker) unpack(member *tar.Header, content io.Reader) error {
	name, err := u.place(member.Name)
	if err != nil {
		return err
	}
	if err := u.requireRoom(member.Size); err != nil {
		return err
	}

	mode := fs.FileMode(member.Mode).Perm()
	switch member.Typeflag {
	case tar.TypeDir:
		u.made[name], u.folders = true, append(u.folders, folder{name, mode, member.ModTime})
		return u.root.Mkdir(name, 0o700)
	case tar.TypeSymlink:
		return u.root.Symlink(member.Linkname, name)
	case tar.TypeLink:
		return u.link(member.Linkname, name)
	case tar.TypeReg:
		file, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		if err := u.copy(file, content); err != nil {
			return errors.Join(err, file.Close())
		}
		return u.finish(file, name, mode, member.ModTime)
	}
	return invalid("%.200q is neither a file, a folder nor a link", member.Name)
}

// check is unpack without a folder.
func (u *unpacker) check(member *tar.Header, content io.Reader) error {
	name, err := u.place(member.Name)
	switch {
	case err != nil:
		return err
	case member.Typeflag == tar.TypeDir:
		u.made[name] = true
	case member.Typeflag == tar.TypeReg:
		return u.copy(io.Discard, content)
	}
	return nil
}

func (u *unpacker) copy(file io.Writer, content io.Reader) error {
	u.files++
	_, err := io.CopyBuffer(counted{file, u.progress}, content, u.buffer)
	return err
}

// counted also hides a file's ReadFrom, which has a copy use our buffer.
type counted struct {
	to       io.Writer
	progress func(bytes int)
}

func (c counted) Write(p []byte) (int, error) {
	if c.progress != nil {
		c.progress(len(p))
	}
	return c.to.Write(p)
}

func (u *unpacker) link(member, name string) error {
	first, err := u.place(member)
	if err != nil {
		return err
	}
	if info, err := u.root.Lstat(first); err != nil || !info.Mode().IsRegular() {
		return invalid("%.200q is a second name for %.200q, which is no file", name, first)
	}
	return u.root.Link(first, name)
}

func (u *unpacker) finish(file *os.File, name string, mode fs.FileMode, modified time.Time) error {
	err := errors.Join(u.root.Chtimes(name, time.Time{}, modified), file.Chmod(mode))
	u.syncs.Go(func() error { return errors.Join(file.Sync(), file.Close()) })
	return err
}

func (u *unpacker) requireRoom(size int64) error {
	free, err := disk.Free(u.root.Name())
	if err != nil {
		return err
	}
	if size > free-freeBytesMin {
		return fmt.Errorf("%w: %s has %d MiB free, and needs %d for the next file; free some space on its disk",
			persistence.ErrDiskFull, u.root.Name(), free>>20, size>>20+freeBytesMin>>20)
	}
	return nil
}
