package postgres

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
)

func TestSmallJobsReadFewPagesOfABigStore(t *testing.T) {
	t.Parallel()
	checkPlans(t, 10_000)
}

func BenchmarkPlansOnAMillionRows(b *testing.B) {
	for b.Loop() {
		checkPlans(b, 1_000_000)
	}
}

// checkPlans has each statement planned while the tables are known to be empty, as on a first
// day, and then fills them with rows that are none of its business.
func checkPlans(t testing.TB, rows int) {
	url, ctx := pgtest.URL(t), context.Background()
	s, admin := own(t, url), connect(t, url)
	run(t, admin, `ALTER TABLE records SET (autovacuum_enabled = off); ALTER TABLE items SET (autovacuum_enabled = off);
		ALTER TABLE agendas SET (autovacuum_enabled = off)`)
	run(t, admin, `VACUUM ANALYZE records, items, agendas`)
	pooled, err := s.db.calls.Acquire(ctx)
	require.NoError(t, err)
	defer pooled.Release()

	const prefix = `'acme\000'::bytea || lpad(n::text, 100, '0')::bytea`
	ann, all, now := [][]byte{actorKey(session("ann"))}, under("acme", ""), time.Now().Unix()
	check := func(statements map[string][]any) {
		for sql, args := range statements {
			require.Less(t, pagesRead(t, pooled.Conn(), sql, args), 40, sql)
		}
	}
	unfinished := map[string][]any{unfinishedSQL: {now, 0}}
	others := map[string][]any{
		lookupSQL: {ann, ann, now}, consumeSQL: {ann, []int64{1}}, deleteSQL: {ann}, restSQL: {ann},
		arrivalsSQL: {rows - 1}, sweepSQL: {now, rowsPerStep}, nextTenantSQL: {all.below}, occupiedSQL: {all.above, all.below, now},
		scanSQL(persistence.Range{Reverse: true}):  {all.above, all.below, now, 3},
		scanSQL(persistence.Range{Bytes: 1}):       {all.above, all.below, now, rows, 3},
		fmt.Sprintf(eraseSQL, "items", "actor", 2): {all.above, all.below},
	}
	check(unfinished)
	check(others)

	run(t, admin, `INSERT INTO records SELECT n % 2 * 9000000000, `+prefix+`, 'v' FROM generate_series(1, $1) n`, rows)
	run(t, admin, `INSERT INTO agendas (wake, nanos, busy, actor) SELECT 9000000000, 0, n = 1, `+prefix+` FROM generate_series(1, $1) n`, rows)
	check(unfinished)
	run(t, admin, `INSERT INTO items SELECT n, `+prefix+` FROM generate_series(1, $1) n`, rows)
	check(others)

	run(t, admin, `ANALYZE records, items, agendas`)
	check(others)
	run(t, admin, `DELETE FROM items`)
	run(t, admin, `VACUUM items`)
	check(unfinished)
}

func pagesRead(t testing.TB, conn *pgx.Conn, sql string, args []any) int {
	const soFar = `SELECT sum(pg_stat_get_xact_blocks_fetched(oid))::int FROM pg_class WHERE relnamespace = 'holdfast'::regnamespace`
	run(t, conn, `BEGIN`)
	defer run(t, conn, `ROLLBACK`)
	before := ask[int](t, conn, soFar)
	run(t, conn, sql, args...)
	return ask[int](t, conn, soFar) - before
}
