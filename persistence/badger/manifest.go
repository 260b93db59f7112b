package badger

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/ristretto/v2/z"
)

// manifestHeadBytes covers the magic, and the first entry's length and checksum.
const manifestHeadBytes = 16

// manifestMark is how long Badger's list of tables once was. Badger takes a list
// that was cut short for a torn append, and deletes the tables that it lacks.
type manifestMark struct {
	Head  string `json:"head"` // changes when Badger rewrites the list, which otherwise only grows
	Bytes int64  `json:"bytes"`
}

func markManifest(dir string) (manifestMark, error) {
	file, err := os.Open(filepath.Join(dir, badger.ManifestFilename))
	if err != nil {
		return manifestMark{}, err
	}
	defer file.Close()

	head := make([]byte, manifestHeadBytes)
	if _, err := file.ReadAt(head, 0); err != nil {
		return manifestMark{}, fmt.Errorf("read %s: %w", file.Name(), err)
	}
	info, err := file.Stat()
	if err != nil {
		return manifestMark{}, err
	}
	// Badger may be between an append and its sync, and the mark must not be ahead of the disk.
	return manifestMark{Head: fmt.Sprintf("%x", head), Bytes: info.Size()}, file.Sync()
}

func (m manifestMark) check(dir string) error {
	now, err := markManifest(dir)
	if err == nil && now.Head == m.Head && now.Bytes < m.Bytes {
		return fmt.Errorf("%s has %d bytes, and once had %d", badger.ManifestFilename, now.Bytes, m.Bytes)
	}
	return err
}

// listTables returns the tables that Badger is about to open, by id.
func listTables(options badger.Options) (map[uint64]badger.TableManifest, error) {
	file, err := os.Open(filepath.Join(options.Dir, badger.ManifestFilename))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()

	manifest, _, err := badger.ReplayManifestFile(file, options.ExternalMagicVersion, options)
	return manifest.Tables, err
}

// checkTable verifies a table's index. Badger would panic on a bad one, in a
// goroutine of its own, or go on without the table.
func checkTable(dir string, id uint64) (err error) {
	path := table.NewFilename(id, dir)
	file, err := z.OpenMmapFile(path, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("the index of %s is unreadable", path)
		}
		// MmapFile.Close would sync a file that was only read.
		err = errors.Join(err, z.Munmap(file.Data), file.Fd.Close())
	}()

	_, err = table.OpenTable(file, table.Options{})
	return err
}
