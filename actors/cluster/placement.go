package cluster

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"

	protocluster "github.com/asynkron/protoactor-go/cluster"

	"github.com/holdfast-gateway/holdfast/persistence"
)

const shardKind = "shard"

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
		member := &protocluster.Member{Id: n.Name, Host: scramble(n.Name), Kinds: []string{shardKind}}
		members, byAddress[member.Address()] = append(members, member), n.ID
	}
	hash := protocluster.NewRendezvous()
	hash.UpdateMembers(members)
	for shard := range won {
		won[shard] = byAddress[hash.GetByClusterIdentity(protocluster.NewClusterIdentity(scramble(strconv.Itoa(shard)), shardKind))]
	}
	return won
}

// scramble makes up for the rendezvous hash's FNV, which shares out badly among names that differ only at the end.
func scramble(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:12])
}
