package postgres

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
)

// atEveryPoint harms the writer's connection at each message of some work, until the work ends first.
func atEveryPoint(t *testing.T, p *proxy, answers bool, h harm, work func()) {
	for point := 0; ; point++ {
		require.Less(t, point, 200)
		p.trap.Store(nil)
		work() // The connection then has its statements, so each round sends the same.
		trap := p.arm(answers, point, h)
		work()
		if trap.after.Load() >= 0 {
			require.Greater(t, point, 5)
			return
		}
	}
}

func TestACommitLandsOnceWhereverItsConnectionBreaks(t *testing.T) {
	t.Parallel()
	for name, how := range map[string]struct {
		answers bool
		harm    harm
	}{"request cut": {false, cut}, "request stranded": {false, stranded}, "answer cut": {true, cut}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProxy(t, pgtest.URL(t))
			s := own(t, p.url)
			ann := claim(t, s, "ann")

			var want []persistence.Item
			atEveryPoint(t, p, how.answers, how.harm, func() {
				c := ann.sends("bob", strconv.Itoa(len(want)))
				require.NoError(t, <-start(s, c))
				want = append(want, persistence.Item{ID: c.Send[0].ID, Body: c.Send[0].Body})
				require.Equal(t, want, inbox(t, s, "bob"))
			})
		})
	}
}

func TestAStepOfALoadLandsOnceWhereverItsAnswerIsLost(t *testing.T) {
	t.Parallel()
	p := newProxy(t, pgtest.URL(t))
	s, loads := own(t, p.url), 0

	atEveryPoint(t, p, true, cut, func() {
		step := &cargo{tenant: "acme"}
		require.NoError(t, step.add(persistence.Entry{Sort: persistence.ItemEntry, Kind: "session", Name: "bob"}))
		require.NoError(t, s.lease.Load().unload(t.Context(), step))
		loads++
		require.Len(t, inbox(t, s, "bob"), loads)
	})
}

func TestAnAttemptThatWasGivenUpCannotLandLate(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	p, admin := newProxy(t, url), connect(t, url)
	o := newOpening(p.url, alone)
	o.patience = 0
	s := mustOpen(t, o)
	ann := claim(t, s, "ann")

	p.arm(false, 0, cut)
	require.ErrorIs(t, <-start(s, ann.saves("late")), persistence.ErrUnavailable)
	_, err := admin.Exec(t.Context(), `SELECT admit(lease, landed, landed + 1, '{}') FROM writers`)
	require.Equal(t, "HF001", sqlState(err))
}

func TestAClaimWaitsUntilACommitInDoubtIsSettled(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	p, admin := newProxy(t, url), connect(t, url)
	o := newOpening(p.url, alone)
	o.patience = 0
	s := mustOpen(t, o)
	ann := claim(t, s, "ann")

	run(t, admin, `BEGIN; LOCK writers`) // Neither the commit nor its settling gets through.
	require.ErrorIs(t, <-start(s, ann.saves("doubtful")), persistence.ErrUnavailable)
	_, err := s.Claim(t.Context(), ann.actor)
	require.ErrorIs(t, err, persistence.ErrUnavailable)

	run(t, admin, `COMMIT`)
	require.Nil(t, claim(t, s, "ann").Snapshot)
	require.True(t, ask[bool](t, admin, `SELECT landed = barred AND barred > 2 FROM writers`))
}

func TestCommitsSitOutARestartAndACrashOfTheServer(t *testing.T) {
	t.Parallel()
	server := pgtest.New(t)
	o := newOpening(server.NewDatabase(t), alone)
	o.term, o.patience = 100*time.Millisecond, time.Hour // The outages outlast its lease.
	s := mustOpen(t, o)
	ann := claim(t, s, "ann")

	var sent []*persistence.Commit
	for _, stop := range []func(testing.TB){server.Stop, server.Crash} {
		var results []<-chan error
		stopped := make(chan struct{})
		go func() {
			defer close(stopped)
			stop(t)
		}()
		for n := 0; n < 5000 && s.Ready() == nil; n++ {
			sent = append(sent, ann.sends("bob", strconv.Itoa(len(sent))))
			results = append(results, start(s, sent[len(sent)-1]))
			pause(t.Context(), time.Millisecond)
		}
		<-stopped

		eventually(t, func() bool { return s.Ready() != nil })
		require.ErrorIs(t, s.Ready(), persistence.ErrUnavailable)
		_, err := s.Inbox(t.Context(), ann.actor)
		require.ErrorIs(t, err, persistence.ErrUnavailable)
		require.NotContains(t, err.Error(), pgtest.Password)

		server.Start(t)
		for _, result := range results {
			require.NoError(t, <-result)
		}
		eventually(t, func() bool { return s.Ready() == nil })
	}

	var want []persistence.Item
	for _, c := range sent {
		want = append(want, persistence.Item{ID: c.Send[0].ID, Body: c.Send[0].Body})
	}
	require.Equal(t, want, inbox(t, s, "bob"))
}

func TestAGatewayThatIsAloneCarriesOnAfterABlackHole(t *testing.T) {
	t.Parallel()
	p := newProxy(t, pgtest.URL(t))
	o := newOpening(p.url, alone)
	o.term, o.patience = 100*time.Millisecond, 0
	s := mustOpen(t, o)
	ann, bob := claim(t, s, "ann"), claim(t, s, "bob")

	p.hole.Store(true)
	swallowed := start(s, ann.saves("swallowed"))
	_, err := s.Scan(t.Context(), "acme", persistence.Range{})
	require.ErrorIs(t, err, persistence.ErrUnavailable)
	require.ErrorIs(t, s.Ready(), persistence.ErrUnavailable)
	require.ErrorIs(t, <-swallowed, persistence.ErrUnavailable)

	p.heal()
	eventually(t, func() bool { return s.Ready() == nil })
	require.Nil(t, claim(t, s, "ann").Snapshot)
	require.NoError(t, <-start(s, bob.saves("under the claim from before")))
}

func TestAGatewayStopsWritingToADatabaseThatHasLostCommits(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	s := own(t, url)
	ann := claim(t, s, "ann")
	require.NoError(t, <-start(s, ann.saves("confirmed")))

	run(t, connect(t, url), `UPDATE writers SET landed = landed - 1, barred = barred - 1`)
	require.ErrorIs(t, <-start(s, ann.saves("built on it")), persistence.ErrFenced)
	require.ErrorIs(t, s.Ready(), errWentBack)
}

func TestNodesThatLockRowsInOppositeOrdersBothCommit(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	admin, keys := connect(t, url), []persistence.Key{persistence.NewKey("a"), persistence.NewKey("b")}

	var results []<-chan error
	var commits []func()
	for shard := range persistence.Shard(2) {
		n := openNode(t, url)
		take(t, join(t, n, fmt.Sprint("node", shard), time.Hour), shard)
		c := claim(t, n, strconv.Itoa(int(shard))).saves("done")
		c.Delete, c.Put = []persistence.Key{keys[0]}, []persistence.Record{{Key: keys[1], Value: []byte("v")}}
		commits = append(commits, func() { results = append(results, start(n, c)) })
		run(t, admin, `INSERT INTO records VALUES (0, $1, 'old')`, recordKey("acme", keys[0]))
		slices.Reverse(keys)
	}

	run(t, admin, `BEGIN; SELECT FROM records FOR UPDATE`) // Both then set off at one instant.
	for _, commit := range commits {
		commit()
	}
	eventually(t, func() bool {
		return ask[int](t, admin, `SELECT count(*) FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))`) == 2
	})
	run(t, admin, `COMMIT`)
	require.NoError(t, <-results[0])
	require.NoError(t, <-results[1])
}
