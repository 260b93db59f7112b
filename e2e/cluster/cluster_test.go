//go:build linux

package cluster

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors"
	membership "github.com/holdfast-gateway/holdfast/actors/cluster"
	"github.com/holdfast-gateway/holdfast/actors/cluster/etcdtest"
	"github.com/holdfast-gateway/holdfast/holdfasttest"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/postgres"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
)

const lookGap = 50 * time.Millisecond

// cluster is some nodes with a PostgreSQL and an etcd of their own.
type cluster struct {
	t           testing.TB
	database    *pgtest.Server
	databaseURL string
	etcd        *etcdtest.Server
	nodes       []*node
	polls       polls
	onlooker    *postgres.Store
}

type node struct {
	*holdfasttest.Process
	name         string
	certificates membership.Certificates

	credentials        *tls.Config // with which the proxies play its part
	toEtcd, toDatabase *link
	toPeers            map[*node]*link
}

// newCluster skips the test unless both servers are installed.
func newCluster(t testing.TB) *cluster {
	c := &cluster{t: t, etcd: etcdtest.New(t), database: pgtest.New(t)}
	c.databaseURL = c.database.NewDatabase(t)
	return c
}

// enrol prepares nodes that share a gateway's directory and fakes, with nothing between them.
func (c *cluster) enrol(gateway *holdfasttest.Process, count int) {
	for i := range count {
		name := fmt.Sprint("node-", i+1)
		process, err := gateway.NewPeer(name)
		require.NoError(c.t, err)
		certificates, err := membership.Certify(gateway.Path("certs"), name, "127.0.0.1")
		require.NoError(c.t, err)

		process.Env = append(process.Env,
			"HOLDFAST_STORE_URL="+c.databaseURL,
			"HOLDFAST_CLUSTER_ETCD="+c.etcd.URL,
			"HOLDFAST_CLUSTER_NODE="+name,
			fmt.Sprint("HOLDFAST_CLUSTER_LISTEN=127.0.0.1:", etcdtest.FreePorts(c.t)),
			"HOLDFAST_CLUSTER_CA="+certificates.CA,
			"HOLDFAST_CLUSTER_CERT="+certificates.Cert,
			"HOLDFAST_CLUSTER_KEY="+certificates.Key,
		)
		c.nodes = append(c.nodes, &node{Process: process, name: name, certificates: certificates, toPeers: map[*node]*link{}})
	}
}

// patient returns the context for one wait.
func (c *cluster) patient() context.Context {
	ctx, cancel := context.WithTimeout(c.t.Context(), *patience)
	c.t.Cleanup(cancel)
	return ctx
}

func (c *cluster) await(what string, done func(context.Context) bool) {
	c.t.Helper()
	for ctx := c.patient(); !done(ctx); time.Sleep(lookGap) {
		require.NoError(c.t, ctx.Err(), "waiting until %s", what)
	}
}

// start returns once a node is ready.
func (c *cluster) start(n *node) {
	c.t.Helper()
	require.NoError(c.t, n.Start(c.patient()), n.name)
}

func (c *cluster) stop(n *node) {
	c.t.Helper()
	require.NoError(c.t, n.Terminate())
	require.NoError(c.t, n.Wait(c.patient()), n.name)
}

// readiness returns the status of a node's /readyz, or zero if it does not answer.
func (n *node) readiness(ctx context.Context) int {
	code, _, _ := n.Request(ctx, http.MethodGet, "/readyz", nil, nil)
	return code
}

// awaitRoster returns the first roster that is as wanted.
func (c *cluster) awaitRoster(what string, wanted func(roster) bool) (r roster) {
	c.t.Helper()
	if c.onlooker == nil {
		log, _ := test.NewNullLogger()
		onlooker, err := postgres.OpenReadOnly(c.t.Context(), c.databaseURL, log)
		require.NoError(c.t, err)
		c.onlooker = onlooker
		c.t.Cleanup(func() { _ = onlooker.Close() })
	}
	c.await(what, func(ctx context.Context) bool {
		var err error
		r.Roster, err = c.onlooker.Roster(ctx)
		return err == nil && wanted(r)
	})
	return r
}

// settle returns once every node is ready and has a fair part of the shards.
func (c *cluster) settle() roster {
	c.t.Helper()
	return c.awaitRoster("all nodes are ready, and share all shards", func(r roster) bool {
		idle := func(n *node) bool {
			return r.shardsOf(n) < persistence.Shards/len(c.nodes)/2 || !n.Ready(c.patient())
		}
		return r.complete() && !slices.ContainsFunc(c.nodes, idle)
	})
}

// host returns the node that has a tenant's home: for the operator's, the bot, the chats' deliveries and the jobs.
func (c *cluster) host(tenant persistence.Tenant) *node {
	r := c.settle()
	return c.nodes[slices.IndexFunc(c.nodes, func(n *node) bool { return r.leaseOf(n).ID == r.Holders[actors.Home(tenant)] })]
}

// connect returns a connection of the test's own, which a restart of the database ends.
func (c *cluster) connect() *pgx.Conn {
	c.t.Helper()
	conn, err := pgx.Connect(c.t.Context(), c.databaseURL)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

type roster struct{ persistence.Roster }

// leaseOf returns zero for a node that has none.
func (r roster) leaseOf(n *node) persistence.Node {
	if i := slices.IndexFunc(r.Nodes, func(leased persistence.Node) bool { return leased.Name == n.name }); i >= 0 {
		return r.Nodes[i]
	}
	return persistence.Node{}
}

func (r roster) shardsOf(n *node) (count int) {
	lease := r.leaseOf(n).ID
	for _, holder := range r.Holders {
		if holder == lease && lease != 0 {
			count++
		}
	}
	return count
}

func (r roster) complete() bool { return !slices.Contains(r.Holders[:], 0) }
