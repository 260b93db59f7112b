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
}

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

func (d stateDir) writeFormat(f format) error {
	text, err := json.Marshal(f)
	if err != nil {
		return err
	}
	return d.writeFile(d.path(formatFile), text, []byte("\n"))
}

// noteReach records that the database of a format holds the given version.
func (d stateDir) noteReach(formatVersion int, reach uint64) error {
	mark, err := markManifest(d.path(databaseFolder(formatVersion)))
	if err != nil {
		return err
	}
	return d.writeFormat(format{Version: formatVersion, Reach: reach, Manifest: mark})
}

// prepare checks a locked directory, and lays it out if it is new. The format
// file comes first, so data without one is never a creation that was cut short.
func (d stateDir) prepare(versionMax int) (format, error) {
	known, err := d.readFormat(versionMax)
	if err != nil {
		return format{}, err
	}
	isNew := known.Version == 0
	if isNew {
		known.Version, err = versionMax, d.checkEmpty(versionMax)
	} else {
		err = d.checkWhole(known)
	}
	if err != nil {
		return format{}, damaged(err)
	}

	if err := os.RemoveAll(d.path(incomingDir)); err != nil {
		return format{}, err
	}
	for _, name := range []string{incomingDir, databaseFolder(known.Version), spillDir, blobsDir} {
		if err := os.MkdirAll(d.path(name), dirMode); err != nil {
			return format{}, err
		}
	}
	if isNew {
		return known, d.writeFormat(known)
	}
	return known, nil
}

func (d stateDir) checkEmpty(versionMax int) error {
	names := []string{spillDir, blobsDir}
	for version := range versionMax {
		names = append(names, databaseFolder(version+1))
	}
	for _, name := range names {
		if files, _ := os.ReadDir(d.path(name)); len(files) > 0 { // A new directory has no such folder.
			return fmt.Errorf("%s/ holds data, but the file %q is missing", name, formatFile)
		}
	}
	return nil
}

func (d stateDir) checkWhole(known format) error {
	if known.Reach == 0 {
		return nil
	}
	for _, name := range []string{spillDir, blobsDir} {
		if _, err := os.Stat(d.path(name)); err != nil {
			return err
		}
	}
	return known.Manifest.check(d.path(databaseFolder(known.Version)))
}
