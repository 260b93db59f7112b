package badger

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Badger writes through mappings, so a full disk is not an error but a SIGBUS.
// The floors stop us first, unless another program takes the rest during a compaction.
const (
	softFloorBytes = 256 << 20         // below it new work is refused, and admitted work commits
	hardFloorBytes = 128 << 20         // below it nothing is written; the rest is for compactions under way
	closeBytesMin  = 4 * memtableBytes // closing writes the memtables out

	probeInterval = time.Second
)

// spaceProbe returns how many bytes this user can still write in a directory.
type spaceProbe func(dir string) (int64, error)

func freeBytes(dir string) (int64, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return 0, err
	}
	return int64(stat.Bavail) * int64(stat.Bsize), nil //nolint:unconvert // The types differ between systems.
}

// space knows how much of the disk is free.
type space struct {
	dir   string
	probe spaceProbe

	free     atomic.Int64 // at the last probe
	promised atomic.Int64 // to files that are being written
}

// require probes the disk, and fails if less than floor is free.
func (s *space) require(floor int64) error {
	free, err := s.probe(s.dir)
	if err != nil {
		return fmt.Errorf("measure the free space in %q: %w", s.dir, err)
	}
	s.free.Store(free)
	return s.compare(free, floor)
}

func (s *space) ready() error { return s.compare(s.free.Load(), softFloorBytes) }

func (s *space) compare(free, floor int64) error {
	if free < floor {
		return fmt.Errorf("%w: %q has %d MiB free and needs %d; free some space on its disk",
			persistence.ErrDiskFull, s.dir, free>>20, floor>>20)
	}
	return nil
}

// spend calls write if size more bytes leave the hard floor free.
func (s *space) spend(size int, write func() error) error {
	promised := s.promised.Add(int64(size))
	defer s.promised.Add(-int64(size))

	if err := s.require(hardFloorBytes + promised); err != nil {
		return err
	}
	err := write()
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return fmt.Errorf("%w: %w; free some space", persistence.ErrDiskFull, err)
	}
	return err
}

// watch keeps ready current while nothing is written, until stop is closed.
func (s *space) watch(stop <-chan struct{}) {
	tick := time.NewTicker(probeInterval)
	defer tick.Stop()

	for {
		select {
		case <-tick.C:
			_ = s.require(0) // The next write reports a probe that fails.
		case <-stop:
			return
		}
	}
}
