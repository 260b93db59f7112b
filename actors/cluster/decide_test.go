package cluster

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

func TestAShardsNextMove(t *testing.T) {
	const me, other = 1, 2
	for _, c := range []struct {
		name string
		at   standing
		want move
	}{
		{"free and placed here", standing{placed: me, taking: true}, take},
		{"free, but this node takes none", standing{placed: me, waited: time.Hour}, stay},
		{"free and placed elsewhere", standing{placed: other, taking: true, ahead: 1, waited: turnGap - 1}, stay},
		{"left free by the first in line", standing{placed: other, taking: true, ahead: 1, waited: turnGap}, take},
		{"left free, with another still ahead", standing{placed: other, taking: true, ahead: 2, waited: turnGap}, stay},
		{"placed here but held elsewhere", standing{holder: other, placed: me, taking: true, waited: time.Hour}, stay},
		{"running where it is placed", standing{holder: me, placed: me, tenure: running, welcome: true}, stay},
		{"quiet and placed elsewhere", standing{holder: me, placed: other, tenure: running, welcome: true}, handOver},
		{"placed on a node that is not steady", standing{holder: me, placed: other, tenure: running, waited: time.Hour}, stay},
		{"busy for a while", standing{holder: me, placed: other, tenure: running, welcome: true, load: actors.Busy, waited: busyPatience - 1}, stay},
		{"busy for too long", standing{holder: me, placed: other, tenure: running, welcome: true, load: actors.Busy, waited: busyPatience}, handOver},
		{"pinned", standing{holder: me, placed: other, tenure: running, welcome: true, load: actors.Pinned, waited: time.Hour}, stay},
		{"on its way out", standing{holder: me, placed: other, tenure: vacating, welcome: true}, stay},
		{"free before its Give has returned", standing{placed: me, tenure: vacating, taking: true}, stay},
		{"held but not running", standing{holder: me, placed: me, taking: true}, giveBack},
		{"running but not held", standing{placed: me, tenure: running, load: actors.Pinned}, abandon},
	} {
		c.at.self = me
		require.Equal(t, c.want, decide(c.at), c.name)
	}
}

// named returns nodes whose ids count from one.
func named(names ...string) (nodes []persistence.Node) {
	for i, name := range names {
		nodes = append(nodes, persistence.Node{ID: persistence.NodeID(i + 1), Member: persistence.Member{Name: name}})
	}
	return nodes
}

func TestThreeNodesGetAboutAThirdEach(t *testing.T) {
	for _, pattern := range []string{"%d", "n%d", "node-%d", "holdfast-%d", "gw%d.example.org", "ip-10-0-0-%d", "节点%d"} {
		for first := range 5 {
			nodes := named(fmt.Sprintf(pattern, first), fmt.Sprintf(pattern, first+1), fmt.Sprintf(pattern, first+2))
			placed := winners(nodes...)
			for _, n := range nodes {
				require.InEpsilon(t, persistence.Shards/3.0, len(shardsOf(placed, n.ID)), 0.15, n.Name)
			}
		}
	}
}

func TestOnlyAMissingNodesShardsMoveAndEachToTheNextInLine(t *testing.T) {
	nodes := named("a", "b", "c", "d")
	for _, n := range nodes[1:] {
		before, after := place(nodes, n.ID), place(nodes[1:], n.ID)
		for shard, first := range before.first {
			require.Equal(t, first == n.ID, before.ahead[shard] == 0)
			if first == nodes[0].ID {
				require.Equal(t, before.ahead[shard] == 1, after.first[shard] == n.ID)
			} else {
				require.Equal(t, first, after.first[shard])
			}
		}
	}
}
