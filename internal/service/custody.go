package service

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// CustodyPrefix starts the name of each file by which a write is in custody. They lie at
// the top of the state directory, mean nothing once their holder has ended, and belong in no copy.
const CustodyPrefix = "custody."

// ErrInCustody refuses a maintenance stop.
var ErrInCustody = errors.New("a write is in custody")

// Write is long work on the state that a stop would throw away, such as a backup.
type Write struct {
	What  string    `json:"what"`
	PID   int       `json:"pid"`
	Since time.Time `json:"since"`
}

func (w Write) String() string {
	return fmt.Sprintf("%s by pid %d, since %s", w.What, w.PID, w.Since.Local().Format(time.DateTime))
}

// TakeCustody shows a write in the status, and has `holdfast restart` and `holdfast service stop`
// refused, until it is released. What is one word, such as "backup". Any process may take
// custody, with the gateway up or down. The kernel holds it, so a kill releases it too.
func TakeCustody(stateDir, what string) (release func(), _ error) {
	for _, path := range custodyFiles(stateDir) {
		// One with no pid may be about to be locked.
		if write, held := readCustody(path); !held && write.PID != 0 {
			_ = os.Remove(path) // It does no harm where it is.
		}
	}

	file, err := os.CreateTemp(stateDir, CustodyPrefix+what+".*")
	if err != nil {
		return nil, fmt.Errorf("take custody of the %s: %w", what, err)
	}
	release = func() { _, _ = os.Remove(file.Name()), file.Close() }

	// The gateway must be able to read one that root has taken. The directory keeps others out.
	if err = errors.Join(file.Chmod(0o644), unix.Flock(int(file.Fd()), unix.LOCK_EX)); err == nil {
		_, err = fmt.Fprint(file, os.Getpid())
	}
	if err != nil {
		release()
		return nil, fmt.Errorf("take custody of the %s: %w", what, err)
	}
	return release, nil
}

// InCustody lists the writes that are held now.
func InCustody(stateDir string) []Write {
	var writes []Write
	for _, path := range custodyFiles(stateDir) {
		if write, held := readCustody(path); held {
			writes = append(writes, write)
		}
	}
	return writes
}

// CheckCustody returns [ErrInCustody] if the gateway is not to be stopped now.
func CheckCustody(stateDir string) error {
	if writes := InCustody(stateDir); len(writes) > 0 {
		return fmt.Errorf("%w (%s); try again once it has ended", ErrInCustody, writes[0])
	}
	return nil
}

func custodyFiles(stateDir string) (paths []string) {
	entries, _ := os.ReadDir(stateDir) // There may be no state yet.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), CustodyPrefix) && entry.Type().IsRegular() {
			paths = append(paths, filepath.Join(stateDir, entry.Name()))
		}
	}
	return paths
}

func readCustody(path string) (write Write, held bool) {
	file, err := os.Open(path)
	if err != nil {
		return Write{}, false
	}
	defer file.Close()

	write.What, _, _ = strings.Cut(strings.TrimPrefix(filepath.Base(path), CustodyPrefix), ".")
	pid, _ := io.ReadAll(io.LimitReader(file, 20)) // The lock decides; the rest is for messages.
	write.PID, _ = strconv.Atoi(string(pid))
	if info, err := file.Stat(); err == nil {
		write.Since = info.ModTime()
	}
	return write, errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}
