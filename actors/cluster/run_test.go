package cluster

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

func (s *site) etcdClient() *clientv3.Client {
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{s.etcd.URL}, Logger: zap.NewNop()})
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestANodeWithoutEtcdGivesUpItsWorkAndJoinsAgainWhenThatIsBack(t *testing.T) {
	s := newSite(t)
	a := s.node("a").run()
	awaitPlaced(t, a)
	first := a.Self()

	s.etcd.Stop()
	began := time.Now()
	await(t, "it notices", func() bool { return errors.Is(a.Ready(), actors.ErrEtcdAway) })
	t.Logf("noticed in %v", time.Since(began))
	require.ErrorIs(t, a.Ready(), actors.ErrOutside)
	await(t, "it ends its lease", func() bool {
		roster, err := a.store.Roster(t.Context())
		return err == nil && len(roster.Nodes) == 0
	})
	require.Empty(t, a.host.shards())

	s.etcd.Start()
	awaitPlaced(t, a)
	require.Greater(t, a.Self(), first)
	require.Equal(t, 1, a.times("outside the cluster; trying to join"))
}

func TestADroppedMemberJoinsAgainAndHearsNothingMeantForItsLastLife(t *testing.T) {
	s := newSite(t)
	a, b := s.node("a").run(), s.node("b").run()
	awaitLinked(t, a, b)
	first, client := b.Self(), s.etcdClient()
	identity, stale := b.view.Load().life.membership.identity, a.view.Load().links[first]

	deleted, err := client.Delete(t.Context(), "/holdfast/test/members/"+identity)
	require.NoError(t, err)
	require.EqualValues(t, 1, deleted.Deleted)
	await(t, "it has a new lease", func() bool { return b.Self() > first })
	awaitLinked(t, a, b)

	// As a node would whose roster is out of date.
	behind := newLink(stale.life, stale.peer)
	defer behind.close()
	go behind.keep()
	behind.tell("for the first", nil)
	_, err = behind.ask(t.Context(), kindQuestion, "echo", nil)
	require.ErrorIs(t, err, actors.ErrMoved)
	a.Tell(b.Self(), "for the second", nil)
	awaitLinked(t, a, b)
	require.Equal(t, []string{"for the second"}, b.host.topics())

	require.NoError(t, errors.Join(a.stop(), b.stop()))
	leases, err := client.Leases(t.Context())
	require.NoError(t, err)
	require.Empty(t, leases.Leases)
}

// away is a store that cannot be joined while a test takes the attempts from it.
type away struct {
	persistence.Shared
	attempts chan persistence.Member
	back     chan struct{}
}

func (a away) Join(ctx context.Context, self persistence.Member, term time.Duration, shardOf func(persistence.Address) persistence.Shard) (persistence.Lease, error) {
	select {
	case a.attempts <- self:
		return nil, persistence.ErrUnavailable
	case <-a.back:
		return a.Shared.Join(ctx, self, term, shardOf)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func TestANodeWaitsForItsDatabaseUnderOneIdentity(t *testing.T) {
	a := newSite(t).node("a")
	store := away{a.store, make(chan persistence.Member), make(chan struct{})}
	a.store = store
	a.run()
	first := <-store.attempts
	for range 3 {
		require.Equal(t, first, <-store.attempts)
	}
	require.ErrorIs(t, a.Ready(), actors.ErrOutside)
	require.ErrorIs(t, a.Ready(), persistence.ErrUnavailable)
	require.Equal(t, 1, a.times("outside the cluster; trying to join"))

	close(store.back)
	awaitPlaced(t, a)
}

func TestWhatNoWaitWouldMendEndsTheRun(t *testing.T) {
	s := newSite(t)
	run := func(n *testNode) error {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		return n.Run(ctx, n.host)
	}

	for _, port := range []func(address) address{func(a address) address { return a }, address.next} {
		n := s.node("crowded")
		squatter, err := net.Listen("tcp", port(n.listen).String())
		require.NoError(t, err)
		require.ErrorContains(t, run(n), "address already in use; a node needs the port of cluster.listen and the next")
		require.NoError(t, squatter.Close())
	}

	stranger := httptest.NewUnstartedServer(nil)
	stranger.Config.ErrorLog, stranger.EnableHTTP2 = log.New(io.Discard, "", 0), true
	stranger.StartTLS()
	defer stranger.Close()
	err := run(s.node("wary", func(cfg *config.Config) { cfg.Cluster.Etcd = []string{stranger.URL} }))
	require.ErrorContains(t, err, "certificate signed by unknown authority")
	require.ErrorContains(t, err, "etcd_ca")

	awaitPlaced(t, s.node("twin").run())
	require.ErrorIs(t, run(s.node("twin", func(cfg *config.Config) { cfg.Cluster.Lease = 200 * time.Millisecond })), persistence.ErrLocked)
}
