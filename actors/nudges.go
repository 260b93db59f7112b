package actors

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// pollGap is how long a lost nudge delays work, and how stale what a node has cached of another's can get.
const pollGap = time.Second

// nudges are the actors, on any node, that are yet to be told to read their inboxes.
//
// A nudge never brings an item with it, as a hint does: after one that was lost, the
// next would overtake it.
type nudges struct {
	topic *Topic[[]persistence.Address]
	due   chan struct{}

	mu              sync.Mutex
	soon, unhurried map[persistence.Address]bool
}

func (n *nudges) add(address persistence.Address, unhurried bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if unhurried {
		n.unhurried[address] = true
		return
	}
	n.soon[address] = true
	select {
	case n.due <- struct{}{}:
	default:
	}
}

func (n *nudges) take(set *map[persistence.Address]bool) map[persistence.Address]bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	taken := *set
	*set = map[persistence.Address]bool{}
	return taken
}

func (r *Runtime) becomeNode() {
	r.node = &node{
		topics: map[string]func(persistence.NodeID, []byte){},
		calls:  map[string]func(context.Context, []byte) []byte{},
		nudges: nudges{due: make(chan struct{}, 1), soon: map[persistence.Address]bool{}, unhurried: map[persistence.Address]bool{}},
	}
	r.node.nudges.topic = NewTopic(r, "nudge", func(_ persistence.NodeID, addresses []persistence.Address) {
		for _, address := range addresses {
			r.Rouse(address)
		}
	})
}

// nudge has an actor read its inbox, on whichever node it runs.
func (r *Runtime) nudge(address persistence.Address) {
	if unhurried := r.isUnhurried(address); unhurried || !r.Runs(address) {
		r.node.nudges.add(address, unhurried)
	} else {
		r.Rouse(address)
	}
}

func (r *Runtime) isUnhurried(address persistence.Address) bool {
	group := r.groups[address.Kind]
	return group != nil && group.unhurried()
}

// OnRefresh has a node call refresh every second, with a lease or without, and before it takes over any work.
// It is for what the node keeps in memory of records that others write. A gateway that is alone never calls it.
func (r *Runtime) OnRefresh(refresh func(context.Context) error) {
	if r.node != nil {
		r.node.refreshers = append(r.node.refreshers, refresh)
	}
}

func (r *Runtime) refresh(ctx context.Context) (err error) {
	r.node.refreshing.Lock()
	defer r.node.refreshing.Unlock()
	for _, refresh := range r.node.refreshers {
		err = errors.Join(err, refresh(ctx))
	}
	return err
}

// KeepInTouch sends a node's nudges, and polls for the items whose nudge never came, until ctx ends.
func (r *Runtime) KeepInTouch(ctx context.Context, store persistence.Shared) {
	var polling sync.WaitGroup
	defer polling.Wait()
	polling.Go(func() { r.poll(ctx, store) })

	n, tick := &r.node.nudges, time.NewTicker(pollGap)
	defer tick.Stop()
	for {
		select {
		case <-n.due:
			r.send(n.take(&n.soon))
		case <-tick.C:
			r.send(n.take(&n.unhurried))
		case <-ctx.Done():
			return
		}
	}
}

func (r *Runtime) send(addresses map[persistence.Address]bool) {
	byNode := map[persistence.NodeID][]persistence.Address{}
	for address := range addresses {
		if shard := r.ShardOf(address); r.Holds(shard) {
			r.Rouse(address)
		} else {
			holder := r.Cluster.Holder(shard)
			byNode[holder] = append(byNode[holder], address)
		}
	}
	for holder, theirs := range byNode {
		r.node.nudges.topic.Tell(holder, theirs)
	}
}

// poll looks at each item twice, since a commit may end after one with a higher id. The guardian's sweep finds any that is later still.
func (r *Runtime) poll(ctx context.Context, store persistence.Shared) {
	var older, newer persistence.ItemID
	for {
		select {
		case <-time.After(pollGap):
		case <-ctx.Done():
			return
		}
		arrived, highest, err := store.Arrivals(ctx, older)
		if err == nil {
			older, newer = newer, max(newer, highest)
		}
		// The refresh comes between, so that what an item's sender had committed is known when it is read.
		if err := errors.Join(err, r.refresh(ctx)); err != nil && ctx.Err() == nil && r.Ready() == nil {
			r.Log.WithField("subsystem", "cluster").WithError(err).Warn("could not read what other nodes have stored; trying again")
		}
		for _, address := range arrived {
			if !r.isUnhurried(address) {
				r.Rouse(address)
			}
		}
	}
}
