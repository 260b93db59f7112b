package cluster

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// shunFor is how long a node that did not take its shards is handed none. They would go unserved each time.
const shunFor = 30 * time.Second

// steward keeps a life's shards in line with their placement.
type steward struct {
	life *life
	ctx  context.Context

	latest atomic.Pointer[reading]
	due    signal

	// patience is for all that the host is asked to do. It ends only on the way out.
	patience context.Context
	abort    context.CancelFunc
	retiring atomic.Bool
	retired  chan struct{} // closed once it has given up its shards for good
	gone     chan struct{} // closed once the host has dropped all
	vacating sync.WaitGroup

	// Only run's goroutine uses these.
	placement *placement
	shunned   map[persistence.NodeID]time.Time
	rest      time.Duration // after an Adopt that failed
	restUntil time.Time

	mu     sync.Mutex
	shards [persistence.Shards]shardRecord
}

type shardRecord struct {
	tenure tenure
	// moved is when this node last took or gave it. A roster from before then says nothing of it.
	moved time.Time

	holder, placed persistence.NodeID
	since          time.Time
}

func newSteward(ctx context.Context, l *life) *steward {
	s := &steward{
		life: l, ctx: ctx, due: make(signal, 1), retired: make(chan struct{}), gone: make(chan struct{}),
		placement: &placement{}, shunned: map[persistence.NodeID]time.Time{},
	}
	s.patience, s.abort = context.WithCancel(ctx)
	return s
}

// run acts on each reading of the roster until the life is over.
func (s *steward) run() {
	for retired := false; ; {
		select {
		case <-s.due:
		case <-s.ctx.Done():
		}
		switch {
		case s.ctx.Err() != nil:
			return
		case !retired && (s.retiring.Load() || s.life.leaving.Load()):
			s.giveAll()
			retired = true
		default:
			s.round(s.latest.Load(), retired)
		}
	}
}

// retire returns once no shard runs here, and none will again. When ctx ends, what is in flight is aborted.
func (s *steward) retire(ctx context.Context) {
	defer context.AfterFunc(ctx, s.abort)()
	s.retiring.Store(true)
	s.due.raise()
	select {
	case <-s.retired:
	case <-s.gone:
	}
}

func (s *steward) round(r *reading, retired bool) {
	self := s.life.lease.ID()
	own := slices.IndexFunc(r.Nodes, func(n persistence.Node) bool { return n.ID == self })
	if own < 0 {
		return // The lease is about to be reported lost.
	}
	if retired && !r.Nodes[own].Leaving {
		s.sayLeaving()
	}

	candidates := slices.DeleteFunc(slices.Clone(r.Nodes), func(n persistence.Node) bool {
		return n.Leaving || !s.life.membership.has(n.Identity)
	})
	if !slices.EqualFunc(candidates, s.placement.candidates, func(a, b persistence.Node) bool { return a.ID == b.ID }) {
		s.placement = place(candidates, self)
	}

	moves := s.plan(r, !retired && s.life.membership.has(r.Nodes[own].Identity) && time.Now().After(s.restUntil))
	s.vacate(moves[abandon], 0)
	s.vacate(moves[handOver], s.life.drain)
	s.give(moves[giveBack])
	s.take(moves[take])
}

func (s *steward) plan(r *reading, taking bool) map[move][]persistence.Shard {
	now, self := time.Now(), s.life.lease.ID()
	welcoming := map[persistence.NodeID]bool{}
	for id, k := range s.life.view.Load().links {
		welcoming[id] = k.steady() && now.After(s.shunned[id])
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	moves := map[move][]persistence.Shard{}
	for shard := range persistence.Shard(persistence.Shards) {
		record, holder, placed := &s.shards[shard], r.Holders[shard], s.placement.first[shard]
		if r.at.Before(record.moved) {
			continue
		}
		if record.holder != holder || record.placed != placed {
			record.holder, record.placed, record.since = holder, placed, now
		}
		at := standing{
			self: self, holder: holder, placed: placed, waited: now.Sub(record.since),
			tenure: record.tenure, taking: taking, ahead: s.placement.ahead[shard], welcome: welcoming[placed],
		}
		if at.tenure == running && placed != self {
			at.load = s.life.host.Load(shard)
		}
		if next := decide(at); next != stay {
			moves[next] = append(moves[next], shard)
		}
	}
	return moves
}

func (s *steward) mark(shards []persistence.Shard, as tenure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for _, shard := range shards {
		s.shards[shard].tenure, s.shards[shard].moved = as, now
	}
}
