package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// view is what a node knows of its cluster. It is never changed once published, so reading takes no lock.
type view struct {
	life    *life // nil between lives
	outside error // why the node is not ready

	holders [persistence.Shards]persistence.NodeID
	others  []persistence.NodeID
	links   map[persistence.NodeID]*link

	changed chan struct{}
}

func outside(cause error) error { return fmt.Errorf("%w: %w", actors.ErrOutside, cause) }

// publish replaces the view with a changed copy.
func (n *node) publish(change func(*view)) {
	n.publishing.Lock()
	defer n.publishing.Unlock()
	old := n.view.Load()
	next := *old
	change(&next)
	next.changed = make(chan struct{})
	n.view.Store(&next)
	close(old.changed)
}

func (n *node) Name() string { return n.cfg.Node }

func (n *node) Self() persistence.NodeID {
	if l := n.view.Load().life; l != nil && l.lease.Held() {
		return l.lease.ID()
	}
	return 0
}

func (n *node) Ready() error {
	v := n.view.Load()
	if v.outside == nil && !v.life.lease.Held() {
		return outside(actors.ErrLeaseLost)
	}
	return v.outside
}

func (n *node) Holder(shard persistence.Shard) persistence.NodeID {
	if shard == persistence.OwnShard {
		return n.Self()
	}
	return n.view.Load().holders[shard]
}

func (n *node) Others() []persistence.NodeID { return slices.Clone(n.view.Load().others) }

func (n *node) Changed() <-chan struct{} { return n.view.Load().changed }

// Tell keeps body until it has left.
func (n *node) Tell(to persistence.NodeID, topic string, body []byte) {
	switch v := n.view.Load(); {
	case v.links[to] != nil:
		v.links[to].tell(topic, body)
	case v.life != nil && to == v.life.lease.ID():
		v.life.host.Hear(to, topic, body)
	}
}

func (n *node) Ask(ctx context.Context, to persistence.NodeID, topic string, body []byte) ([]byte, error) {
	switch v := n.view.Load(); {
	case v.links[to] != nil:
		return v.links[to].ask(ctx, kindQuestion, topic, body)
	case v.life != nil && to == v.life.lease.ID():
		return v.life.host.Answer(ctx, topic, body), nil
	}
	return nil, actors.ErrMoved
}
