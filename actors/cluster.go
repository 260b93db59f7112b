package actors

import (
	"context"
	"errors"
	"net/http"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Why work cannot be done in a cluster just now. Each may be retried.
var (
	// ErrMoved refuses an offer to an actor that this node does not run. Nothing came of it.
	ErrMoved = errors.New("that work is moving between nodes")
	// ErrUnanswered is a request to another node whose outcome is unknown.
	ErrUnanswered = errors.New("the node that runs that work has not answered")
	// ErrOutside refuses all work on a node that has no lease, or has lost touch with the membership.
	ErrOutside = errors.New("this node is not in its cluster")
)

// Two causes of [ErrOutside]. Their own words name no address, so a probe may give them.
var (
	ErrEtcdAway  = errors.New("etcd cannot be reached")
	ErrLeaseLost = errors.New("its lease in the database has run out")
)

// Cluster is a gateway's way to the other nodes. Package cluster has one.
type Cluster interface {
	Peers

	// Run keeps the node in the cluster, with its share of the shards, and joins anew whenever it
	// has fallen out. When ctx ends it drops what it holds, and ends its lease. It returns an
	// error only for what no wait would mend.
	Run(ctx context.Context, host Host) error
	// Leave returns once the node has handed over all its shards. It takes none again, and stays
	// in touch until Run returns. When ctx ends, what is still in flight is aborted.
	Leave(ctx context.Context)

	// Forward has another node serve a request, and streams its response. It returns an error
	// only if it has written nothing: [ErrMoved] if the request has not left, and otherwise [ErrUnanswered].
	Forward(w http.ResponseWriter, r *http.Request, to persistence.NodeID) error
}

// Peers is what a runtime needs of a [Cluster]. Only Ask waits or does I/O.
type Peers interface {
	// Name is this node's, which outlasts its leases.
	Name() string
	// Self returns this node's lease while that is held, and otherwise zero.
	Self() persistence.NodeID
	// Ready returns an [ErrOutside], with its cause, unless the node has its lease and is a member.
	Ready() error

	// Holder returns the node that was last seen to hold a shard, or zero.
	Holder(persistence.Shard) persistence.NodeID
	// Others returns the other nodes that were last seen to have a lease.
	Others() []persistence.NodeID
	// Changed returns a channel that is closed when Self, Holder or Others next changes.
	Changed() <-chan struct{}

	// Tell passes a message to [Host.Hear] on a node. It may be lost. Those that arrive do so
	// once and in the order in which they were sent, questions included.
	Tell(to persistence.NodeID, topic string, body []byte)
	// Ask returns what [Host.Answer] says on a node. It fails with [ErrMoved] if the question has
	// not left, and with [ErrUnanswered] once that node's lease has ended or it cannot be reached.
	Ask(ctx context.Context, to persistence.NodeID, topic string, body []byte) ([]byte, error)
}

// Host is a gateway as its [Cluster] has it.
type Host interface {
	// Handler serves the requests that other nodes forward.
	http.Handler

	ShardOf(persistence.Address) persistence.Shard

	// Adopt runs the actors of shards that the lease has taken, [persistence.OwnShard] first. After
	// an error it runs none of them.
	Adopt(ctx context.Context, shards []persistence.Shard) error
	// Load says what moving a shard would disturb. It does no I/O.
	Load(persistence.Shard) Load
	// Vacate drains shards as a stop does, and returns once nothing of them runs. It passes each to
	// emptied as soon as that is so. When ctx ends, what is in flight is aborted. Calls for
	// different shards may overlap.
	Vacate(ctx context.Context, shards []persistence.Shard, emptied func([]persistence.Shard))
	// Drop stops all actors where they stand, and returns once their effects have ended. It must
	// not overlap Adopt. A Vacate that is under way soon returns.
	Drop()

	// Hear takes a message. It does not block.
	Hear(from persistence.NodeID, topic string, body []byte)
	// Answer takes a question, on a goroutine of its own.
	Answer(ctx context.Context, topic string, body []byte) []byte
}

// Load is what a shard is doing.
type Load int

// The loads.
const (
	Quiet  Load = iota
	Busy        // a drain would have to wait
	Pinned      // it has something that cannot move, and that a drain would end
)
