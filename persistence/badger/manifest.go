package badger

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"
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
