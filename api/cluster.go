package api

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Cluster is the nodes that share a gateway's state, as the database has them.
type Cluster struct {
	Clustered bool   `json:"clustered" doc:"False for a gateway that runs alone, which has none of the rest."`
	Name      string `json:"name,omitempty"`
	Asked     string `json:"asked,omitempty" doc:"The node that answers."`
	Problem   string `json:"problem,omitempty" doc:"Why that one takes no work."`
	Nodes     []Node `json:"nodes" doc:"Those that have a lease, oldest first."`
	Shards    int    `json:"shards,omitempty"`
	Unheld    int    `json:"unheld" doc:"Shards that no node holds. Their work waits."`
	Home      string `json:"home,omitempty" doc:"The node that has the operator's channels and jobs."`
}

// NodeState is how a node stands.
type NodeState string

// The states of a node.
const (
	NodeReady       NodeState = "ready"
	NodeLeaving     NodeState = "leaving"
	NodeUnready     NodeState = "unready"
	NodeUnreachable NodeState = "unreachable"
)

// Node is one gateway of a cluster.
type Node struct {
	Name    string             `json:"name"`
	Address string             `json:"address" doc:"Where its peers reach it."`
	Version string             `json:"version"`
	Lease   persistence.NodeID `json:"lease" doc:"A node that joins again gets a higher one."`
	Since   time.Time          `json:"since"`
	State   NodeState          `json:"state" enum:"ready,leaving,unready,unreachable"`
	Shards  int                `json:"shards"`
	NodeReport
}

// NodeReport is what only a node itself can say.
type NodeReport struct {
	Config       string `json:"config_digest,omitempty"`
	TurnsRunning int    `json:"turns_running"`
	TurnsWaiting int    `json:"turns_waiting"`
	Problem      string `json:"problem,omitempty" doc:"Why it takes no work."`
}

// peering is what a node's API asks of the others'.
type peering struct {
	knock     *actors.Call[struct{}, struct{}]
	redeeming *actors.Call[codeHash, string]
	reports   *actors.Call[struct{}, NodeReport]
	forwarded prometheus.Counter
}

func (s *server) peer() {
	s.knock = actors.NewCall(s.Runtime, "knock", func(context.Context, struct{}) (struct{}, error) { return struct{}{}, s.Runtime.Cluster.Ready() })
	s.redeeming = actors.NewCall(s.Runtime, "redeem link", s.links.take)
	s.reports = actors.NewCall(s.Runtime, "node report", func(context.Context, struct{}) (NodeReport, error) { return s.nodeReport(), nil })
	if s.Runtime.Cluster != nil {
		s.addClusterMetrics()
	}
}

func (s *server) nodeReport() NodeReport {
	report := NodeReport{Config: s.operator().Config.Digest}
	report.TurnsRunning, report.TurnsWaiting = s.Sessions.Load()
	if readiness := s.ownReadiness(); readiness.Status == unavailable {
		report.Problem = readiness.Problems[0]
	}
	return report
}

func (r routes) clusterRoutes() {
	route(r, operators(), onNode, http.MethodGet, "/cluster", "get-cluster", "List the nodes of the cluster", r.getCluster)
}

func (r routes) getCluster(ctx context.Context, _ caller, _ *struct{}) (*body[Cluster], error) {
	peers := r.Runtime.Cluster
	if peers == nil {
		return &body[Cluster]{Cluster{Nodes: []Node{}}}, nil
	}
	roster, err := r.roster(ctx)
	if err != nil {
		return nil, err
	}
	reports := r.reports.AtOthers(ctx, struct{}{})
	reports[peers.Self()] = r.nodeReport()

	cluster := describeCluster(&roster, reports)
	cluster.Name, cluster.Asked = r.operator().Config.Cluster.Name, peers.Name()
	if err := r.Runtime.Ready(); err != nil {
		cluster.Problem = err.Error()
	}
	return &body[Cluster]{cluster}, nil
}

func (s *server) nodeName() string {
	if s.Runtime.Cluster == nil {
		return ""
	}
	return s.Runtime.Cluster.Name()
}

func (s *server) roster(ctx context.Context) (persistence.Roster, error) {
	return s.Runtime.Store.(persistence.Shared).Roster(ctx)
}

func describeCluster(roster *persistence.Roster, reports map[persistence.NodeID]NodeReport) Cluster {
	held := map[persistence.NodeID]int{}
	for _, holder := range roster.Holders {
		held[holder]++
	}
	cluster := Cluster{Clustered: true, Nodes: []Node{}, Shards: persistence.Shards, Unheld: held[0]}
	for _, n := range roster.Nodes {
		report, answered := reports[n.ID]
		node := Node{Name: n.Name, Address: n.Address, Version: n.Version, Lease: n.ID, Since: n.Joined, State: NodeReady, Shards: held[n.ID], NodeReport: report}
		switch {
		case !answered:
			node.State = NodeUnreachable
		case n.Leaving:
			node.State = NodeLeaving
		case report.Problem != "":
			node.State = NodeUnready
		}
		cluster.Nodes = append(cluster.Nodes, node)
	}
	home := roster.Holders[actors.Home(persistence.DefaultTenant)]
	if i := slices.IndexFunc(roster.Nodes, func(n persistence.Node) bool { return n.ID == home }); i >= 0 {
		cluster.Home = roster.Nodes[i].Name
	}
	return cluster
}
