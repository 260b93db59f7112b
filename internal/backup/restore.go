package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sirupsen/logrus"
	"golang.org/x/sys/unix"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/archive"
	"github.com/holdfast-gateway/holdfast/internal/disk"
	"github.com/holdfast-gateway/holdfast/internal/stores"
)

// ErrOccupied refuses to restore over anything.
var ErrOccupied = errors.New("a restore replaces nothing")

// Restored is a new state directory.
type Restored struct {
	Backup   Summary       `json:"backup"`
	StateDir string        `json:"state_dir"`
	Store    stores.Engine `json:"store"`
	// Config is the backup's, with its paths changed to the new directory's.
	Config string `json:"config"`
	// Workspaces are by agent.
	Workspaces map[string]string `json:"workspaces,omitempty"`
}

// Restore makes a state directory from a backup, whole or not at all, and writes nowhere else
// but in a database, which must be empty.
// The directory must be absent or empty, and nothing is made until all of the backup has
// been checked. A gateway boots paused on it.
func (t Target) Restore(ctx context.Context, path, dir string, keys Keys, progress Progress) (Restored, error) {
	dir, err := vacant(dir)
	if err != nil {
		return Restored{}, err
	}
	summary, err := Verify(ctx, path, keys, progress)
	if err != nil {
		return Restored{}, err
	}

	if t, err = t.settle(summary.Origin); err != nil {
		return Restored{}, err
	}

	var db database
	defer db.close()
	d, err := newDraft(dir)
	if err != nil {
		return Restored{}, fmt.Errorf("%w; the state is built beside its place, so name one in a folder that this user can write", err)
	}
	defer d.discard()
	restored := Restored{Backup: summary, StateDir: dir, Store: t.Engine, Config: filepath.Join(dir, configFile)}
	if _, err := readFile(ctx, path, keys, "Restoring", progress, func(r *reading) error {
		restored.Workspaces = r.head.workspacesIn(dir)
		return r.build(ctx, d.path(), dir, t, &db)
	}); err != nil {
		return Restored{}, err
	}

	// The system's rename takes the place of an empty folder, and of no other.
	if err := d.publish(unix.Rename); err != nil {
		return Restored{}, fmt.Errorf("put the state at %s: %w; if that is a mount point, name a folder within it", dir, err)
	}
	return restored, db.finish(ctx)
}

// vacant returns the real, absolute path of a folder that is absent or empty.
func vacant(dir string) (string, error) {
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		dir = target
	}
	switch found, err := os.ReadDir(dir); {
	case len(found) > 0:
		return "", fmt.Errorf("%w, and %s is not empty; name a new folder, or stop the gateway and move that one aside", ErrOccupied, dir)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%w: %w; name a new folder", ErrOccupied, err)
	}
	return filepath.Abs(dir)
}

func (h head) workspacesIn(dir string) map[string]string {
	moved := map[string]string{}
	for id, at := range h.Workspaces {
		if moved[id] = at; !filepath.IsAbs(at) {
			moved[id] = filepath.Join(dir, at)
		}
	}
	return moved
}

// build fills a draft that is to become dir.
func (r *reading) build(ctx context.Context, draft, dir string, to Target, db *database) error {
	if _, _, err := r.archive.Files(draft); err != nil {
		return err
	}
	if err := requireNoStore(draft); err != nil {
		return err
	}
	if err := r.head.writeFiles(draft, dir, to); err != nil {
		return err
	}
	if to.Engine == stores.Postgres {
		return r.fillDatabase(ctx, draft, to, db)
	}
	return r.fillBadger(ctx, draft)
}

// writeFiles writes those that are in the head.
func (h head) writeFiles(draft, dir string, to Target) error {
	move := config.Relocation{From: filepath.Dir(h.ConfigFile), FromStateDir: h.StateDir, StateDir: dir, Workspaces: h.workspacesIn(dir)}
	move.StoreURL, move.ToBadger = to.URL, h.Postgres && to.Engine == stores.Badger
	text, err := move.Apply(string(h.Config))
	if err != nil {
		return fmt.Errorf("%w: %w", archive.ErrInvalid, err)
	}
	for name, content := range map[string][]byte{configFile: text, originalFile: h.Config, keptFile: move.Variables(h.Variables), keyringFile: h.Keyring} {
		if len(content) == 0 {
			continue
		}
		if err := disk.Create(os.OpenFile, filepath.Join(draft, name), 0o600, bytes.NewReader(content)); err != nil {
			return err
		}
	}
	return nil
}

// requireNoStore keeps the store from writing through what a forged backup has put in its place.
func requireNoStore(draft string) error {
	found, err := os.ReadDir(draft)
	for _, entry := range found {
		if name := entry.Name(); leftOut(name) {
			return fmt.Errorf("%w: no backup holds %q; use another copy", archive.ErrInvalid, name)
		}
	}
	return err
}

func quiet() logrus.FieldLogger {
	log := logrus.New()
	log.SetLevel(logrus.ErrorLevel)
	return log
}
