package update

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/holdfast-gateway/holdfast/internal/disk"
)

const (
	recordSuffix = ".json"
	recordsMax   = 50
	// lockPatience outlasts those who take the lock only to see whether it is free.
	lockPatience = 500 * time.Millisecond
)

// ErrBusy refuses a second updater.
var ErrBusy = errors.New("another update is under way; `holdfast update status` shows it")

// Folder is where updates keep their files. These are apart from the store, since the updater
// needs them most when no gateway can open that.
type Folder struct{ StateDir string }

func (f Folder) path(names ...string) string {
	return filepath.Join(f.StateDir, "updates", filepath.Join(names...))
}

// scratch holds what no update needs once it has ended.
func (f Folder) scratch(name string) string { return f.path("scratch", name) }

func (f Folder) candidate(id string) string { return f.scratch(id) }

func (f Folder) previous() string { return f.path("previous") }

// copy is the canary's state. No work is done on it, so it serves as a backup too.
func (f Folder) copy() string { return f.path("copy") }

func (f Folder) create() error {
	if info, err := os.Stat(f.StateDir); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return fmt.Errorf("%s belongs to another user, whose gateway could not use what this one writes; run this as that user", f.StateDir)
	}
	return os.MkdirAll(f.scratch(""), 0o700)
}

// lock is the kernel's, so it ends with the updater.
func (f Folder) lock(ctx context.Context) (unlock func() error, _ error) {
	if err := f.create(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	lock := flock.New(f.path("lock"))
	if _, err := lock.TryLockContext(ctx, lockPatience/50); errors.Is(err, context.DeadlineExceeded) {
		return nil, ErrBusy
	} else if err != nil {
		return nil, err
	}
	return lock.Close, nil
}

func (f Folder) locked() bool {
	lock := flock.New(f.path("lock"), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func (f Folder) save(r Record) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err == nil {
		err = renameio.WriteFile(f.path(r.ID+recordSuffix), text, 0o600, renameio.WithTempDir(f.scratch("")))
	}
	if err != nil {
		return fmt.Errorf("store the update's record: %w", err)
	}
	return disk.SyncFolder(os.OpenFile, f.path())
}

func (f Folder) read(id string) (r Record, _ error) {
	path := f.path(id + recordSuffix)
	text, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	if json.Unmarshal(text, &r) != nil || r.ID != id {
		return r, fmt.Errorf("%s is not the record of an update; remove it", path)
	}
	return r, nil
}

// ids lists the updates, newest first.
func (f Folder) ids() (ids []string, _ error) {
	files, err := os.ReadDir(f.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range slices.Backward(files) {
		if id, ok := strings.CutSuffix(file.Name(), recordSuffix); ok {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// tidy does what it can, and the next update does the rest.
func (f Folder) tidy(end Record) {
	// One that ended before its canary has not replaced the copy, which an earlier record may name.
	if end.Outcome != Stopped && end.Phase != Preparing {
		_ = os.RemoveAll(f.copy())
	}
	files, _ := os.ReadDir(f.scratch(""))
	for _, file := range files {
		_ = os.RemoveAll(f.scratch(file.Name()))
	}
	ids, _ := f.ids()
	for _, id := range ids[min(len(ids), recordsMax):] {
		_ = os.Remove(f.path(id + recordSuffix))
	}
}
