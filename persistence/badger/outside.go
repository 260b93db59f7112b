package badger

import (
	"math"
	"strconv"

	"github.com/holdfast-gateway/holdfast/persistence/internal/dirlock"
)

// What another process can learn of a state directory without opening its store.

// Format returns the format version, which may be a later release's, or zero if there is no store.
func Format(dir string) (int, error) {
	found, err := stateDir(dir).readFormat(math.MaxInt)
	return found.Version, err
}

// MigrationBackup returns where a migration from a format keeps the store as it was.
func MigrationBackup(dir string, from int) string {
	return stateDir(dir).path(backupsDir, backupPrefix+strconv.Itoa(from))
}

// Holder reports whether a process has the directory's lock, and the pid that the last to take it has noted.
func Holder(dir string) (pid int, held bool) { return dirlock.Holder(dir) }
