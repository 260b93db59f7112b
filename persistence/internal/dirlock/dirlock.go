// Package dirlock keeps a directory to one process. Every store takes the same lock.
package dirlock

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sys/unix"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// HolderFile has a pid, for the message that a second gateway prints. It decides nothing.
const HolderFile = "lock"

const (
	dirMode  = 0o700
	fileMode = 0o600

	// patience outlasts a killed gateway's child that was between fork and exec,
	// and holds the lock until it gets there.
	patience = time.Second
)

// Lock is the kernel's lock, which ends with the process. It is on the
// directory, so there is no file whose removal would let a second gateway in.
type Lock struct{ dir *os.File }

// Take locks a directory, or fails with [persistence.ErrLocked]. It makes sure
// that the directory exists and is private.
func Take(path string, log logrus.FieldLogger) (*Lock, error) {
	if err := create(path, log); err != nil {
		return nil, err
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	for began := time.Now(); ; time.Sleep(patience / 100) {
		if err = unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
			return &Lock{dir}, nil
		}
		if !errors.Is(err, unix.EWOULDBLOCK) || time.Since(began) > patience {
			break
		}
	}

	_ = dir.Close() // It was only read.
	if errors.Is(err, unix.EWOULDBLOCK) {
		return nil, fmt.Errorf("%w (%s); stop it, or give this one another state_dir", persistence.ErrLocked, describeHolder(path))
	}
	return nil, fmt.Errorf("lock the directory: %w; keep state_dir on a local disk", err)
}

func create(path string, log logrus.FieldLogger) error {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		if err := os.MkdirAll(path, dirMode); err != nil {
			return fmt.Errorf("%w; point state_dir at a directory that this user can write", err)
		}
		parent, err := os.Open(filepath.Join(path, ".."))
		if err != nil {
			return err
		}
		return errors.Join(parent.Sync(), parent.Close())
	}

	// A sticky directory is shared on purpose, and a mounted volume may not be ours
	// to change. The store's own folders are private in any case.
	if info.Mode().Perm() != dirMode && (info.Mode()&fs.ModeSticky != 0 || os.Chmod(path, dirMode) != nil) {
		log.WithField("dir", path).Warn("other users can list the state directory; give it mode 0700")
	}
	return nil
}

// NoteHolder leaves our pid in the directory.
func (l *Lock) NoteHolder() error {
	return os.WriteFile(filepath.Join(l.dir.Name(), HolderFile), []byte(strconv.Itoa(os.Getpid())), fileMode)
}

func notedPID(path string) int {
	text, _ := os.ReadFile(filepath.Join(path, HolderFile)) // The holder may not have written it yet.
	pid, _ := strconv.Atoi(string(text))
	return pid
}

func describeHolder(path string) string {
	if pid := notedPID(path); pid != 0 {
		return fmt.Sprintf("pid %d", pid)
	}
	return "pid unknown"
}

// Holder reports whether a process has a directory's lock, and the pid that the last to take it has noted.
func Holder(path string) (pid int, held bool) {
	dir, err := os.Open(path)
	if err != nil {
		return 0, false
	}
	defer (&Lock{dir}).Release() //nolint:errcheck // It was only read.

	held = errors.Is(unix.Flock(int(dir.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
	return notedPID(path), held
}

// Identity names the lock: this directory, under this run of this kernel. Whoever had the same
// before has let go. A copy of the directory has another, as has a machine that shares it over
// a network, where the lock may not reach. It is empty if the system does not say.
func (l *Lock) Identity() string {
	var dir unix.Stat_t
	boot, err := bootID()
	if err != nil || boot == "" || unix.Fstat(int(l.dir.Fd()), &dir) != nil {
		return ""
	}
	return fmt.Sprintf("%s %d %d", boot, dir.Dev, dir.Ino)
}

// Release does not leave it to Close, because a child that is between fork and
// exec shares the lock.
func (l *Lock) Release() error {
	return errors.Join(unix.Flock(int(l.dir.Fd()), unix.LOCK_UN), l.dir.Close())
}
