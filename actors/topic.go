package actors

import (
	"encoding/json"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Topic carries one type of message to other nodes, as [Peers.Tell] does. Outside a cluster it carries nothing.
type Topic[T any] struct {
	runtime *Runtime
	name    string
}

// NewTopic has hear take the messages that other nodes send under a name. It must not block.
// All topics are made before the cluster runs.
func NewTopic[T any](runtime *Runtime, name string, hear func(from persistence.NodeID, message T)) *Topic[T] {
	if runtime.node != nil {
		runtime.node.topics[name] = func(from persistence.NodeID, body []byte) {
			// One that cannot be read is from another release, and counts as lost.
			if message := new(T); json.Unmarshal(body, message) == nil {
				hear(from, *message)
			}
		}
	}
	return &Topic[T]{runtime: runtime, name: name}
}

// Tell sends a message to one node, unless that is nobody or this one.
func (t *Topic[T]) Tell(to persistence.NodeID, message T) {
	if peers := t.runtime.Cluster; peers != nil && to != 0 && to != peers.Self() {
		peers.Tell(to, t.name, Encode(message))
	}
}

// TellHolder sends a message to the node that holds a shard.
func (t *Topic[T]) TellHolder(shard persistence.Shard, message T) {
	if peers := t.runtime.Cluster; peers != nil {
		t.Tell(peers.Holder(shard), message)
	}
}

// TellOthers sends a message to every other node.
func (t *Topic[T]) TellOthers(message T) {
	if peers := t.runtime.Cluster; peers != nil {
		body := Encode(message)
		for _, other := range peers.Others() {
			peers.Tell(other, t.name, body)
		}
	}
}

// Hear implements [Host].
func (r *Runtime) Hear(from persistence.NodeID, topic string, body []byte) {
	if hear := r.node.topics[topic]; hear != nil {
		hear(from, body)
	}
}
