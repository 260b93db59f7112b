package badger

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// backUp makes target a state directory with what the closed store holds. It
// first checks for room, for the migration too. A backup that is in place is whole.
func (s *Store) backUp(old format, target string) error {
	folder := databaseFolder(old.Version)
	databaseBytes, err := treeBytes(s.dir.path(folder))
	if err != nil {
		return err
	}
	spillBytes, err := treeBytes(s.dir.path(spillDir))
	if err != nil {
		return err
	}
	if err := s.space.require(hardFloorBytes + 2*databaseBytes + spillBytes); err != nil {
		return err
	}

	// Badger empties a table before it deletes it, so a link to one is no backup.
	draft := s.dir.path(incomingDir, backupsDir)
	if err := os.Mkdir(draft, dirMode); err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	for name, clone := range map[string]cloner{formatFile: copyFile, folder: copyFile, spillDir: linkFile, blobsDir: linkFile} {
		if err := clone.tree(s.dir.path(name), filepath.Join(draft, name)); err != nil {
			return err
		}
	}

	// The old build may have run since an earlier attempt, so its backup is stale.
	if err := os.MkdirAll(filepath.Dir(target), dirMode); err != nil {
		return err
	}
	if err := os.Rename(target, s.dir.path(incomingDir, "stale")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := syncDir(draft); err != nil {
		return err
	}
	if err := os.Rename(draft, target); err != nil {
		return err
	}
	return errors.Join(syncDir(filepath.Dir(target)), syncDir(string(s.dir)), os.RemoveAll(s.dir.path(incomingDir, "stale")))
}

func treeBytes(root string) (size int64, err error) {
	err = filepath.Walk(root, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}

// cloner gives a file's content a second name.
type cloner func(from, to string) error

// tree clones a file, or a folder with all that it holds.
func (clone cloner) tree(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return clone(from, to)
	}

	files, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.Mkdir(to, dirMode); err != nil {
		return err
	}
	for _, file := range files {
		if err := clone.tree(filepath.Join(from, file.Name()), filepath.Join(to, file.Name())); err != nil {
			return err
		}
	}
	return syncDir(to)
}

// linkFile is for files that never change. It copies where there are no hard links.
func linkFile(from, to string) error {
	if os.Link(from, to) != nil {
		return copyFile(from, to)
	}
	return nil
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()

	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Sync(), copied.Close())
}
