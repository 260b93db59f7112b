package backup

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/holdfast-gateway/holdfast/internal/archive"
	"github.com/holdfast-gateway/holdfast/internal/disk"
)

// draftPrefix starts the name of a private folder in which a backup or a restore is built.
// Its maker holds the kernel's lock on it, so one that can be locked was left by a kill.
const draftPrefix = ".holdfast-draft-"

func isDraft(at string) bool { return strings.HasPrefix(path.Base(at), draftPrefix) }

// draft is something that is being built beside the place that it is for.
type draft struct {
	folder *os.File
	target string
}

// newDraft also removes what earlier kills have left there.
func newDraft(target string) (*draft, error) {
	for _, left := range Abandoned(filepath.Dir(target)) {
		_ = archive.Remove(left) // It may be another user's.
	}
	name, err := os.MkdirTemp(filepath.Dir(target), draftPrefix)
	if err != nil {
		return nil, err
	}
	folder, err := os.Open(name)
	if err != nil {
		return nil, errors.Join(err, os.Remove(name))
	}
	d := &draft{folder: folder, target: target}
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX); err != nil {
		d.discard()
		return nil, err
	}
	return d, nil
}

// path is where to build it.
func (d *draft) path() string { return filepath.Join(d.folder.Name(), "draft") }

// publish gives it its name, by a call that takes the old and the new, and syncs that.
func (d *draft) publish(move func(from, to string) error) error {
	if err := move(d.path(), d.target); err != nil {
		return err
	}
	return disk.SyncFolder(os.OpenFile, filepath.Dir(d.target))
}

func (d *draft) discard() {
	_ = archive.Remove(d.folder.Name()) // The next draft tries again.
	_ = d.folder.Close()
}

// Abandoned lists the drafts in a folder whose makers were killed. One that is
// empty may be about to be locked, and is left alone.
func Abandoned(dir string) (drafts []string) {
	entries, _ := os.ReadDir(dir) // What cannot be listed cannot be removed.
	for _, entry := range entries {
		if name := filepath.Join(dir, entry.Name()); entry.IsDir() && isDraft(name) && abandoned(name) {
			drafts = append(drafts, name)
		}
	}
	return drafts
}

func abandoned(name string) bool {
	folder, err := os.Open(name)
	if err != nil {
		return false
	}
	defer folder.Close()
	content, _ := folder.Readdirnames(1)
	return len(content) > 0 && unix.Flock(int(folder.Fd()), unix.LOCK_SH|unix.LOCK_NB) == nil
}
