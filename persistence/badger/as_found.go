package badger

import (
	"errors"
	"fmt"
	"slices"
)

// Why [AsFound] does not open a store.
var (
	ErrNoStore   = errors.New("there is no store")
	ErrFormatOld = errors.New("the store is from an earlier release")
)

// AsFound has [Open] neither create, migrate nor convert the store, for a program that
// only looks at it. Keys opens one that is encrypted.
func AsFound(keys Keyring) Option {
	return func(s *Store) { s.keys, s.asFound = keys, true }
}

// keepAsFound takes the store's encryption for what is wanted.
func (s *Store) keepAsFound(found format) error {
	switch {
	case found.Version == 0 && s.dir.filledFolder(s.formatVersion()) == "":
		return fmt.Errorf("%w yet; start the gateway with `holdfast serve`, or pass the --config that it runs with", ErrNoStore)
	case found.Version > 0 && found.Version < s.formatVersion():
		return fmt.Errorf("%w; start the gateway, which migrates it, or use that release", ErrFormatOld)
	}
	s.encrypt = found.Key != nil
	return nil
}

// Encrypted reports whether the store is.
func (s *Store) Encrypted() bool { return s.dir.encrypted() }

// Owns reports whether a name in a state directory is the store's, in any format that this build knows.
func Owns(name string) bool {
	newest := len(migrations()) + 1
	return slices.Contains(slices.Concat(
		[]string{formatFile, lockFile, backupsDir, incomingDir}, folderNames(newest, false), folderNames(newest, true),
	), name)
}
