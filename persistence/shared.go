package persistence

import (
	"context"
	"time"
)

// Shards is how many parts a cluster's actors are divided into. It is part of what
// nodes agree on, so it never changes.
const Shards = 1024

// Shard is a set of actors that one node at a time may run.
type Shard int

// OwnShard is the actors of which each node has its own. It comes with the lease.
const OwnShard Shard = Shards

// NodeID names one lease. A node that joins again gets a higher one. Zero is nobody.
type NodeID uint64

// Shared is a [Store] that the nodes of a cluster use at once.
//
// Claim, Commit, Load and Erase fail with [ErrFenced] outside the shards that the current
// lease has taken. Items that two nodes send may get their ids out of commit order, but an
// item whose commit began after another's had ended has the higher id.
type Shared interface {
	Store

	// Join ends this store's last lease, if it had one, and begins a new one that it renews.
	// ShardOf does no I/O. Join fails with [ErrLocked] while a gateway that is no node has the
	// store, or another process has a lease under that name.
	Join(ctx context.Context, self Member, term time.Duration, shardOf func(Address) Shard) (Lease, error)

	// Roster returns who has a lease now, by the database's clock. It needs no lease.
	Roster(ctx context.Context) (Roster, error)

	// Arrivals lists, once each, the actors whose inboxes hold an item with an id above
	// after, and returns the highest such id, or after.
	Arrivals(ctx context.Context, after ItemID) ([]Address, ItemID, error)

	// NextBoot returns a number that is higher than above, and than any it has returned on any node.
	NextBoot(ctx context.Context, above int) (int, error)
}

// Lease is a node's right to commit. Every commit checks it, on the database's clock.
type Lease interface {
	ID() NodeID

	// Held reports whether no other node can have taken over yet. It does no I/O, and
	// once it has reported false it always does.
	Held() bool
	// Lost is closed when Held turns false.
	Lost() <-chan struct{}

	// Take gives the lease those of some shards that are free, or whose holder's lease has
	// run out, and returns all of them that it then has. Each commit of an earlier holder
	// has taken effect by then, or never will.
	Take(ctx context.Context, shards []Shard) ([]Shard, error)
	// Give frees shards, after the commits that were made before it. It can be repeated.
	Give(ctx context.Context, shards []Shard) error

	// Leave tells the others that the node takes no more shards.
	Leave(ctx context.Context) error
	// End gives up the lease and its shards. If it fails, they run out by themselves.
	End(ctx context.Context) error
}

// Member is what a node says of itself.
type Member struct {
	Name    string `json:"name"`
	Address string `json:"address" doc:"Where its peers reach it."`
	Version string `json:"version"`
	// Identity is what the cluster's membership knows this lease by.
	Identity string `json:"identity"`
}

// Node is a member that has a lease.
type Node struct {
	ID NodeID `json:"id"`
	Member
	Joined  time.Time `json:"joined"`
	Leaving bool      `json:"leaving,omitempty"`
}

// Roster is a cluster at one instant.
type Roster struct {
	Nodes []Node // in the order of their ids
	// Holders has zero for a shard that can be taken.
	Holders [Shards]NodeID
}
