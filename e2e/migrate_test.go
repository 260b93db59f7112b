package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/internal/stores"
	"github.com/holdfast-gateway/holdfast/persistence/postgres"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
)

// onDatabase has later starts and verbs use a database, or Badger if url is empty.
func (g *gateway) onDatabase(url string) {
	const name = "HOLDFAST_STORE_URL="
	g.Env = append(slices.DeleteFunc(g.Env, func(pair string) bool { return strings.HasPrefix(pair, name) }), name+url)
}

// says returns what a verb prints, which has no password in it, and requires it to succeed or to fail.
func (g *gateway) says(succeeds bool, args ...string) string {
	g.t.Helper()
	output, err := g.Command(g.ctx, args...).CombinedOutput()
	require.Equal(g.t, succeeds, err == nil, "%v: %s", args, output)
	require.NotContains(g.t, string(output), pgtest.Password)
	return string(output)
}

func TestAMigrationEachWayKeepsHistoryDedupeKeysAndAnInterruptedTurn(t *testing.T) {
	g := prepare(t)
	url := pgtest.URL(t)
	g.start()
	var said []string

	for _, to := range []string{"postgres", "badger"} {
		answered := g.Telegram.Say(alice, "before "+to)
		g.hears(alice, "re: before "+to)
		model := g.stallModel(1)
		said = append(append(said, "before "+to), g.sayMany("held for "+to, 1)...)
		receive(g, model.stalled)
		said = append(said, g.sayMany("queued for "+to, 3)...)
		g.confirms()
		g.kill()

		g.onDatabase(url)
		if to == "postgres" {
			require.Contains(t, g.says(false, "serve"), "holdfast store migrate --to postgres")
		}
		var moved stores.Moved
		require.NoError(t, json.Unmarshal([]byte(g.says(true, "store", "migrate", "--to", to, "--json")), &moved))
		require.NotZero(t, moved.Agendas)
		if to == "badger" {
			require.Contains(t, g.says(false, "serve"), "remove store.url")
			g.onDatabase("")
		}
		g.Telegram.Reoffer(answered)
		g.start()
		g.hears(alice, "re: queued for "+to+" 3")
		require.True(t, g.modelRemembers("before postgres"))
	}

	require.Equal(t, said, g.answers(alice))
	g.onDatabase(url)
	require.Contains(t, g.says(false, "store", "migrate", "--to", "postgres"), "is stopped")
}

// killMidway kills a verb that fills a database, as it writes the first record of a session.
func killMidway(g *gateway, url string, args ...string) {
	empty, err := postgres.Own(g.ctx, url, logrus.New())
	require.NoError(g.t, err)
	require.NoError(g.t, empty.Close())
	conn, err := pgx.Connect(g.ctx, url)
	require.NoError(g.t, err)
	defer conn.Close(g.ctx)
	execute := func(sql string) int64 {
		tag, err := conn.Exec(g.ctx, sql)
		require.NoError(g.t, err)
		return tag.RowsAffected()
	}
	const stalled = ` FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND pid <> pg_backend_pid() AND datname = current_database()`
	execute(`CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(180); RETURN NEW; END';
		CREATE TRIGGER stall BEFORE INSERT ON holdfast.records FOR EACH ROW WHEN (position('session' IN NEW.key) > 0) EXECUTE FUNCTION stall()`)

	verb := g.Command(g.ctx, args...)
	require.NoError(g.t, verb.Start())
	for execute(`SELECT 1`+stalled) == 0 {
		execute(`SELECT pg_sleep(0.005)`)
	}
	require.NoError(g.t, verb.Process.Kill())
	require.Error(g.t, verb.Wait())
	// Its lease would run out by itself, in five seconds.
	execute(`SELECT pg_terminate_backend(pid)` + stalled + `; DROP FUNCTION stall CASCADE; DELETE FROM holdfast.leases`)
}

func TestAKilledMigrationLeavesTheSourceInUseAndStartsOver(t *testing.T) {
	race.SkipBulk(t)
	g := prepare(t)
	url := pgtest.URL(t)
	g.start()
	g.Telegram.Say(alice, "hello")
	g.hears(alice, "re: hello")
	g.stop()

	g.onDatabase(url)
	killMidway(g, url, "store", "migrate", "--to", "postgres")

	require.Contains(t, g.says(false, "serve"), "only partly filled")
	g.onDatabase("")
	g.start()
	g.Telegram.Say(alice, "again")
	g.hears(alice, "re: again")
	g.stop()
	g.onDatabase(url)
	g.says(true, "store", "migrate", "--to", "postgres")

	killOnTheWayBack(g, url)
	g.onDatabase("")
	require.Contains(t, g.says(false, "serve"), "is in PostgreSQL")
	g.onDatabase(url)
	require.Contains(t, g.says(true, "doctor"), "in 1 session(s)")
	g.says(true, "store", "migrate", "--to", "badger")
	g.onDatabase("")
	g.start()
	require.Equal(t, []string{"hello", "again"}, g.answers(alice))
}

// killOnTheWayBack kills a migration to Badger that has made its draft, and cannot read all of the database.
func killOnTheWayBack(g *gateway, url string) {
	conn, err := pgx.Connect(g.ctx, url)
	require.NoError(g.t, err)
	defer conn.Close(g.ctx)
	_, err = conn.Exec(g.ctx, `BEGIN; LOCK holdfast.blobs`)
	require.NoError(g.t, err)

	verb := g.Command(g.ctx, "store", "migrate", "--to", "badger")
	require.NoError(g.t, verb.Start())
	ended, end := context.WithCancel(g.ctx)
	go func() {
		defer end()
		_ = verb.Wait()
	}()
	g.until("it had a draft", func() bool {
		_, err := os.Stat(g.Path("state", "store-draft", "format"))
		return err == nil || ended.Err() != nil // It waits only so long for the table.
	})
	_ = verb.Process.Kill()
	<-ended.Done()
}

func TestAGatewayWaitsForItsDatabaseAndSaysSo(t *testing.T) {
	g := prepare(t)
	server := pgtest.New(t)
	g.onDatabase(server.NewDatabase(t))
	server.Stop(t)
	status := func(path string) (int, string) {
		code, body, _ := g.Request(g.ctx, http.MethodGet, path, nil, nil)
		return code, string(body)
	}
	waits := func() bool {
		code, body := status("/readyz")
		return code == http.StatusServiceUnavailable && strings.Contains(body, "cannot be reached") && !strings.Contains(body, server.Addr())
	}

	stopped := g.Command(g.ctx, "serve")
	require.NoError(t, stopped.Start())
	require.Eventually(t, waits, patience, 5*time.Millisecond)
	require.NoError(t, stopped.Process.Signal(os.Interrupt))
	require.NoError(t, stopped.Wait())

	up := make(chan error, 1)
	go func() { up <- g.Start(g.ctx) }()
	require.Eventually(t, waits, patience, 5*time.Millisecond)
	code, _ := status("/healthz")
	require.Equal(t, http.StatusOK, code)
	code, body := status("/api/v1/status")
	require.Equal(t, http.StatusServiceUnavailable, code)
	require.Contains(t, body, "database cannot be reached")

	require.Regexp(t, `FAILURE +store .*cannot be reached`, g.says(false, "doctor"))

	server.Start(t)
	require.NoError(t, receive(g, up))
	g.Telegram.Say(alice, "hello")
	g.hears(alice, "re: hello")
	require.Regexp(t, "waiting for the database.*connection refused", g.Log())
	require.NotContains(t, g.Log(), pgtest.Password)
}
