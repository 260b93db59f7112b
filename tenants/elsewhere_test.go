package tenants

import (
	"context"
	"testing"

	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/keyring"
	"github.com/holdfast-gateway/holdfast/internal/metrics"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/memory"
)

// loner is a node that hears from no other, and runs nothing. The test hands it its shards.
type loner struct {
	actors.Cluster // what a registry never calls
	*Registry
	t        *testing.T
	operator config.Config
}

func (*loner) Self() persistence.NodeID                    { return 1 }
func (*loner) Ready() error                                { return nil }
func (*loner) Holder(persistence.Shard) persistence.NodeID { return 0 }
func (*loner) Others() []persistence.NodeID                { return nil }
func (*loner) Changed() <-chan struct{}                    { return nil }

type idleHost struct{ operator *config.Config }

func (h idleHost) Operator() *config.Config                        { return h.operator }
func (idleHost) Try(persistence.Tenant, config.Config) error       { return nil }
func (idleHost) Configure(persistence.Tenant, config.Config) error { return nil }
func (idleHost) Start(persistence.Tenant)                          {}
func (idleHost) Stop(context.Context, persistence.Tenant)          {}

func (idleHost) Resolve(persistence.Tenant, config.Tenant) (config.Config, error) {
	return config.Config{Tenancy: &config.Tenancy{}}, nil
}

// forgetful is a store whose markers have all expired.
type forgetful struct{ persistence.Store }

func (f forgetful) Scan(ctx context.Context, tenant persistence.Tenant, r persistence.Range) ([]persistence.Record, error) {
	if r.Prefix == persistence.NewKey(markerKind) {
		return nil, nil
	}
	return f.Store.Scan(ctx, tenant, r)
}

func twoLoners(t *testing.T) (a, b *loner) {
	store, dir := forgetful{memory.New()}, t.TempDir()
	keys, err := keyring.Open(dir, config.Encryption{})
	require.NoError(t, err)
	a, b = &loner{}, &loner{}
	for _, n := range []*loner{a, b} {
		log, _ := logtest.NewNullLogger()
		runtime := actors.NewRuntime(actors.Env{Store: store, Log: log, Metrics: metrics.New(), Scheduler: actors.GoScheduler{}, Cluster: n})
		n.t, n.operator.StateDir = t, dir
		n.Registry, err = New(t.Context(), runtime, keys, idleHost{&n.operator})
		require.NoError(t, err)
		n.Start()
		t.Cleanup(runtime.Close)
		t.Cleanup(n.Close)
	}
	return a, b
}

func (n *loner) take(names ...persistence.Tenant) {
	var shards []persistence.Shard
	for _, name := range names {
		shards = append(shards, actors.Home(name))
	}
	require.NoError(n.t, n.runtime.Adopt(n.t.Context(), shards, func() { n.Moved(shards) }))
}

func (n *loner) drop() { n.Moved(n.runtime.Drop()) }

func (n *loner) create(name persistence.Tenant) {
	_, err := n.Apply(n.t.Context(), name, Application{})
	require.NoError(n.t, err)
}

func (n *loner) token(name persistence.Tenant) string {
	_, token, err := n.AddKey(n.t.Context(), name, "ann", Admin)
	require.NoError(n.t, err)
	return token
}

func TestANodeThatWasAwayForLongReadsAllRecords(t *testing.T) {
	a, b := twoLoners(t)
	returning := func() {
		b.refreshed = b.refreshed.Add(-2 * markerGapMax)
		require.NoError(t, b.refresh(t.Context()))
	}
	a.take("old", "new")
	a.create("old")
	old := a.token("old")
	require.NoError(t, b.refresh(t.Context()))
	require.False(t, b.Has("old"), "it read all records after a short gap")
	returning()
	pass := b.Authenticate(old)

	require.NoError(t, a.Erase(t.Context(), "old"))
	a.create("new")
	fresh := a.token("new")
	returning()
	require.ErrorIs(t, context.Cause(pass.Valid), ErrRevoked)
	require.False(t, b.Has("old"))
	require.NotNil(t, b.Authenticate(fresh))
}

func TestAChangeDoesNotOutliveItsNodesHoldOnTheTenant(t *testing.T) {
	a, b := twoLoners(t)
	a.take("acme")
	a.create("acme")

	var token string
	err := a.change(t.Context(), "acme", false, func(ctx context.Context, e *entry) error {
		stale := *e.stored.Load()
		a.drop()
		b.take("acme")
		token = b.token("acme")
		b.drop()
		a.take("acme")
		stale.State = Suspended
		return a.write(ctx, e, &stale)
	})
	require.ErrorIs(t, err, actors.ErrMoved)

	// The next change builds on the other node's, though this one never heard of it.
	a.token("acme")
	require.NoError(t, a.Authenticate(token).Valid.Err())
	require.Len(t, a.Keys("acme"), 2)
}
