package badger

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// format is the content of the format file. Badger takes missing files for an
// empty store, so each boot and each Close notes here what must be found.
type format struct {
	Version  int          `json:"version"`
	Reach    uint64       `json:"reach"` // a version that was synced; zero until the first boot ends
	Manifest manifestMark `json:"manifest"`
	Key      []byte       `json:"key,omitempty"` // sealed; only an encrypted store has one
}

// encryptedOffset is added to the version in an encrypted store's file. So a build
// that knows no encryption takes it for a newer format, and leaves it alone.
const encryptedOffset = 1000

var errDamaged = errors.New("the state is damaged")

func damaged(cause error) error {
	return fmt.Errorf("%w: %w; restore the state directory from a backup, or move it aside to start empty", errDamaged, cause)
}

// readFormat returns the zero format if there is no file. It changes nothing.
func (d stateDir) readFormat(versionMax int) (format, error) {
	text, err := os.ReadFile(d.path(formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		return format{}, nil
	}
	if err != nil {
		return format{}, fmt.Errorf("%w; point state_dir at a directory that this user owns", err)
	}

	// A later format may give the other fields other types, which Unmarshal skips.
	var found format
	err = json.Unmarshal(text, &found)
	if found.Key != nil {
		found.Version -= encryptedOffset
	}
	switch {
	case found.Version > versionMax:
		return format{}, fmt.Errorf("%w (found v%d, this build reads up to v%d); "+
			"upgrade the gateway, or point state_dir at a backup from before the upgrade",
			persistence.ErrFormatTooNew, found.Version, versionMax)
	case err != nil || found.Version < 1:
		return format{}, damaged(fmt.Errorf("the file %q does not hold a format version", formatFile))
	}
	return found, nil
}

func (d layout) writeFormat(reach uint64, mark manifestMark) error {
	f := format{Version: d.version, Reach: reach, Manifest: mark}
	if d.encrypted() {
		f.Version, f.Key = f.Version+encryptedOffset, d.vault.sealed
	}
	text, err := json.Marshal(f)
	if err != nil {
		return err
	}
	return d.writeFile(d.path(formatFile), text, []byte("\n"))
}

// noteReach records that the layout is the store's, and that its database holds
// the given version.
func (d layout) noteReach(reach uint64) error {
	mark, err := markManifest(d.database())
	if err != nil {
		return err
	}
	return d.writeFormat(reach, mark)
}

// prepare finds the layout of a locked directory and checks it, or lays it out if it
// is new. The format file comes first, so data without one is never a creation that
// was cut short.
func (s *Store) prepare(versionMax int) (format, error) {
	known, err := s.dir.readFormat(versionMax)
	if err != nil {
		return format{}, err
	}
	isNew := known.Version == 0
	if isNew {
		err = s.chooseLayout(versionMax)
	} else {
		err = s.findLayout(known)
	}
	if err != nil {
		return format{}, err
	}

	if err := os.RemoveAll(s.dir.path(incomingDir)); err != nil {
		return format{}, err
	}
	for _, folder := range append(s.dir.folders(), s.dir.path(incomingDir)) {
		if err := os.MkdirAll(folder, dirMode); err != nil {
			return format{}, err
		}
	}
	if isNew {
		return format{Version: versionMax}, s.dir.writeFormat(0, manifestMark{})
	}
	return known, nil
}

func (s *Store) chooseLayout(version int) (err error) {
	if name := s.dir.filledFolder(version); name != "" {
		return damaged(fmt.Errorf("%s/ holds data, but the file %q is missing", name, formatFile))
	}
	s.dir.version = version
	s.dir.vault, err = s.wantedVault()
	return err
}

// filledFolder returns one of a store's folders that holds something, or "".
func (d stateDir) filledFolder(version int) string {
	for _, name := range append(folderNames(version, false), folderNames(version, true)...) {
		if files, _ := os.ReadDir(d.path(name)); len(files) > 0 { // A new directory has no such folder.
			return name
		}
	}
	return ""
}

func (s *Store) findLayout(known format) (err error) {
	s.dir.version = known.Version
	if s.dir.vault, err = s.openVault(known.Key); err != nil || known.Reach == 0 {
		return err
	}

	for _, folder := range s.dir.folders() {
		if _, err := os.Stat(folder); err != nil {
			return damaged(err)
		}
	}
	if err := known.Manifest.check(s.dir.database()); err != nil {
		return damaged(err)
	}
	return nil
}
