package cluster

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

func TestShardsSpreadOverTheNodesAndOneThatLeavesHandsItsOver(t *testing.T) {
	s := newSite(t)
	a, b, c := s.node("a").run(), s.node("b").run(), s.node("c").run()
	awaitPlaced(t, a, b, c)
	require.ElementsMatch(t, []persistence.NodeID{b.Self(), c.Self()}, a.Others())

	changed, began := a.Changed(), time.Now()
	c.Leave(t.Context())
	require.Empty(t, c.host.shards())
	await(t, "the others run all", func() bool { return len(a.host.shards())+len(b.host.shards()) == persistence.Shards })
	t.Logf("handed over in %v", time.Since(began))
	awaitPlaced(t, a, b)
	<-changed

	awaitLinked(t, a, c)
	c.Tell(a.Self(), "last words", nil)
	require.NoError(t, c.stop())
	require.Equal(t, []string{"last words"}, a.host.topics())
	require.ErrorIs(t, c.Ready(), actors.ErrOutside)
	require.Zero(t, c.Self())
	roster, err := a.store.Roster(t.Context())
	require.NoError(t, err)
	require.Len(t, roster.Nodes, 2, "its lease was ended, and not left to run out")
}

func TestWorkInFlightStaysUntilItIsQuietOrTheNodeLeaves(t *testing.T) {
	s := newSite(t)
	a := s.node("a").run()
	awaitPlaced(t, a)
	theirs := shardsOf(winners(named("a", "b")...), 2)
	busy, pinned := theirs[0], theirs[1]
	a.host.setLoad(busy, actors.Busy)
	a.host.setLoad(pinned, actors.Pinned)

	b := s.node("b").run()
	await(t, "the quiet shards move", func() bool { return slices.Equal(b.host.shards(), theirs[2:]) })
	a.host.setLoad(busy, actors.Quiet)
	await(t, "the busy one follows", func() bool { return slices.Contains(b.host.shards(), busy) })

	ctx, abort := context.WithCancel(t.Context())
	left := make(chan []persistence.Shard)
	go func() {
		a.Leave(ctx)
		left <- a.host.shards()
	}()
	await(t, "the quiet shards do not wait for the other", func() bool { return len(b.host.shards()) == persistence.Shards-1 })
	require.Equal(t, []persistence.Shard{pinned}, a.host.shards())
	abort()
	require.Empty(t, <-left)
	awaitPlaced(t, b)
}

func TestASilentNodesShardsAreTakenOverAndItComesBackToThem(t *testing.T) {
	s := newSite(t)
	var relays []*relay
	a := s.node("a").run()
	b := s.node("b", s.relayed(&relays), func(cfg *config.Config) {
		cfg.Cluster.Lease = 1500 * time.Millisecond
		relays = append(relays, s.relayURL(&cfg.Store.URL))
	}).run()
	awaitPlaced(t, a, b)
	first, had := b.Self(), b.host.shards()

	cut(relays, true)
	began := time.Now()
	await(t, "the other takes over", func() bool { return len(a.host.shards()) == persistence.Shards })
	t.Logf("taken over in %v", time.Since(began))
	require.Zero(t, b.Self())
	require.ErrorIs(t, b.Ready(), actors.ErrOutside)
	await(t, "it drops its work", func() bool { return b.host.dropped() > 0 })

	cut(relays, false)
	awaitPlaced(t, a, b)
	require.Greater(t, b.Self(), first)
	require.Equal(t, had, b.host.shards())
}

func TestTheNextInLineTakesShardsThatANodeCannotStart(t *testing.T) {
	s := newSite(t)
	stuck := s.node("stuck")
	stuck.host.broken.Store(true)
	stuck.run()
	await(t, "it has tried", func() bool { return stuck.times("could not start shards; giving them back") > 0 })

	a := s.node("a").run()
	await(t, "the other runs all", func() bool { return len(a.host.shards()) == persistence.Shards })
	require.Equal(t, 1, stuck.times("could not start shards; giving them back"))
}

// doubtful is a store whose first Take takes effect and reports an error.
type doubtful struct {
	persistence.Shared
	persistence.Lease
	failed atomic.Bool
}

func (d *doubtful) Join(ctx context.Context, self persistence.Member, term time.Duration, shardOf func(persistence.Address) persistence.Shard) (_ persistence.Lease, err error) {
	d.Lease, err = d.Shared.Join(ctx, self, term, shardOf)
	return d, err
}

func (d *doubtful) Take(ctx context.Context, shards []persistence.Shard) ([]persistence.Shard, error) {
	taken, err := d.Lease.Take(ctx, shards)
	if !d.failed.Swap(true) {
		return nil, errors.Join(err, persistence.ErrUnavailable)
	}
	return taken, err
}

func TestShardsThatWereTakenUnawaresStillComeToRun(t *testing.T) {
	a := newSite(t).node("a")
	store := &doubtful{Shared: a.store}
	a.store = store
	awaitPlaced(t, a.run())
	require.True(t, store.failed.Load())
}
