package cluster

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"

	protocluster "github.com/asynkron/protoactor-go/cluster"

	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	shardKind = "shard"
	// lots is how many members stand for each node. The hash is FNV, whose scores for one key are too
	// closely related to share out evenly among a few.
	lots = 8
)

// placement says where shards should be. All nodes that see the same candidates come to the same one.
type placement struct {
	candidates []persistence.Node

	first [persistence.Shards]persistence.NodeID
	// ahead counts, for each shard, the candidates whose turn comes before this node's.
	ahead [persistence.Shards]int
}

// place goes by the nodes' names alone, so one that comes back gets the shards that it had.
func place(candidates []persistence.Node, self persistence.NodeID) *placement {
	p := &placement{candidates: candidates, first: winners(candidates...)}
	own := slices.IndexFunc(candidates, func(c persistence.Node) bool { return c.ID == self })
	for i, other := range candidates {
		if own < 0 || i == own {
			continue
		}
		for shard, winner := range winners(candidates[own], other) {
			if winner != self {
				p.ahead[shard]++
			}
		}
	}
	return p
}

func winners(nodes ...persistence.Node) (won [persistence.Shards]persistence.NodeID) {
	var members protocluster.Members
	byAddress := map[string]persistence.NodeID{}
	for _, n := range nodes {
		for lot := range lots {
			name := scramble(n.Name + "/" + strconv.Itoa(lot))
			member := &protocluster.Member{Id: name, Host: name, Kinds: []string{shardKind}}
			members, byAddress[member.Address()] = append(members, member), n.ID
		}
	}
	hash := protocluster.NewRendezvous()
	hash.UpdateMembers(members)
	for shard := range won {
		won[shard] = byAddress[hash.GetByClusterIdentity(protocluster.NewClusterIdentity(scramble(strconv.Itoa(shard)), shardKind))]
	}
	return won
}

// scramble keeps names that differ only at the end from scoring alike.
func scramble(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:8])
}
