package cluster

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/cluster/etcdtest"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/postgres"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
)

const patience = 45 * time.Second

// site is an etcd, a database and a CA.
type site struct {
	t        *testing.T
	etcd     *etcdtest.Server
	database string
	certs    Certificates
}

func newSite(t *testing.T) *site {
	t.Parallel()
	return &site{t: t, etcd: etcdtest.New(t), database: pgtest.URL(t), certs: certify(t)}
}

func certify(t *testing.T) Certificates {
	certs, err := Certify(t.TempDir(), "127.0.0.1")
	require.NoError(t, err)
	return certs
}

func loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }

type testNode struct {
	*node
	t    *testing.T
	host *fakeHost
	said *logtest.Hook

	// stop ends Run, and returns what it did.
	stop func() error
}

// node returns one that does not run yet.
func (s *site) node(name string, changes ...func(*config.Config)) *testNode {
	cfg := config.Config{StateDir: s.t.TempDir(), Store: config.Store{URL: s.database}, Cluster: config.Cluster{
		Etcd: []string{s.etcd.URL}, Name: "test", Node: name, Listen: loopback(etcdtest.FreePorts(s.t)),
		CA: s.certs.CA, Cert: s.certs.Cert, Key: s.certs.Key, Lease: 10 * time.Second,
	}}
	c := &cfg.Cluster
	c.Advertise, c.EtcdCA, c.EtcdCert, c.EtcdKey, cfg.Recovery.Drain = c.Listen, c.CA, c.Cert, c.Key, time.Minute
	for _, change := range changes {
		change(&cfg)
	}

	log := logrus.New()
	log.SetOutput(s.t.Output())
	log.SetFormatter(&logrus.TextFormatter{TimestampFormat: "05.000"})
	store, err := postgres.Open(s.t.Context(), cfg, log)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = store.Close() })

	made, err := New(cfg, store.(persistence.Shared), "v1", log.WithField("at", name))
	require.NoError(s.t, err)
	return &testNode{node: made.(*node), t: s.t, host: newFakeHost(), said: logtest.NewLocal(log)}
}

func (n *testNode) run() *testNode {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- n.Run(ctx, n.host) }()
	n.stop = sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	n.t.Cleanup(func() { require.NoError(n.t, n.stop()) })
	return n
}

// relayed puts a relay in front of each of a node's ports.
func (s *site) relayed(relays *[]*relay) func(*config.Config) {
	return func(cfg *config.Config) {
		listen, _ := parseAddress(cfg.Cluster.Listen)
		advertised := address{"127.0.0.1", etcdtest.FreePorts(s.t)}
		cfg.Cluster.Advertise = advertised.String()
		*relays = append(*relays, newRelay(s.t, advertised.String(), listen.String()), newRelay(s.t, advertised.next().String(), listen.next().String()))
	}
}

// relayURL points a URL at a new relay to where it led.
func (s *site) relayURL(text *string) *relay {
	u, err := url.Parse(*text)
	require.NoError(s.t, err)
	r := newRelay(s.t, loopback(0), u.Host)
	u.Host = r.Addr().String()
	*text = u.String()
	return r
}

func cut(relays []*relay, isCut bool) {
	for _, r := range relays {
		r.isCut.Store(isCut)
	}
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	require.Eventually(t, done, patience, 5*time.Millisecond, what)
}

// awaitLinked waits until each node can ask each other.
func awaitLinked(t *testing.T, nodes ...*testNode) {
	t.Helper()
	for _, from := range nodes {
		for _, to := range nodes {
			await(t, from.Name()+" reaches "+to.Name(), func() bool {
				_, err := from.Ask(t.Context(), to.Self(), "echo", nil)
				return err == nil
			})
		}
	}
}

// awaitPlaced waits until each shard runs on the one of these nodes where it is placed, and all of them know it.
func awaitPlaced(t *testing.T, nodes ...*testNode) {
	t.Helper()
	await(t, "shards are where they are placed", func() bool {
		var candidates []persistence.Node
		for _, n := range nodes {
			candidates = append(candidates, persistence.Node{ID: n.Self(), Member: persistence.Member{Name: n.Name()}})
		}
		placed := winners(candidates...)
		return !slices.Contains(placed[:], 0) && !slices.ContainsFunc(nodes, func(n *testNode) bool {
			return n.Ready() != nil || n.view.Load().holders != placed || !slices.Equal(n.host.shards(), shardsOf(placed, n.Self()))
		})
	})
}

func shardsOf(holders [persistence.Shards]persistence.NodeID, id persistence.NodeID) (shards []persistence.Shard) {
	for shard, holder := range holders {
		if holder == id {
			shards = append(shards, persistence.Shard(shard))
		}
	}
	return shards
}

// times counts the lines in its log with a message.
func (n *testNode) times(message string) (count int) {
	for _, entry := range n.said.AllEntries() {
		if entry.Message == message && entry.Data["subsystem"] == "cluster" {
			count++
		}
	}
	return count
}
