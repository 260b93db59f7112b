package tenants

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// In a cluster every node has every tenant configured. The one that holds a tenant's home runs it, and alone changes it.

// tenure is one unbroken time for which this node holds a shard. A change lives and ends within one.
type tenure struct {
	ctx context.Context
	end context.CancelFunc
}

// tenureOf returns a context that ends when this node stops being the one to change a tenant.
func (r *Registry) tenureOf(name persistence.Tenant) (context.Context, error) {
	if r.runtime.Cluster == nil {
		return r.life, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	shard := actors.Home(name)
	if !r.runtime.Holds(shard) {
		return nil, actors.ErrMoved
	}
	t, begun := r.tenures[shard]
	if !begun {
		t.ctx, t.end = context.WithCancel(r.life)
		r.tenures[shard] = t
	}
	return t.ctx, nil
}

// deposed reports whether the tenant has gone to another node since the change under way began.
func (r *Registry) deposed(e *entry) bool {
	return r.runtime.Cluster != nil && (e.tenure.Err() != nil || r.runtime.Cluster.Self() == 0)
}

// Moved starts the tenants of shards that this node has taken, and finishes in the background what their
// last node left of an erasure or an import. It stops those of shards that it has let go, and ends their changes.
func (r *Registry) Moved(shards []persistence.Shard) {
	var moved [persistence.Shards + 1]bool
	r.mu.Lock()
	for _, shard := range shards {
		moved[shard] = true
		if t, begun := r.tenures[shard]; begun && !r.runtime.Holds(shard) {
			t.end()
			delete(r.tenures, shard)
		}
	}
	r.mu.Unlock()

	r.visit(r.namesWhere(func(name persistence.Tenant) bool { return moved[actors.Home(name)] }), func(e *entry) {
		r.settle(e)
		r.finishLeftover(e)
	})
}

// Await returns once a tenant is configured as its record says. It is not, for a moment, when it leaves this node.
func (r *Registry) Await(name persistence.Tenant) {
	if r.runtime.Cluster != nil {
		r.visit([]persistence.Tenant{name}, r.follow)
	}
}

// elsewhereError refuses what cannot be passed to the node that has a tenant.
type elsewhereError struct{ node string }

func (e elsewhereError) Error() string {
	return fmt.Sprintf("the tenant's home is on the node %q; do this there, or through the HTTP API of any node", e.node)
}

func (elsewhereError) Is(target error) bool { return errors.Is(target, actors.ErrMoved) }

// manageHere is [Registry.manage] for a change that streams.
func (r *Registry) manageHere(ctx context.Context, name persistence.Tenant, create bool, do func(context.Context, *entry) error) error {
	name, err := hosted(name)
	if err != nil {
		return err
	}
	var holder persistence.NodeID
	r.awaitCluster(ctx)
	err = r.runtime.Reach(ctx, actors.Home(name), func(found persistence.NodeID) error {
		holder = found
		return nil
	})
	switch {
	case err != nil:
		return err
	case holder == 0:
		return r.change(ctx, name, create, do)
	}

	roster, err := r.runtime.Store.(persistence.Shared).Roster(ctx)
	if i := slices.IndexFunc(roster.Nodes, func(n persistence.Node) bool { return n.ID == holder }); i >= 0 {
		return elsewhereError{roster.Nodes[i].Name}
	}
	return errors.Join(actors.ErrMoved, err)
}

// awaitCluster lets a change that is asked for before the gateway runs wait for its node to join.
func (r *Registry) awaitCluster(ctx context.Context) {
	if r.runtime.Cluster == nil {
		return
	}
	select {
	case <-r.started:
		r.runtime.AwaitCluster(ctx)
	case <-r.life.Done():
	case <-ctx.Done():
	}
}
