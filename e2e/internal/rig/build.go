// Package rig builds the real binary and measures its processes, for the end-to-end tests.
package rig

import (
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
)

// Build builds the binary of the module at root into dir, and returns its path.
func Build(root, dir string, detectRaces bool) (string, error) {
	if err := noteSources(root); err != nil {
		return "", err
	}
	path := filepath.Join(dir, "holdfast")
	args := []string{"build", "-buildvcs=false", "-ldflags=-s", "-o", path}
	if detectRaces {
		args = append(args, "-race")
	}
	if output, err := exec.Command("go", append(args, root+"/cmd/holdfast")...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the binary: %w\n%s", err, output)
	}
	return path, nil
}

// noteSources lists the module's folders, which makes go test drop its cached
// result when a file in them changes. It cannot see what the build reads.
func noteSources(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") {
			return filepath.SkipDir
		}
		return err
	})
}
