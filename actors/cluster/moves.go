package cluster

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// A node that could not adopt shards takes none for a time that grows, until the next in line has had its turn.
const (
	restFirst = rosterGap / 2
	restLast  = 2 * turnGap
)

func (s *steward) take(wanted []persistence.Shard) {
	if len(wanted) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(s.patience, s.life.storePatience())
	defer cancel()
	taken, err := s.life.lease.Take(ctx, wanted)
	if err != nil {
		s.life.log.WithError(err).Debug("could not take shards")
	}
	if err != nil || len(taken) == 0 {
		return // The next roster says whose they are.
	}
	s.mark(taken, running)
	s.life.announce()

	if err := s.life.host.Adopt(s.patience, slices.Clone(taken)); err != nil {
		if s.rest == 0 && s.patience.Err() == nil {
			s.life.log.WithError(err).WithField("shards", len(taken)).Warn("could not start shards; giving them back")
		}
		s.give(taken)
		s.rest = min(max(4*s.rest, restFirst), restLast)
		s.restUntil = time.Now().Add(s.rest)
		return
	}
	s.rest = 0
	s.life.log.WithField("shards", len(taken)).Info("took shards")
	for _, shard := range taken {
		if s.placement.ahead[shard] > 0 {
			s.shunned[s.placement.first[shard]] = time.Now().Add(shunFor)
		}
	}
}

// vacate drains shards in the background for at most some time, and gives each batch as it empties.
func (s *steward) vacate(shards []persistence.Shard, patience time.Duration) {
	if len(shards) == 0 {
		return
	}
	s.mark(shards, vacating)
	s.life.log.WithField("shards", len(shards)).Info("handing over shards")
	s.vacating.Go(func() {
		ctx, cancel := context.WithTimeout(s.patience, patience)
		defer cancel()
		s.life.host.Vacate(ctx, shards, s.give)
	})
}

// give frees shards that do not run. If it fails, a later roster shows them to be still this lease's.
func (s *steward) give(shards []persistence.Shard) {
	if len(shards) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(s.ctx, s.life.storePatience())
	defer cancel()
	err := s.life.lease.Give(ctx, shards)
	s.mark(shards, absent)
	if err != nil {
		s.life.log.WithError(err).Debug("could not give shards")
		return
	}
	s.life.announce()
}

// giveAll needs no roster, so that a node can leave while the database is away.
func (s *steward) giveAll() {
	s.sayLeaving()

	var held []persistence.Shard
	s.mu.Lock()
	for shard, record := range s.shards {
		if record.tenure == running {
			held = append(held, persistence.Shard(shard))
		}
	}
	s.mu.Unlock()

	s.vacate(held, math.MaxInt64) // Whoever retires it has the say.
	go func() {
		s.vacating.Wait()
		close(s.retired)
	}()
}

// sayLeaving has the others place this node's shards among themselves, and so take them as soon as they are free.
func (s *steward) sayLeaving() {
	ctx, cancel := context.WithTimeout(s.ctx, partingPatience)
	defer cancel()
	if s.life.lease.Leave(ctx) == nil {
		s.life.announce()
	}
}
