package importer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/holdfast-gateway/holdfast/internal/paths"
)

// staging is the folder, in a root, where a thing is made whole before it gets its name. Only
// the import that has the store uses it, and clears what a killed one left.
const staging = ".holdfast-import.tmp"

func makeRoot(dir string) (*os.Root, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}

func makeRootBelow(home, below string) (*os.Root, error) {
	root, err := makeRoot(home)
	if err != nil {
		return nil, err
	}
	defer root.Close()

	if err := root.MkdirAll(below, 0o700); err != nil {
		return nil, err
	}
	return root.OpenRoot(below)
}

// withStaging gives work an empty staging folder, and leaves none behind.
func withStaging(root *os.Root, work func() error) error {
	if err := errors.Join(root.RemoveAll(staging), root.Mkdir(staging, 0o700)); err != nil {
		return err
	}
	return errors.Join(work(), root.RemoveAll(staging))
}

// publish gives what was staged its name, if nothing has that name.
func publish(root *os.Root, staged, name string) error {
	if _, err := root.Lstat(name); err == nil {
		return &fs.PathError{Op: "create", Path: name, Err: fs.ErrExist}
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return root.Rename(staged, name)
}

// within reports whether a path, which need not exist, is a folder or below it once links are followed.
func within(folder, path string) bool {
	_, inside := paths.Below(realPath(folder), realPath(path))
	return inside
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}
