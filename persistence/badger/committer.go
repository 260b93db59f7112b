package badger

import (
	"cmp"
	"fmt"
	"runtime"
	"time"
)

// After a shared sync the committer steps aside so often, unless that has taken so long.
const (
	yieldsMax    = 4
	yieldTimeMax = time.Millisecond
)

func (s *Store) runCommitter() {
	var waiting []*pending
	for {
		if waiting = s.takeQueue(waiting); len(waiting) > 0 {
			shared := len(waiting) > 1
			if waiting = s.commitBatch(waiting); shared && len(waiting) == 0 {
				stepAside()
			}
			continue
		}

		select {
		case <-s.queued:
		case <-s.stop:
			return
		}
	}
}

// stepAside lets the goroutines that are ready add their commits to the next batch, since a
// sync costs more CPU than a commit does. With none ready it returns at once.
func stepAside() {
	began := time.Now()
	for n := 0; n < yieldsMax && time.Since(began) < yieldTimeMax; n++ {
		runtime.Gosched()
	}
}

func (s *Store) takeQueue(waiting []*pending) []*pending {
	s.mu.Lock()
	defer s.mu.Unlock()

	waiting = append(waiting, s.queue...)
	clear(s.queue)
	s.queue = s.queue[:0]
	return waiting
}

// commitBatch finishes as many commits as fit in one batch, and returns the rest.
func (s *Store) commitBatch(waiting []*pending) []*pending {
	taken := s.writeBatch(waiting)
	for _, p := range waiting[:taken] {
		p.done(p.err)
	}
	s.writers.Add(-taken)

	clear(waiting[:taken])
	return waiting[taken:]
}

func (s *Store) writeBatch(waiting []*pending) (taken int) {
	s.writing.Lock()
	defer s.writing.Unlock()

	b, refusal := s.batch, s.writable()
	if refusal == nil && s.db.last-b.floored >= floorInterval {
		b.stageFloors()
	}
	for _, p := range waiting {
		if taken > 0 && !b.hasRoomFor(p) {
			break
		}
		if p.err = cmp.Or(p.err, refusal); p.err == nil {
			b.stage(p)
		}
		taken++
	}

	s.publish(waiting[:taken], s.db.write(b.writes))
	b.reset()
	return taken
}

// maintain makes a change of the store's own, between two batches.
func (s *Store) maintain(change func() error) error {
	s.writing.Lock()
	defer s.writing.Unlock()

	if err := s.writable(); err != nil {
		return err
	}
	s.publish(nil, change())
	return s.failure
}

// writable reports why nothing may be written. The caller holds s.writing.
func (s *Store) writable() error {
	return cmp.Or(s.failure, s.space.require(hardFloorBytes))
}

// publish shows readers a write and its backlog at one instant, or stops the
// store if the write failed. The caller holds s.writing.
func (s *Store) publish(commits []*pending, failure error) {
	if failure != nil {
		s.log.WithError(failure).Error("a write to the state failed, and the store has stopped")
		failure = fmt.Errorf("write the state in %q: %w; check the disk, then restart the gateway", s.dir.stateDir, failure)
	}

	s.mu.Lock()
	defer s.mu.Unlock()

	if s.failure = cmp.Or(s.failure, failure); s.failure == nil {
		s.version = s.db.last
	}
	for _, p := range commits {
		if p.err = cmp.Or(p.err, failure); p.err == nil {
			s.backlog.apply(p.commit, p.agenda)
		}
		s.finish(p)
	}
}

func (s *Store) finish(p *pending) {
	for _, file := range p.spills {
		delete(s.spilling, file.id)
	}
	if p.owner.last == p {
		p.owner.last = nil
		s.forgetIfIdle(p.commit.Actor, p.owner)
	}
	if p.finished != nil {
		close(p.finished)
	}
}
