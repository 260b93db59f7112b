package actors

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// pinMark comes before the three hex digits that end a name which says its own shard.
const pinMark = "_s"

// ShardNamed returns the shard that a name falls in. All nodes of a cluster must agree on it.
func ShardNamed(name string) persistence.Shard {
	if digits := len(name) - 3; digits > 0 && strings.HasSuffix(name[:digits], pinMark) {
		if pinned, err := strconv.ParseUint(name[digits:], 16, 16); err == nil {
			return persistence.Shard(pinned % persistence.Shards)
		}
	}
	return persistence.Shard(crc32.ChecksumIEEE([]byte(name)) % persistence.Shards)
}

// Home returns the shard that has all of a hosted tenant's actors, whose quotas are then counted in
// one place. Of the operator's own it has those whose kind has no [Placement.Shard].
func Home(tenant persistence.Tenant) persistence.Shard { return ShardNamed(string(tenant)) }

// Pin returns a name that falls in a shard. Outside a cluster that is the name as it is.
func (r *Runtime) Pin(name string, shard persistence.Shard) string {
	if r.node == nil {
		return name
	}
	return fmt.Sprintf("%s%s%03x", name, pinMark, int(shard))
}

// ShardOf returns an actor's.
func (r *Runtime) ShardOf(address persistence.Address) persistence.Shard {
	if group := r.groups[address.Kind]; group != nil && address.Tenant == persistence.DefaultTenant {
		return group.shardOf(address.Name)
	}
	return Home(address.Tenant)
}

// Holds reports whether a shard's actors run in this process, as all do outside a cluster.
func (r *Runtime) Holds(shard persistence.Shard) bool {
	return r.node == nil || r.node.holdings[shard].Load() != nil
}

// Serves reports whether a shard is held, and is neither just being taken nor just being let go.
func (r *Runtime) Serves(shard persistence.Shard) bool {
	if r.node == nil {
		return true
	}
	h := r.node.holdings[shard].Load()
	return h != nil && h.open.Load() && !h.closed.Load()
}

// Runs is [Runtime.Holds] for an actor's shard.
func (r *Runtime) Runs(address persistence.Address) bool {
	return r.node == nil || r.Holds(r.ShardOf(address))
}
