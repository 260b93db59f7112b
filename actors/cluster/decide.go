package cluster

import (
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	// turnGap is how long a free shard is left to each node that is ahead in line for it.
	turnGap = 2 * time.Second
	// busyPatience is how long a shard that is placed elsewhere is given to go quiet by itself.
	busyPatience = time.Minute
)

// tenure is what a node is doing with a shard.
type tenure int

const (
	absent tenure = iota
	running
	vacating // until it has been given
)

// standing is all that decides a shard's next move.
type standing struct {
	self, holder, placed persistence.NodeID
	waited               time.Duration // since holder or placed changed

	tenure tenure
	load   actors.Load

	taking  bool // this node takes shards
	ahead   int  // how many are before it in line
	welcome bool // the node that the shard is placed on can be given it
}

type move int

const (
	stay     move = iota
	take          // and adopt
	handOver      // vacate it with patience, and give it
	giveBack      // the lease has it though it does not run, after a Take or Give whose outcome was unknown
	abandon       // it runs though the lease does not have it, after a Give that took effect late
)

func decide(s standing) move {
	switch {
	case s.tenure == vacating:
		return stay
	case s.tenure == running && s.holder != s.self:
		return abandon
	case s.tenure == running:
		if s.placed != s.self && s.welcome && (s.load == actors.Quiet || s.load == actors.Busy && s.waited >= busyPatience) {
			return handOver
		}
	case s.holder == s.self:
		return giveBack
	case s.holder == 0 && s.taking && s.waited >= time.Duration(s.ahead)*turnGap:
		return take
	}
	return stay
}
