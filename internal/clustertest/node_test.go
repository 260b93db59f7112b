package clustertest

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/cluster"
	"github.com/holdfast-gateway/holdfast/actors/cluster/etcdtest"
	"github.com/holdfast-gateway/holdfast/agent/models/openai"
	"github.com/holdfast-gateway/holdfast/channels/telegram"
	"github.com/holdfast-gateway/holdfast/channels/webhook"
	"github.com/holdfast-gateway/holdfast/codemode/engine"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/simulated"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/postgres"
)

// node is one gateway, with the means to make things go wrong for it.
type node struct {
	*holdfast.Gateway
	name, url string
	cfg       config.Config
	log       lockedBuffer
	store     *store
	peers     *peers

	stop     func()
	stopping atomic.Bool
	hurry    chan struct{}
	stopped  chan error // closed after its one value
}

func (w *world) startNode(name string) *node {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(w, err)
	n := &node{name: name, url: "http://" + listener.Addr().String(), hurry: make(chan struct{}), stopped: make(chan error, 1)}
	log := logrus.New()
	log.SetOutput(&n.log)

	n.cfg = w.cfg
	n.cfg.Cluster.Node, n.cfg.Cluster.Listen = name, fmt.Sprint("127.0.0.1:", etcdtest.FreePorts(w))
	n.Gateway, err = holdfast.New(n.cfg,
		holdfast.WithListener(listener), holdfast.WithLogger(log), holdfast.WithHurry(n.hurry), holdfast.WithoutSandbox(),
		holdfast.WithProvider("openai-chat", openai.New), holdfast.WithChannel("telegram", telegram.New), holdfast.WithChannel("webhook", webhook.New),
		holdfast.WithDatabase(n.openStore), holdfast.WithCluster(n.makeCluster), holdfast.WithSimulated(simulated.Parts{Engine: engine.InProcess()}))
	require.NoError(w, err)

	ctx, cancel := context.WithCancel(context.Background())
	n.stop = func() {
		n.stopping.Store(true)
		cancel()
	}
	go func() {
		defer close(n.stopped)
		n.stopped <- n.Run(ctx)
	}()
	return n
}

func (n *node) openStore(ctx context.Context, cfg config.Config, log logrus.FieldLogger) (persistence.Store, error) {
	opened, err := postgres.Open(ctx, cfg, log)
	if err != nil {
		return nil, err
	}
	n.store = &store{Shared: opened.(persistence.Shared)}
	return n.store, nil
}

func (n *node) makeCluster(cfg config.Config, shared persistence.Shared, version string, log logrus.FieldLogger) (actors.Cluster, error) {
	made, err := cluster.New(cfg, shared, version, log)
	n.peers = &peers{Cluster: made}
	return n.peers, err
}

// store can have its lease ended, and its erasures, joins and commits meddled with.
type store struct {
	persistence.Shared
	lease atomic.Pointer[persistence.Lease]
	// erasing, if set, is called in place of the next erasure.
	erasing atomic.Pointer[func()]
	// barred refuses a new lease.
	barred atomic.Bool
	// landed, if set, hears of each commit that is on disk, and says what its actor is told.
	landed atomic.Pointer[func(*persistence.Commit) error]
}

func (s *store) Commit(c *persistence.Commit, done func(error)) {
	s.Shared.Commit(c, func(err error) {
		if landed := s.landed.Load(); landed != nil && err == nil {
			err = (*landed)(c)
		}
		done(err)
	})
}

func (s *store) Join(ctx context.Context, self persistence.Member, term time.Duration, shardOf func(persistence.Address) persistence.Shard) (persistence.Lease, error) {
	if s.barred.Load() {
		return nil, persistence.ErrUnavailable
	}
	lease, err := s.Shared.Join(ctx, self, term, shardOf)
	if err == nil {
		s.lease.Store(&lease)
	}
	return lease, err
}

func (s *store) Erase(ctx context.Context, tenant persistence.Tenant) error {
	if instead := s.erasing.Swap(nil); instead != nil {
		(*instead)()
		return nil
	}
	return s.Shared.Erase(ctx, tenant)
}

// depose takes a node's lease from it, as a long pause does, and returns once it has joined again.
func (w *world) depose(n *node) {
	before := n.peers.Self()
	require.NoError(w, (*n.store.lease.Load()).End(w.Context()))
	w.eventually(n.name+" has joined again", func() bool { return n.peers.Self() > before && n.peers.Ready() == nil })
}

// peers can keep news of a tenant from the others, be mistaken about a shard, and find its lease lapsed.
type peers struct {
	actors.Cluster
	silentOn atomic.Pointer[string]
	lapsed   atomic.Bool

	mu       sync.Mutex
	mistaken map[persistence.Shard]mistake
}

type mistake struct {
	holder persistence.NodeID
	until  time.Time
}

func (p *peers) Self() persistence.NodeID {
	if p.lapsed.Load() {
		return 0
	}
	return p.Cluster.Self()
}

func (p *peers) Ask(ctx context.Context, to persistence.NodeID, topic string, body []byte) ([]byte, error) {
	if name := p.silentOn.Load(); name != nil && topic == "tenant changed" && bytes.Contains(body, []byte(*name)) {
		return nil, actors.ErrUnanswered
	}
	return p.Cluster.Ask(ctx, to, topic, body)
}

func (p *peers) Holder(shard persistence.Shard) persistence.NodeID {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m := p.mistaken[shard]; time.Now().Before(m.until) {
		return m.holder
	}
	return p.Cluster.Holder(shard)
}

// mistake has a node believe for a moment that another has a tenant's home.
func (p *peers) mistake(tenant string, other *node) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mistaken = map[persistence.Shard]mistake{actors.ShardNamed(tenant): {other.peers.Self(), time.Now().Add(200 * time.Millisecond)}}
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
