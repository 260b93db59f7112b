package tenants

import (
	"slices"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Moved starts the tenants of shards that this node has taken, and stops those of shards that it has let go.
func (r *Registry) Moved(shards []persistence.Shard) {
	r.settleAll(func(name persistence.Tenant) bool { return slices.Contains(shards, actors.Home(name)) })
}
