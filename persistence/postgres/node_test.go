package postgres

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
)

func openNode(t testing.TB, url string) node { return node{mustOpen(t, newOpening(url, member))} }

// shardOf takes a name that is a number for the shard. All others are in the first.
func shardOf(actor persistence.Address) persistence.Shard {
	shard, _ := strconv.Atoi(actor.Name)
	return persistence.Shard(shard % 3)
}

func join(t testing.TB, n node, name string, term time.Duration) persistence.Lease {
	t.Helper()
	lease, err := n.Join(context.Background(), persistence.Member{Name: name}, term, shardOf)
	require.NoError(t, err)
	return lease
}

func take(t testing.TB, lease persistence.Lease, shards ...persistence.Shard) []persistence.Shard {
	t.Helper()
	taken, err := lease.Take(context.Background(), shards)
	require.NoError(t, err)
	return taken
}

func roster(t *testing.T, n node) persistence.Roster {
	roster, err := n.Roster(t.Context())
	require.NoError(t, err)
	return roster
}

const expireSQL = `UPDATE leases SET expires = clock_timestamp() WHERE id = $1`

func TestANodeWritesOnlyInTheShardsOfItsLease(t *testing.T) {
	t.Parallel()
	n, ctx := openNode(t, pgtest.URL(t)), t.Context()
	require.NoError(t, n.Ready())
	require.Empty(t, inbox(t, n, "0"))

	refused := func() {
		_, err := n.Claim(ctx, session("0"))
		require.ErrorIs(t, err, persistence.ErrFenced)
		require.ErrorIs(t, n.Erase(ctx, "acme"), persistence.ErrFenced)
		require.ErrorIs(t, n.Load(ctx, "acme", n.Dump(ctx, "other")), persistence.ErrFenced)
	}
	refused()
	lease := join(t, n, "a", time.Hour)
	require.Equal(t, []persistence.Shard{1, persistence.OwnShard}, take(t, lease, persistence.OwnShard, 1, 1))
	refused()
	require.NoError(t, <-start(n, claim(t, n, "1").sends("0", "to any shard")))

	_, err := lease.Take(ctx, []persistence.Shard{-1})
	require.ErrorIs(t, err, persistence.ErrInvalid)
}

func TestTheRosterFollowsJoinsAndLeaves(t *testing.T) {
	t.Parallel()
	url, ctx := pgtest.URL(t), t.Context()
	a, b := openNode(t, url), openNode(t, url)
	self := persistence.Member{Name: "节点", Address: "127.0.0.1:1", Version: "v1", Identity: "one"}
	first, err := a.Join(ctx, self, time.Hour, shardOf)
	require.NoError(t, err)
	second := join(t, b, "b", time.Hour)
	take(t, first, 0, 1023)
	require.Equal(t, []persistence.Shard{5}, take(t, second, 0, 5))
	require.NoError(t, second.Leave(ctx))

	got := roster(t, b)
	require.Equal(t, [persistence.Shards]persistence.NodeID{0: first.ID(), 5: second.ID(), 1023: first.ID()}, got.Holders)
	require.Equal(t, persistence.Node{ID: first.ID(), Member: self, Joined: got.Nodes[0].Joined}, got.Nodes[0])
	require.WithinDuration(t, time.Now(), got.Nodes[0].Joined, time.Minute)
	require.True(t, got.Nodes[1].Leaving)

	stale := claim(t, a, "0")
	require.NoError(t, second.End(ctx))
	again := join(t, a, "a", time.Hour)
	require.Greater(t, again.ID(), second.ID())
	require.False(t, first.Held() || second.Held())
	require.Len(t, roster(t, a).Nodes, 1)
	require.Zero(t, roster(t, a).Holders)

	take(t, again, 0)
	require.ErrorIs(t, <-start(a, stale.saves("stale")), persistence.ErrFenced)
}

func TestAShardIsGivenAfterItsCommits(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	a, b := openNode(t, url), openNode(t, url)
	nodes, leases := []node{a, b}, []persistence.Lease{join(t, a, "a", time.Hour), join(t, b, "b", time.Hour)}

	var before [2]claimed
	for round := range 6 {
		n, lease := nodes[round%2], leases[round%2]
		require.Len(t, take(t, lease, 0), 1)
		require.ErrorIs(t, <-start(n, claimed{session("0"), before[round%2].Claim}.saves("stale")), persistence.ErrFenced)

		owner := claim(t, n, "0")
		require.Greater(t, owner.Epoch, before[(round+1)%2].Epoch)
		require.Len(t, owner.Inbox, 20*round)
		require.True(t, slices.IsSortedFunc(owner.Inbox, func(x, y persistence.Item) int { return slices.Compare(x.Body, y.Body) }))
		before[round%2] = owner

		var results []<-chan error
		for range 20 {
			results = append(results, start(n, owner.sends("0", strconv.Itoa(round))))
		}
		for range 2 {
			require.NoError(t, lease.Give(t.Context(), []persistence.Shard{0}))
		}
		for _, result := range results {
			require.Len(t, result, 1)
			require.NoError(t, <-result)
		}
		require.ErrorIs(t, <-start(n, owner.saves("late")), persistence.ErrFenced)
	}
}

func TestOfNodesThatRaceForShardsOneGetsEach(t *testing.T) {
	t.Parallel()
	url, all := pgtest.URL(t), make([]persistence.Shard, persistence.Shards)
	for i := range all {
		all[i] = persistence.Shard(i)
	}
	leases := []persistence.Lease{join(t, openNode(t, url), "a", time.Hour), join(t, openNode(t, url), "b", time.Hour)}

	for range 3 {
		var racing sync.WaitGroup
		var taken [2][]persistence.Shard
		for i, lease := range leases {
			racing.Go(func() { taken[i], _ = lease.Take(t.Context(), all[300*i:]) })
		}
		racing.Wait()
		require.Equal(t, all, slices.Sorted(slices.Values(slices.Concat(taken[:]...))))
		for _, lease := range leases {
			require.NoError(t, lease.Give(t.Context(), all))
		}
	}
}

// In these the node's own clock says that all is well, so only the database can refuse.
func TestTheDatabaseRefusesAStaleCommit(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	a, admin := openNode(t, url), connect(t, url)
	for _, change := range []string{expireSQL, `DELETE FROM shards WHERE lease = $1`, `DELETE FROM leases WHERE id = $1`} {
		lease := join(t, a, "a", time.Hour)
		take(t, lease, 0)
		owner := claim(t, a, "0")

		run(t, admin, change, lease.ID())
		require.Zero(t, roster(t, a).Holders)
		require.ErrorIs(t, <-start(a, owner.saves("stale")), persistence.ErrFenced, change)
		require.Empty(t, snapshot(t, a, "0"))
	}
}

func TestALeaseIsLostBeforeAnotherTakesOver(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	p := newProxy(t, url)
	a, b := openNode(t, p.url), openNode(t, url)
	heir := join(t, b, "b", time.Hour)

	var lease persistence.Lease
	var owner persistence.Claim
	eventually(t, func() bool { // A busy machine may cost it so short a lease.
		lease = join(t, a, "a", 600*time.Millisecond)
		_, _ = lease.Take(t.Context(), []persistence.Shard{0})
		owner, _ = a.Claim(t.Context(), session("0"))
		pause(t.Context(), 700*time.Millisecond)
		return lease.Held()
	})

	p.hole.Store(true)
	defer p.heal()
	swallowed := start(a, claimed{session("0"), owner}.saves("swallowed"))
	eventually(t, func() bool { return len(take(t, heir, 0)) == 1 })
	require.False(t, lease.Held())
	<-lease.Lost()
	require.ErrorIs(t, <-swallowed, persistence.ErrFenced)
	require.Greater(t, claim(t, b, "0").Epoch, owner.Epoch)
}

func TestATakeIsNotHeldUpByHalfATransaction(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	p, admin := newProxy(t, url), connect(t, url)
	a, b := openNode(t, p.url), openNode(t, url)
	lease, heir := join(t, a, "a", time.Hour), join(t, b, "b", time.Hour)
	take(t, lease, 0)
	owner := claim(t, a, "0")
	require.NoError(t, <-start(a, owner.sends("0", "whole")))

	trap := p.arm(false, 5, frozen)
	half := start(a, owner.sends("0", "half"))
	<-trap.sprung
	p.hole.Store(true)
	eventually(t, func() bool {
		return ask[int](t, admin, `SELECT count(*) FROM (SELECT FROM writers FOR UPDATE SKIP LOCKED) free`) == 1
	})

	run(t, admin, expireSQL, lease.ID())
	require.Len(t, take(t, heir, 0), 1)
	p.heal()
	require.ErrorIs(t, <-half, persistence.ErrFenced)
	require.Len(t, claim(t, b, "0").Inbox, 1)
}

func TestArrivalsAndBootsRiseAcrossNodes(t *testing.T) {
	t.Parallel()
	url, ctx := pgtest.URL(t), t.Context()
	a, b := openNode(t, url), openNode(t, url)
	take(t, join(t, a, "a", time.Hour), 0)
	ann := claim(t, a, "ann")

	var ids []persistence.ItemID
	for _, to := range []string{"early", "twice", "once", "twice"} {
		c := ann.sends(to, "mail")
		require.NoError(t, <-start(a, c))
		ids = append(ids, c.Send[0].ID)
	}
	for after, want := range map[persistence.ItemID][]persistence.Address{ids[0]: {session("twice"), session("once")}, ids[3]: nil} {
		arrived, highest, err := b.Arrivals(ctx, after)
		require.NoError(t, err)
		require.ElementsMatch(t, want, arrived)
		require.Equal(t, ids[3], highest)
	}

	for i, step := range []struct{ above, want int }{{0, 1}, {7, 8}, {0, 9}} {
		boot, err := []node{a, b}[i%2].NextBoot(ctx, step.above)
		require.NoError(t, err)
		require.Equal(t, step.want, boot)
	}
}
