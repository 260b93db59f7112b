package actors

import "github.com/holdfast-gateway/holdfast/persistence"

// seat is where an actor in memory is counted: with its runtime, its tenant and, in a cluster, its shard.
type seat struct {
	runtime *Runtime
	lodger  *lodger
	holding *holding // nil outside a cluster

	resident, pins bool

	// Guarded by the group's lock.
	active bool
	turn   bool
}

// seat returns one for an actor, or why it may not run. It is not counted yet.
func (r *Runtime) seat(address persistence.Address) (seat, error) {
	s := seat{runtime: r, lodger: r.lodger(address.Tenant)}
	if r.node != nil {
		if s.holding = r.node.holdings[r.ShardOf(address)].Load(); s.holding == nil || s.holding.closed.Load() {
			return s, ErrMoved
		}
	}
	if s.lodger == nil {
		return s, ErrNotRunning
	}
	return s, nil
}

// occupy counts an actor until [seat.vacate], which comes once its effects have ended.
func (s *seat) occupy() {
	s.runtime.live.Add(1)
	s.lodger.live.Add(1)
	if s.holding != nil {
		s.holding.live.Add(1)
		s.holding.pinned.Add(oneIf(s.pins))
	}
}

func (s *seat) vacate() {
	if s.holding != nil {
		s.holding.pinned.Add(-oneIf(s.pins))
		s.holding.live.Done()
	}
	s.lodger.live.Done()
	s.runtime.live.Done()
}

// setActive says whether the actor has mail, a commit or work that a drain waits for.
func (s *seat) setActive(active bool) {
	change := oneIf(active) - oneIf(s.active)
	if s.active = active; change == 0 {
		return
	}
	s.runtime.active.Add(change)
	s.lodger.active.Add(change)
	if s.holding != nil && !s.resident {
		s.holding.active.Add(change)
	}
}

func (s *seat) setTurn(turn bool) {
	if s.holding != nil {
		s.holding.turns.Add(oneIf(turn) - oneIf(s.turn))
	}
	s.turn = turn
}

func (s *seat) phase() Phase {
	phase := max(s.runtime.Phase(), Phase(s.lodger.phase.Load()))
	if s.holding != nil {
		phase = max(phase, Phase(s.holding.phase.Load()))
	}
	return phase
}

func (s *seat) closed() bool { return s.holding != nil && s.holding.closed.Load() }

// deaf reports whether news of stored work is left to the shard's next holder.
func (s *seat) deaf() bool { return s.holding != nil && !s.active && !s.pins && s.holding.windsDown() }

// evicted reports whether its tenant or its shard has been.
func (s *seat) evicted(tenant persistence.Tenant) bool {
	return s.runtime.lodger(tenant) != s.lodger || s.closed()
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
