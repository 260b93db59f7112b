package postgres

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/sirupsen/logrus"
	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
	"github.com/holdfast-gateway/holdfast/persistence/storetest"
)

// patience is for what happens at once, unless the machine is overloaded.
const patience = 30 * time.Second

// The suite takes some seconds, so a gateway that is alone passes it in a plain run, and a node under the race detector.
func TestConformance(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	require.NoError(t, own(t, url).Close())
	admin := connect(t, url)

	storetest.Run(t, func(t *testing.T) storetest.Boot {
		if name := t.Name(); race.Enabled && (strings.Contains(name, "big_values") || strings.Contains(name, "widest")) {
			t.Skip("it is about sizes, which are slow under the race detector")
		}
		run(t, admin, `DELETE FROM records; DELETE FROM blobs; DELETE FROM items; DELETE FROM agendas`)
		return func() persistence.Store {
			if !race.Enabled {
				return own(t, url)
			}
			n := openNode(t, url)
			take(t, join(t, n, "only", time.Hour), 0, 1, 2)
			return n
		}
	})
}

func TestOneCommitThatTheServerRefusesSparesItsBatch(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	s, admin := own(t, url), connect(t, url)
	run(t, admin, `ALTER TABLE records ADD CHECK (value <> 'poison')`)
	ann, bob, eve := claim(t, s, "ann"), claim(t, s, "bob"), claim(t, s, "eve")
	bad := eve.saves("bad")
	bad.Put = []persistence.Record{{Key: persistence.NewKey("note"), Value: []byte("poison")}}

	run(t, admin, `BEGIN; LOCK writers`) // so that they gather
	first := start(s, ann.saves("first"))
	results := []<-chan error{start(s, bad), start(s, bob.saves("fine")), start(s, eve.saves("after")), start(s, ann.saves("fine"))}
	run(t, admin, `COMMIT`)

	require.NoError(t, <-first)
	require.ErrorContains(t, <-results[0], "check constraint")
	require.NoError(t, <-results[1])
	require.ErrorIs(t, <-results[2], persistence.ErrFenced, "it would have landed without the one before it")
	require.NoError(t, <-results[3])
	require.Equal(t, []string{"fine", "fine", ""}, []string{snapshot(t, s, "ann"), snapshot(t, s, "bob"), snapshot(t, s, "eve")})
}

func TestCommitsThatWaitShareATransaction(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	s, admin := own(t, url), connect(t, url)
	ann := claim(t, s, "ann")

	before := transactions(t, s)
	run(t, admin, `BEGIN; LOCK writers`)
	var results []<-chan error
	for range 100 {
		results = append(results, start(s, ann.saves("more")))
	}
	run(t, admin, `COMMIT`)
	for _, result := range results {
		require.NoError(t, <-result)
	}

	require.LessOrEqual(t, transactions(t, s)-before, 2.0)
}

// transactions counts those of a store that is alone, by the blocks that they have drawn.
func transactions(t testing.TB, s *Store) float64 {
	block, err := value[float64](t.Context(), s.db, `SELECT block::float8 FROM writers`)
	require.NoError(t, err)
	return block / blockSize
}

func TestEpochsRiseThroughTheEndOfABlock(t *testing.T) {
	t.Parallel()
	s := own(t, pgtest.URL(t))
	var last persistence.Epoch
	for range 2*blockSize + 1 {
		epoch, err := s.lease.Load().claim(t.Context(), session("ann"))
		require.NoError(t, err)
		require.Greater(t, epoch, last)
		last = epoch
	}
}

func TestAKeyThatNoIndexHoldsIsRefused(t *testing.T) {
	t.Parallel()
	s, escapes := own(t, pgtest.URL(t)), strings.Repeat("\x01", 2000)
	_, err := s.Claim(t.Context(), session(escapes))
	require.ErrorIs(t, err, persistence.ErrTooLarge)

	c := claim(t, s, "ann").saves("mailed")
	c.Send = []persistence.Envelope{{Kind: "session", Name: escapes}}
	require.ErrorIs(t, <-start(s, c), persistence.ErrTooLarge)
}

func TestASweepDeletesWhatHasExpired(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	s := own(t, url)
	c := claim(t, s, "ann").saves("kept")
	c.Put = []persistence.Record{{Key: persistence.NewKey("later"), Value: []byte("v"), Expires: time.Now().Add(time.Hour)}}
	for n := range uint64(rowsPerStep + 1) {
		c.Put = append(c.Put, persistence.Record{Key: persistence.NewKey(persistence.Number(n)), Value: []byte("v"), Expires: time.Unix(1, 0)})
	}
	require.NoError(t, <-start(s, c))

	require.NoError(t, s.sweep(t.Context()))
	require.Equal(t, 2, ask[int](t, connect(t, url), `SELECT count(*) FROM records`))
}

func quietLog() *logrus.Logger {
	log, _ := logtest.NewNullLogger()
	return log
}

func mustOpen(t testing.TB, o opening) *Store {
	t.Helper()
	s, err := o.open(context.Background(), quietLog())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func own(t testing.TB, url string) *Store { return mustOpen(t, newOpening(url, alone)) }

// connect is the database's administrator.
func connect(t testing.TB, url string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), url+"&search_path=holdfast")
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func run(t testing.TB, conn *pgx.Conn, sql string, args ...any) {
	t.Helper()
	_, err := conn.Exec(context.Background(), sql, args...)
	require.NoError(t, err)
}

func ask[T any](t testing.TB, conn *pgx.Conn, sql string) (answer T) {
	t.Helper()
	require.NoError(t, conn.QueryRow(t.Context(), sql).Scan(&answer))
	return answer
}

func session(name string) persistence.Address {
	return persistence.Address{Tenant: "acme", Kind: "session", Name: name}
}

type claimed struct {
	actor persistence.Address
	persistence.Claim
}

func claim(t testing.TB, s persistence.Store, name string) claimed {
	t.Helper()
	c, err := s.Claim(t.Context(), session(name))
	require.NoError(t, err)
	return claimed{session(name), c}
}

func (c claimed) saves(snapshot string) *persistence.Commit {
	return &persistence.Commit{Actor: c.actor, Epoch: c.Epoch, Snapshot: []byte(snapshot)}
}

// sends is a commit that shows if it lands twice.
func (c claimed) sends(to, body string) *persistence.Commit {
	commit := c.saves(body)
	commit.Send = []persistence.Envelope{{Kind: "session", Name: to, Body: []byte(body)}}
	return commit
}

func start(s persistence.Store, c *persistence.Commit) <-chan error {
	result := make(chan error, 1)
	s.Commit(c, func(err error) { result <- err })
	return result
}

func snapshot(t testing.TB, s persistence.Store, name string) string {
	t.Helper()
	values, err := s.Get(t.Context(), "acme", persistence.SnapshotKey("session", name))
	require.NoError(t, err)
	return string(values[0])
}

func inbox(t testing.TB, s persistence.Store, name string) []persistence.Item {
	t.Helper()
	items, err := s.Inbox(t.Context(), session(name))
	require.NoError(t, err)
	return items
}

func eventually(t testing.TB, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, patience, 5*time.Millisecond)
}
