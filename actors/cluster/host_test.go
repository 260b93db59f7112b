package cluster

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// fakeHost notes what it is told to run. Its shards are quiet unless a test says otherwise.
type fakeHost struct {
	http.ServeMux
	broken atomic.Bool // Adopt fails

	// A question on the topic "wait" is counted, and not answered until its context ends.
	waiting atomic.Int64

	mu      sync.Mutex
	running map[persistence.Shard]bool
	loads   map[persistence.Shard]actors.Load
	heard   []string
	drops   int
}

func newFakeHost() *fakeHost {
	return &fakeHost{running: map[persistence.Shard]bool{}, loads: map[persistence.Shard]actors.Load{}}
}

func (*fakeHost) ShardOf(address persistence.Address) persistence.Shard {
	return actors.ShardNamed(address.Name)
}

func (h *fakeHost) Adopt(_ context.Context, shards []persistence.Shard) error {
	if h.broken.Load() && shards[0] != persistence.OwnShard {
		return errors.New("broken")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, shard := range shards {
		h.running[shard] = true
	}
	return nil
}

func (h *fakeHost) Load(shard persistence.Shard) actors.Load {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.loads[shard]
}

func (h *fakeHost) setLoad(shard persistence.Shard, load actors.Load) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.loads[shard] = load
}

// Vacate empties the quiet shards at once, and the others when ctx ends.
func (h *fakeHost) Vacate(ctx context.Context, shards []persistence.Shard, emptied func([]persistence.Shard)) {
	byQuiet := map[bool][]persistence.Shard{}
	for _, shard := range shards {
		quiet := h.Load(shard) == actors.Quiet
		byQuiet[quiet] = append(byQuiet[quiet], shard)
	}
	emptied(h.stop(byQuiet[true]))
	if len(byQuiet[false]) > 0 {
		<-ctx.Done()
		emptied(h.stop(byQuiet[false]))
	}
}

func (h *fakeHost) stop(shards []persistence.Shard) []persistence.Shard {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, shard := range shards {
		delete(h.running, shard)
	}
	return shards
}

func (h *fakeHost) Drop() {
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.running)
	h.drops++
}

func (h *fakeHost) dropped() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.drops
}

// shards returns those that run, in order and without the node's own.
func (h *fakeHost) shards() (shards []persistence.Shard) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for shard := range persistence.Shard(persistence.Shards) {
		if h.running[shard] {
			shards = append(shards, shard)
		}
	}
	return shards
}

// Hear notes the topic alone.
func (h *fakeHost) Hear(_ persistence.NodeID, topic string, _ []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.heard = append(h.heard, topic)
}

func (h *fakeHost) topics() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.heard)
}

func (h *fakeHost) Answer(ctx context.Context, topic string, body []byte) []byte {
	switch topic {
	case "wait":
		h.waiting.Add(1)
		defer h.waiting.Add(-1)
		<-ctx.Done()
	case "oversize":
		return make([]byte, bodyMax+1)
	}
	return body
}
