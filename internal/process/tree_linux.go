package process

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	roundsMax   = 64
	exitWaitMax = 3 * time.Second
)

// tree is the processes that owns picks out, and all their descendants.
type tree struct {
	owns   func(pid int) bool
	spared []int // never signalled, nor searched for children
	after  int   // if not zero, every member was started just after this pid
}

// kill ends the tree and waits for it to go. It looks again until it finds nobody,
// since a member can fork between being found and being stopped.
func (t tree) kill() (ended int, err error) {
	deadline := time.Now().Add(exitWaitMax)

	for range roundsMax {
		r := round{tree: t, held: map[int]pidfd{}}
		err := eachPid(t.after, func(pid int) { r.seize(pid, t.owns) })
		if len(r.held) == 0 {
			return ended, errors.Join(err, r.failure)
		}

		left := r.finish(deadline)
		ended += len(r.held) - len(left)
		if len(left) > 0 {
			return ended, fmt.Errorf("pids %v are still there %s after SIGKILL; they may be waiting on a disk or a network mount", left, exitWaitMax)
		}
	}
	return ended, errors.New("they start others as fast as they are ended")
}

// round stops every member before it kills any. A shell that saw its child die
// would go on to its next command, and the children of the dead cannot be traced.
type round struct {
	tree
	held    map[int]pidfd
	failure error
}

// seize stops a process that belongs, and its descendants.
func (r *round) seize(pid int, belongs func(pid int) bool) {
	if _, held := r.held[pid]; held || !belongs(pid) || slices.Contains(r.spared, pid) {
		return
	}
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		// These three say that it has gone, or is a thread.
		if !errors.Is(err, unix.ESRCH) && !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOENT) {
			r.failure = fmt.Errorf("open pid %d: %w", pid, err)
		}
		return
	}

	// The pid may have changed hands before it was opened. If the process that we
	// hold is alive after a second look, it is the one that we looked at.
	process := pidfd(fd)
	if !belongs(pid) || process.exits(0) || process.signal(unix.SIGSTOP) != nil {
		process.close()
		return
	}
	r.held[pid] = process

	for _, child := range childrenOf(pid) {
		r.seize(child, func(child int) bool { return parentOf(child) == pid && !process.exits(0) })
	}
}

// finish kills what is held, and returns the pids that outlast the deadline.
func (r *round) finish(deadline time.Time) (left []int) {
	pids := slices.Sorted(maps.Keys(r.held))
	for _, pid := range pids {
		_ = r.held[pid].signal(unix.SIGKILL) // The wait shows whether it worked.
	}
	for _, pid := range pids {
		if !r.held[pid].exits(time.Until(deadline)) {
			left = append(left, pid)
		}
		r.held[pid].close()
	}
	return left
}

// pidfd refers to one process for good, whoever has its pid later.
type pidfd int

func (p pidfd) signal(signal unix.Signal) error { return unix.PidfdSendSignal(int(p), signal, nil, 0) }

func (p pidfd) close() { _ = unix.Close(int(p)) }

// exits reports whether the process has exited, or does within the wait.
func (p pidfd) exits(wait time.Duration) bool {
	left := unix.NsecToTimespec(max(wait, 0).Nanoseconds()) // The kernel counts it down.
	for {
		ready, err := unix.Ppoll([]unix.PollFd{{Fd: int32(p), Events: unix.POLLIN}}, &left, nil)
		if !errors.Is(err, unix.EINTR) {
			return ready > 0
		}
	}
}
