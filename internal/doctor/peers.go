package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// askingsMax is how often a question goes round before a node counts as silent.
const askingsMax = 3

// Peers is how a node's doctor asks those of the other nodes.
type Peers struct {
	runtime *actors.Runtime
	version string
	config  func() *config.Config
	call    *actors.Call[[]token, testimony]
}

// testimony is what a node says of itself, and of each token that it was asked about.
type testimony struct {
	Node      string     `json:"node"`
	Version   string     `json:"version"`
	Digest    string     `json:"digest"`
	Sightings []sighting `json:"sightings"`
}

// NewPeers has a node answer the others' doctors. It returns nil for a gateway that is alone.
func NewPeers(runtime *actors.Runtime, version string, current func() *config.Config) *Peers {
	if runtime.Cluster == nil {
		return nil
	}
	p := &Peers{runtime: runtime, version: version, config: current}
	p.call = actors.NewCall(runtime, "examine", func(_ context.Context, tokens []token) (testimony, error) { return p.testify(tokens), nil })
	return p
}

func (p *Peers) testify(tokens []token) testimony {
	cfg := p.config()
	said, places := testimony{Node: cfg.Cluster.Node, Version: p.version, Digest: cfg.Digest}, sharedPlaces(cfg)
	for _, t := range tokens {
		said.Sightings = append(said.Sightings, t.lookFor(places[t.Place]))
	}
	return said
}

// ask returns what the other nodes say, by their leases.
func (p *Peers) ask(ctx context.Context, tokens []token) map[persistence.NodeID]testimony {
	all := map[persistence.NodeID]testimony{}
	silent := func(node persistence.NodeID) bool { return all[node].Node == "" }
	for asked := 0; asked < askingsMax && slices.ContainsFunc(p.runtime.Cluster.Others(), silent); asked++ {
		maps.Copy(all, p.call.AtOthers(ctx, tokens))
	}
	return all
}

func (p *Peers) checkNodes(ctx context.Context) []Finding {
	if err := p.runtime.Cluster.Ready(); err != nil {
		return []Finding{{Level: Failure, Message: err.Error(), Cure: "mend what the checks store and etcd find; the node then joins by itself"}}
	}
	roster, err := p.runtime.Store.(persistence.Shared).Roster(ctx)
	if err != nil {
		return []Finding{FromError(Failure, err, "check that PostgreSQL runs")}
	}
	// One that has only just joined is not yet among those that are asked.
	others := p.runtime.Cluster.Others()
	nodes := slices.DeleteFunc(roster.Nodes, func(n persistence.Node) bool { return !slices.Contains(others, n.ID) })
	return judgeNodes(p.testify(nil), nodes, p.ask(ctx, nil))
}

func judgeNodes(own testimony, others []persistence.Node, said map[persistence.NodeID]testimony) (found []Finding) {
	for _, node := range others {
		theirs, answered := said[node.ID]
		if !answered {
			found = append(found, Finding{
				Level: Failure, Message: fmt.Sprintf("the node %s has a lease, and does not answer at %s", node.Name, node.Address),
				Cure: "open that port and the next between all nodes, and check its cluster.advertise; if it has just died, run this again",
			})
			continue
		}
		if theirs.Version != own.Version {
			found = append(found, Finding{
				Level: Warning, Message: fmt.Sprintf("the node %s runs version %s, and this one %s", node.Name, theirs.Version, own.Version),
				Cure: "finish the rolling restart, so that all run one build",
			})
		}
		if theirs.Digest != own.Digest {
			found = append(found, Finding{
				Level: Warning, Message: fmt.Sprintf("the node %s has config version %s, and this one %s", node.Name, cmp.Or(theirs.Digest, "none"), cmp.Or(own.Digest, "none")),
				Cure: "give all nodes one file, with variables for what differs; `holdfast status` on that node says if it has refused the file",
			})
		}
	}
	if found == nil {
		return ok("%d node(s) answer, with one version and one config", len(others)+1)
	}
	return listed(found, "`holdfast cluster status` lists the nodes")
}
