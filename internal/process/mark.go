package process

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// mark says which state and which call a process belongs to. From the top it has
// the bits 01, 39 bits that name the state, and 23 that name the call.
//
// It is kept as the process's soft limit on file locks, which Linux hands down to
// every child and has not enforced since 2.4. An environment variable would be lost
// to `env -i` and to daemons that overwrite theirs with a title, cannot be read in
// the middle of an exec, and takes a file per process to look for.
type mark uint64

const (
	pidBits  = 22 // Linux has no larger pid
	callBits = pidBits + 1
)

// stateMark names a state by its folder's real path and inode. Every spelling of the
// path gives one mark; a copy, or the same path in another container, gives another.
func stateMark(stateDir string) mark {
	identity, _ := filepath.Abs(stateDir) // It fails only if the folder cannot be reached either.
	if resolved, err := filepath.EvalSymlinks(identity); err == nil {
		identity = resolved
	}
	if info, err := os.Stat(identity); err == nil {
		inode := info.Sys().(*syscall.Stat_t)
		identity = fmt.Sprintf("%d:%d:%s", inode.Dev, inode.Ino, identity)
	}

	sum := sha256.Sum256([]byte(identity))
	return mark(1<<62 | binary.BigEndian.Uint64(sum[:])>>2).state()
}

// callMark names a call by its group, whose id no other call can have while it runs.
// A gateway that an agent's shell started has a mark of its own, which is avoided.
func callMark(state mark, groupID int, own mark) mark {
	m := state | mark(groupID)
	if m == own {
		m |= 1 << pidBits
	}
	return m
}

func (m mark) state() mark { return m >> callBits << callBits }
