package bench

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/holdfast-gateway/holdfast/actors/cluster"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/holdfasttest"
	"github.com/holdfast-gateway/holdfast/internal/ports"
)

const nodeCount = 3

// node is one gateway of a rig's cluster.
type node struct {
	*holdfasttest.Process
	name string
}

func scratchName() string { return "holdfast_bench_" + strings.ToLower(rand.Text()) }

// useDatabase has the rig's gateways keep their state in a new database, which goes with the rig.
func (r *rig) useDatabase(ctx context.Context) error {
	server := r.bench.Postgres
	if server == nil {
		return cannot("it needs a PostgreSQL server; name one with --postgres")
	}
	name := scratchName()
	if err := execute(ctx, server, "CREATE DATABASE "+name); err != nil {
		return fmt.Errorf("create a database on the server in --postgres, whose user needs CREATEDB: %w", err)
	}
	r.undo = append(r.undo, func() error {
		return execute(context.WithoutCancel(ctx), server, "DROP DATABASE "+name+" WITH (FORCE)")
	})

	own := *server
	settings := own.Query()
	settings.Del("dbname") // Either would win over the path.
	settings.Del("database")
	own.Path, own.RawQuery = "/"+name, settings.Encode()
	r.set("store.url", own.String())
	return nil
}

func execute(ctx context.Context, server *url.URL, sql string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := pgconn.Connect(ctx, server.String())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return conn.Exec(ctx, sql).Close()
}

// startNodes runs a cluster in place of the rig's one gateway, and returns once its nodes share the work.
func (r *rig) startNodes(ctx context.Context) error {
	if r.bench.Etcd == "" {
		return cannot("it needs PostgreSQL and etcd; name them with --postgres and --etcd")
	}
	if err := r.useDatabase(ctx); err != nil {
		return err
	}
	r.set("cluster.etcd", r.bench.Etcd)
	r.set("cluster.name", scratchName())
	for i := range nodeCount {
		if err := r.startNode(ctx, fmt.Sprint("node-", i+1)); err != nil {
			return err
		}
	}

	r.api = client.New(config.Client{URL: r.nodes[0].URL, Token: r.token})
	return until(ctx, "the nodes to share the shards", func() (bool, error) {
		status, err := r.api.Cluster(ctx)
		behind := func(n api.Node) bool { return n.State != api.NodeReady || n.Shards < status.Shards/nodeCount*3/4 }
		return len(status.Nodes) == nodeCount && status.Unheld == 0 && !slices.ContainsFunc(status.Nodes, behind), err
	})
}

func (r *rig) startNode(ctx context.Context, name string) error {
	process, err := r.NewPeer(name)
	if err != nil {
		return err
	}
	certificates, err := cluster.Certify(r.Path("certs"), name, "127.0.0.1")
	if err != nil {
		return err
	}
	port, err := ports.Pair()
	if err != nil {
		return err
	}
	process.Env = append(process.Env,
		variable("cluster.node", name), variable("cluster.listen", fmt.Sprint("127.0.0.1:", port)),
		variable("cluster.ca", certificates.CA), variable("cluster.cert", certificates.Cert), variable("cluster.key", certificates.Key),
	)
	r.nodes = append(r.nodes, node{process, name})
	return process.Start(ctx)
}

// gateways returns the processes that run.
func (r *rig) gateways() (running []*holdfasttest.Process) {
	if r.up {
		running = append(running, r.Process)
	}
	for _, n := range r.nodes {
		running = append(running, n.Process)
	}
	return running
}

// entrance returns where the next request goes: in a cluster to each node in turn, as from a balancer.
func (r *rig) entrance() string {
	if len(r.nodes) == 0 {
		return r.URL
	}
	return r.nodes[r.requests.Add(1)%int64(len(r.nodes))].URL
}
