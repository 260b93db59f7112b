// Package stores keeps a state in one store at a time: Badger or a database. It moves the state
// from one to the other, and refuses the one that is stale, empty by mistake or half filled.
//
// A move takes effect in one step, when the state directory's location file is replaced. Until
// then the source is the state, and the target is refused.
package stores

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/holdfast-gateway/holdfast/internal/disk"
)

// Engine is a sort of store.
type Engine string

// The engines.
const (
	Badger   Engine = "badger"
	Postgres Engine = "postgres"
)

// Names at the top of a state directory.
const (
	locationFile   = "store-location"
	draftDir       = "store-draft"
	setAsidePrefix = "store-set-aside-"
)

// Owns reports whether a name in a state directory is this package's.
func Owns(name string) bool {
	return slices.Contains([]string{locationFile, draftDir}, name) || strings.HasPrefix(name, setAsidePrefix)
}

// location says where a directory's state is. One that has only ever used Badger has none.
type location struct {
	In Engine `json:"in"`
	// Fill names the filling of the database, if that is how the state came there.
	Fill string `json:"fill,omitempty"`
	// Empty says that there was nothing to fill it with.
	Empty bool `json:"empty,omitempty"`
}

func locationPath(dir string) string { return filepath.Join(dir, locationFile) }

func readLocation(dir string) (location, error) {
	var l location
	text, err := os.ReadFile(locationPath(dir))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return l, nil
	case err != nil:
		return l, fmt.Errorf("%w; point state_dir at a directory that this user owns", err)
	case json.Unmarshal(text, &l) != nil, l.In != Badger && l.In != Postgres:
		return l, fmt.Errorf("%s is damaged; make sure that store.url is set only if the state is in PostgreSQL, and remove the file", locationPath(dir))
	}
	return l, nil
}

// InPostgres reports whether that is where a directory's state is.
func InPostgres(dir string) bool {
	at, _ := readLocation(dir) // Whoever opens the store is told.
	return at.In == Postgres
}

// AssignBadger notes that a directory's state is in Badger, though its config once named a database.
func AssignBadger(dir string) error { return location{In: Badger}.write(dir) }

func (l location) write(dir string) error {
	text, err := json.Marshal(l)
	if err == nil {
		err = renameio.WriteFile(locationPath(dir), append(text, '\n'), 0o600, renameio.WithTempDir(dir))
	}
	if err != nil {
		return fmt.Errorf("note where the state is: %w", err)
	}
	return disk.SyncFolder(os.OpenFile, dir)
}
