package clustertest

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/cluster"
	"github.com/holdfast-gateway/holdfast/actors/cluster/etcdtest"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/holdfasttest"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
)

const (
	operatorToken = "bearer-of-operator-5b1c9e7d20a84f36"
	patience      = time.Minute
	// owners is the first of the people on Telegram who own the operator's bot.
	owners, ownerCount = 1000, 60
)

// world is three nodes, and all that is around them.
type world struct {
	*testing.T
	*stage
	nodes []*node
}

// stage is what a world's subtests share.
type stage struct {
	*script
	model *holdfasttest.Model
	chats *holdfasttest.Telegram
	fakes *httptest.Server
	cfg   config.Config
}

func newWorld(t *testing.T, adjust ...func(*config.Config)) *world {
	t.Parallel()
	database, etcd := pgtest.URL(t), etcdtest.New(t)
	w := &world{T: t, stage: &stage{script: &script{}, chats: holdfasttest.NewTelegram()}}
	w.model = holdfasttest.NewModel(w.play)
	mux := http.NewServeMux()
	mux.Handle("/v1/", w.model)
	mux.Handle("/telegram/", http.StripPrefix("/telegram", w.chats))
	mux.HandleFunc("/replies", func(http.ResponseWriter, *http.Request) {})
	w.fakes = httptest.NewServer(mux)
	t.Cleanup(w.fakes.Close)

	w.configure(database, etcd.URL)
	for _, change := range adjust {
		change(&w.cfg)
	}
	for _, name := range []string{"a", "b", "c"} {
		w.nodes = append(w.nodes, w.startNode(name))
	}
	t.Cleanup(w.stopAll)
	w.awaitBalance()
	return w
}

func (w *world) configure(database, etcd string) {
	dir := w.TempDir()
	certs, err := cluster.Certify(filepath.Join(dir, "certs"), "127.0.0.1")
	require.NoError(w, err)
	own, err := config.ParseTenant([]byte(w.settings("default", "")))
	require.NoError(w, err)

	bot := config.Channel{Type: "telegram", Token: holdfasttest.TelegramToken, APIURL: w.fakes.URL + "/telegram", Pace: new(false)}
	for i := range ownerCount {
		bot.Owners = append(bot.Owners, fmt.Sprint(owners+i))
	}
	own.Channels["tg"] = bot
	own.Agents["main"] = config.Agent{Model: "own/small", Access: config.AccessFull}
	w.cfg = config.Config{
		StateDir: filepath.Join(dir, "state"), Auth: config.Auth{Token: operatorToken}, ToolEnv: []string{"PATH=/usr/bin:/bin"},
		Providers: own.Providers, Agents: own.Agents, Channels: own.Channels, Recovery: config.Recovery{Drain: patience},
		Store: config.Store{URL: database},
		// No lease runs out here by itself, however busy the machine is.
		Cluster: config.Cluster{Etcd: []string{etcd}, CA: certs.CA, Cert: certs.Cert, Key: certs.Key, Lease: time.Minute},
	}
}

// settings returns a tenant's, with some quotas.
func (w *world) settings(tenant, quotas string) string {
	return fmt.Sprintf(`
providers:
  own: {base_url: "%[1]s/v1", api_key: key-of-the-model}
agents:
  main: {model: own/small}
  careful: {model: own/small, ask: [write]}
channels:
  app: {type: webhook, token: %[2]q, api_url: "%[1]s/replies", owners: [ann]}
grants: {hosts: [%[3]q]}
quotas: {%[4]s}
`, w.fakes.URL, hookSecret(tenant), w.fakes.Listener.Addr(), quotas)
}

func hookSecret(tenant string) string {
	sum := sha256.Sum256([]byte(tenant))
	return "whsec_" + base64.StdEncoding.EncodeToString(sum[:])
}

// run runs a scenario beside the world's others.
func (w *world) run(name string, scenario func(*world)) {
	w.Run(name, func(t *testing.T) {
		t.Parallel()
		scenario(&world{T: t, stage: w.stage, nodes: w.nodes})
	})
}

func (w *world) stopAll() {
	for _, n := range w.nodes {
		close(n.hurry)
		n.stop()
	}
	for _, n := range w.nodes {
		require.NoError(w, await(w, n.stopped))
		if w.Failed() {
			w.Logf("the log of %s:\n%s", n.name, n.log.String())
		}
	}
}

// awaitBalance returns once each node that runs has its share of the shards, and they have stopped moving.
func (w *world) awaitBalance() {
	var last [persistence.Shards]persistence.NodeID
	var since time.Time
	w.eventually("the shards are spread", func() bool {
		roster, held := w.roster(), map[persistence.NodeID]int{}
		for _, holder := range roster.Holders {
			held[holder]++
		}
		if roster.Holders != last {
			last, since = roster.Holders, time.Now()
		}
		return held[0] == 0 && time.Since(since) > 500*time.Millisecond && !slices.ContainsFunc(w.running(), func(n *node) bool {
			return n.peers.Ready() != nil || held[n.peers.Self()] < persistence.Shards/5
		})
	})
}

func (w *world) running() []*node {
	return slices.DeleteFunc(slices.Clone(w.nodes), func(n *node) bool { return n.stopping.Load() })
}

func (w *world) roster() persistence.Roster {
	roster, err := w.running()[0].store.Roster(w.Context())
	require.NoError(w, err)
	return roster
}

// holder returns the node that has a tenant's home, or one of the operator's sessions.
func (w *world) holder(name string) (found *node) {
	w.eventually(name+" has a node", func() bool {
		id := w.roster().Holders[actors.ShardNamed(name)]
		if i := slices.IndexFunc(w.nodes, func(n *node) bool { return id != 0 && n.peers.Self() == id }); i >= 0 {
			found = w.nodes[i]
		}
		return found != nil
	})
	return found
}

// besides returns the nodes that run, less one.
func (w *world) besides(one *node) []*node {
	return slices.DeleteFunc(w.running(), func(n *node) bool { return n == one })
}

// numberOn returns a number that, put in a pattern, makes a name that falls on a node.
func (w *world) numberOn(n *node, pattern string, from int) int {
	roster := w.roster()
	for number := from; number < from+1000; number++ {
		if roster.Holders[actors.ShardNamed(fmt.Sprintf(pattern, number))] == n.peers.Self() {
			return number
		}
	}
	w.Fatalf("%s holds no shards", n.name)
	return 0
}

// nameOn returns a name that starts with a stem, and falls on a node.
func (w *world) nameOn(n *node, stem string) string {
	return fmt.Sprint(stem, w.numberOn(n, stem+"%d", 0))
}

func (w *world) sessionOn(n *node, stem string) session.Name {
	return session.Name(w.nameOn(n, "main:api:"+stem))
}

func (w *world) eventually(what string, done func() bool) {
	w.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for poll := time.Tick(20 * time.Millisecond); !done(); <-poll {
		require.NoError(w, ctx.Err(), "waiting until %s", what)
	}
}

func await[T any](w *world, signal <-chan T) (value T) {
	w.Helper()
	select {
	case value = <-signal:
	case <-time.After(patience):
		w.Fatal("the signal did not come")
	}
	return value
}
