package actors

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// node is what a runtime has only in a cluster.
type node struct {
	holdings [persistence.Shards + 1]atomic.Pointer[holding]
	nudges   nudges
	topics   map[string]func(from persistence.NodeID, body []byte)
	calls    map[string]func(ctx context.Context, body []byte) []byte

	refreshing sync.Mutex
	refreshers []func(context.Context) error
}

// holding is a shard whose actors may run.
type holding struct {
	shard  persistence.Shard
	phase  atomic.Int32
	open   atomic.Bool // its tenants have started
	closed atomic.Bool // its actors get no more mail

	active atomic.Int64 // as the runtime's, without resident actors, which never go quiet for long
	turns  atomic.Int64 // actors of a counted kind that a drain waits for
	pinned atomic.Int64
	live   sync.WaitGroup
}

// windsDown reports whether only actors that are at work get to hear of new items. Other nodes
// go on sending them, and the shard would otherwise never be quiet.
func (h *holding) windsDown() bool { return Phase(h.phase.Load()) >= Draining && h.turns.Load() == 0 }

// Adopt lets the actors of some shards run, once all that [Runtime.OnRefresh] keeps is up to date. It
// rouses none. Requests for them wait until start has returned.
func (r *Runtime) Adopt(ctx context.Context, shards []persistence.Shard, start func()) error {
	if err := r.refresh(ctx); err != nil {
		return err
	}
	for _, shard := range shards {
		r.node.holdings[shard].CompareAndSwap(nil, &holding{shard: shard})
	}
	start()
	for _, h := range r.holdingsOf(shards) {
		h.open.Store(true)
	}
	return nil
}

// CheckLease returns [ErrLeaseLost] on a node that may have been taken over, as after a pause. It does no I/O.
// The shell asks before it starts an effect. One that commits as it goes asks again before each thing that it does.
func (r *Runtime) CheckLease() error {
	if r.node != nil && r.Cluster.Self() == 0 {
		return ErrLeaseLost
	}
	return nil
}

// Load implements [Host].
func (r *Runtime) Load(shard persistence.Shard) Load {
	switch h := r.node.holdings[shard].Load(); {
	case h == nil:
		return Quiet
	case h.pinned.Load() > 0:
		return Pinned
	case h.active.Load() > 0:
		return Busy
	}
	return Quiet
}

// Vacate implements [Host] for the actors.
func (r *Runtime) Vacate(ctx context.Context, shards []persistence.Shard, emptied func([]persistence.Shard)) {
	left := r.holdingsOf(shards)
	r.enter(left, Draining)
	if left = r.emptyQuiet(ctx, left, emptied); len(left) == 0 {
		return
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortGrace)
	defer cancel()
	r.enter(left, Aborting)
	if left = r.emptyQuiet(ctx, left, emptied); len(left) > 0 {
		emptied(r.empty(left))
	}
}

// Drop implements [Host] for the actors, and returns the shards that were held.
func (r *Runtime) Drop() []persistence.Shard {
	var held []*holding
	for shard := range r.node.holdings {
		if h := r.node.holdings[shard].Load(); h != nil {
			held = append(held, h)
		}
	}
	return r.empty(held)
}

func (r *Runtime) holdingsOf(shards []persistence.Shard) (held []*holding) {
	for _, shard := range shards {
		if h := r.node.holdings[shard].Load(); h != nil {
			held = append(held, h)
		}
	}
	return held
}

func (r *Runtime) enter(holdings []*holding, phase Phase) {
	for _, h := range holdings {
		h.phase.Store(int32(phase))
	}
	among := amongHoldings(holdings)
	for _, group := range r.groups {
		group.wakeAll(among)
	}
}

// emptyQuiet empties each holding as it goes quiet, and returns those that have not when ctx ends.
func (r *Runtime) emptyQuiet(ctx context.Context, left []*holding, emptied func([]persistence.Shard)) []*holding {
	poll := time.NewTicker(quietPoll)
	defer poll.Stop()
	for {
		var quiet []*holding
		left = slices.DeleteFunc(left, func(h *holding) bool {
			// It closes in one round and is emptied in a later one, so that nothing can start in between.
			switch {
			case h.active.Load() > 0:
				return false
			case !h.closed.Swap(true):
				h.phase.Store(int32(Aborting))
				return false
			}
			quiet = append(quiet, h)
			return true
		})
		if len(quiet) > 0 {
			emptied(r.empty(quiet))
		}
		if len(left) == 0 {
			return nil
		}
		select {
		case <-poll.C:
		case <-ctx.Done():
			return left
		}
	}
}

// empty stops the holdings' actors, and waits for their effects to end.
func (r *Runtime) empty(holdings []*holding) (shards []persistence.Shard) {
	for _, h := range holdings {
		h.closed.Store(true)
		r.node.holdings[h.shard].CompareAndSwap(h, nil)
		shards = append(shards, h.shard)
	}
	among := amongHoldings(holdings)
	for _, group := range r.groups {
		group.evict(among, ErrMoved)
	}
	for _, h := range holdings {
		h.live.Wait()
	}
	r.faults.forget(func(address persistence.Address) bool { return !r.Runs(address) })
	return shards
}

func amongHoldings(holdings []*holding) func(*seat) bool {
	set := make(map[*holding]bool, len(holdings))
	for _, h := range holdings {
		set[h] = true
	}
	return func(s *seat) bool { return set[s.holding] }
}
