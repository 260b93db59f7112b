package badger

import (
	"cmp"
	"fmt"

	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	batchCommitsMax = 1024
	batchNotesMax   = 256

	// floorInterval is how many numbers pass between two writes of the floor.
	floorInterval = 8192
)

func (s *Store) runCommitter() {
	b := &batch{db: s.db, backlog: s.backlog, agendas: map[persistence.Address]agenda{}}
	var waiting []*pending
	for {
		if waiting = s.takeQueue(waiting); len(waiting) > 0 {
			waiting = s.commitBatch(b, waiting)
			continue
		}

		select {
		case <-s.queued:
		case <-s.stop:
			return
		}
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
func (s *Store) commitBatch(b *batch, waiting []*pending) []*pending {
	defer b.reset()

	// Only this goroutine sets s.failure, so it can read it without the mutex.
	refusal := cmp.Or(s.failure, s.space.require(hardFloorBytes))
	if refusal == nil {
		s.stageUpkeep(b)
	}

	taken := 0
	for _, p := range waiting[:min(len(waiting), batchCommitsMax)] {
		if taken > 0 && !b.hasRoomFor(p) {
			break
		}
		if p.err = cmp.Or(p.err, refusal); p.err == nil {
			b.stage(p)
		}
		taken++
	}

	s.publish(waiting[:taken], s.sync(b))
	for _, p := range waiting[:taken] {
		p.done(p.err)
	}
	s.writers.Add(-taken)

	clear(waiting[:taken])
	return waiting[taken:]
}

// stageUpkeep adds the store's own writes, which ride along with commits.
func (s *Store) stageUpkeep(b *batch) {
	if s.db.last-s.floorVersion >= floorInterval {
		b.add(s.backlog.floor(s.db.last))
		s.floorVersion = s.db.last
	}

	s.mu.Lock()
	defer s.mu.Unlock()

	n := min(len(s.staleNotes), batchNotesMax)
	for _, key := range s.staleNotes[:n] {
		b.add(write{key: key, remove: true})
	}
	s.staleNotes = s.staleNotes[n:]
}

func (s *Store) sync(b *batch) error {
	if len(b.writes) == 0 {
		return nil
	}
	if err := s.db.write(b.writes); err != nil {
		s.log.WithError(err).Error("a write to the state failed, and the store has stopped")
		return fmt.Errorf("write the state in %q: %w; check the disk, then restart the gateway", s.dir, err)
	}
	return nil
}

// publish shows readers a batch and its backlog at one instant.
func (s *Store) publish(commits []*pending, failure error) {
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
