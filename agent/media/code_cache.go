package media

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tetratelabs/wazero"

	"github.com/holdfast-gateway/holdfast/internal/disk"
)

// codeCache is a folder for one compiled module, or "" for none.
//
// wazero checks only part of a cached file, and would jump to wherever a damaged one
// points. So a file is left for it to find only if it matches the seal, which is written
// last. Whatever a kill or a bad disk leaves behind then costs one compilation.
type codeCache string

// use passes the cache to compile, and seals the file that this adds, if any.
func (c codeCache) use(compile func(wazero.CompilationCache) error) error {
	if c == "" {
		return errors.ErrUnsupported
	}
	seal := filepath.Join(string(c), "sha256")
	want, _ := os.ReadFile(seal) // With no seal, nothing matches.
	for _, path := range c.files() {
		if sum, err := disk.SumFile(path); err == nil && sum == string(want) {
			continue
		}
		if err := os.Remove(path); err != nil {
			return err
		}
	}

	before := c.files()
	cache, err := wazero.NewCompilationCacheWithDir(string(c))
	if err != nil {
		return err
	}
	if err := compile(cache); err != nil {
		return err
	}

	// A new version or processor gets a new file. The old one goes at the next use.
	for _, path := range c.files() {
		if slices.Contains(before, path) {
			continue
		}
		if sum, err := disk.SumFile(path); err == nil {
			_ = os.WriteFile(seal, []byte(sum), 0o600) // The code is in memory whether or not this works.
		}
	}
	return nil
}

// files returns what is in the folders that wazero makes, one for each of its versions.
func (c codeCache) files() []string {
	names, _ := fs.Glob(os.DirFS(string(c)), "*/*")
	for i, name := range names {
		names[i] = filepath.Join(string(c), name)
	}
	return names
}
