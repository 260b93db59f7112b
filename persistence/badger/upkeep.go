package badger

import (
	"errors"
	"runtime/debug"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	upkeepInterval = time.Second

	// The first sweep comes soon, since a crash leaves files behind, but not during
	// the rush of a boot. Later ones come sooner when the disk is nearly full.
	sweepIntervalShort = 10 * time.Second
	sweepInterval      = 5 * time.Minute

	// Badger lets go of its table builders' buffers one by one, over some 20 seconds.
	shrinkEveryTicks = 6
	shrinkTicksMax   = 24
)

// upkeep frees the disk and the memory that the store no longer needs.
type upkeep struct {
	store *Store

	swept   time.Time
	version uint64 // at the last tick
	tables  int64  // their size at the last idle tick
	settled int    // idle ticks since that size changed
}

func (s *Store) runUpkeep() {
	u := upkeep{store: s, version: s.awaitReaders(), swept: time.Now().Add(sweepIntervalShort - sweepInterval)}
	tick := time.NewTicker(upkeepInterval)
	defer tick.Stop()

	for {
		select {
		case <-tick.C:
		case <-s.stop:
			return
		}

		// Badger's compactions keep every version until they are told otherwise.
		version := s.awaitReaders()
		s.db.SetDiscardTs(version)

		u.sweepIfDue()
		u.shrinkIfIdle(version)
	}
}

func (u *upkeep) sweepIfDue() {
	interval := sweepInterval
	if u.store.space.ready() != nil {
		interval = sweepIntervalShort
	}
	if time.Since(u.swept) < interval {
		return
	}

	if err := u.store.sweep(); err != nil && !errors.Is(err, persistence.ErrClosed) {
		u.store.log.WithError(err).Warn("unused files in the state directory were not removed")
	}
	u.swept = time.Now()
}

// shrinkIfIdle gives back the memory that recovering, opening or building tables
// took. An idle process collects no garbage, and would keep it for minutes.
func (u *upkeep) shrinkIfIdle(version uint64) {
	if version != u.version {
		u.version = version
		return
	}

	var tables int64
	for _, level := range u.store.db.Levels() {
		tables += level.Size
	}
	if u.settled++; tables != u.tables {
		u.tables, u.settled = tables, 0
	}
	if tables == 0 || u.settled%shrinkEveryTicks != 0 || u.settled > shrinkTicksMax {
		return
	}

	if err := u.store.db.unmapTables(); err != nil {
		u.store.log.WithError(err).Debug("the state's tables stay in memory")
	}
	debug.FreeOSMemory()
}
