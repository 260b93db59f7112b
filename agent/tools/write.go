package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/disk"
	"github.com/holdfast-gateway/holdfast/internal/paths"
	"github.com/holdfast-gateway/holdfast/internal/sandbox"
)

func writeSpec() spec {
	return spec{
		name:        "write",
		description: "Create or replace a file, and its folders.",
		required:    []parameter{{"path", "string"}, {"content", "string"}},
	}
}

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// writer changes files.
type writer struct {
	box   *sandbox.Box
	locks fileLocks
}

func (w *writer) write(ctx context.Context, scope agent.Scope, args writeArgs) (string, error) {
	if strings.HasSuffix(args.Path, "/") {
		return "", errors.New("path ends with a slash; name a file, and its folders will be created")
	}
	p, err := locate(scope, args.Path)
	if err != nil {
		return "", err
	}
	defer p.root.Close()
	unlock, err := w.locks.lock(ctx, p)
	if err != nil {
		return "", err
	}
	defer unlock()

	old, err := p.statFile()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if err := w.replace(p, old, []byte(args.Content)); err != nil {
		return "", p.explain(err)
	}
	return fmt.Sprintf("Wrote %d bytes to %s.", len(args.Content), paths.OneLine(p.shown)), nil
}

// replace puts data at p, on disk, or leaves the old file whole. old is nil if
// there is none.
func (w *writer) replace(p place, old fs.FileInfo, data []byte) error {
	if old != nil && old.Mode().Perm()&0o222 == 0 {
		return errors.New("the file is read-only") // A rename would not notice.
	}
	if old == nil || int64(len(data)) > old.Size() { // A tenant that is over its quota can still make files smaller.
		if err := w.box.CheckRoom(int64(len(data))); err != nil {
			return err
		}
	}

	folder := filepath.Dir(p.name)
	if err := p.root.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	// The temporary file goes in the root, which must be on the target's file system.
	dir, err := p.root.OpenRoot(asFolder(folder))
	if err != nil {
		return err
	}
	defer dir.Close()

	file, err := renameio.NewPendingFile(filepath.Base(p.name),
		renameio.WithRoot(dir), renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // It acts only after another error, which is the one to report.

	if old != nil {
		owner := old.Sys().(*syscall.Stat_t)
		_ = file.Chown(int(owner.Uid), int(owner.Gid)) // Only root may give a file away.
	}
	if _, err := file.Write(data); err != nil {
		return err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return disk.SyncParents(p.root, p.name)
}
