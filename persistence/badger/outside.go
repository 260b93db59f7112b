package badger

import (
	"errors"
	"math"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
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
func Holder(dir string) (pid int, held bool) {
	file, err := os.Open(dir)
	if err != nil {
		return 0, false
	}
	defer unlock(file) //nolint:errcheck // It was only read.

	held = errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
	text, _ := os.ReadFile(stateDir(dir).path(lockFile)) // The holder may not have written it yet.
	pid, _ = strconv.Atoi(string(text))
	return pid, held
}
