package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
)

func TestABackupOfPostgreSQLIsRestoredToAnEmptyDatabaseOrToBadger(t *testing.T) {
	race.SkipBulk(t)
	g := prepare(t)
	first, second := pgtest.URL(t), pgtest.URL(t)
	g.editConfig("\nchannels:", "\nstore: {url: '"+first+"'}\nchannels:")
	require.Contains(t, g.says(true, "doctor"), "there is none yet")
	g.start()
	g.Telegram.Say(alice, "hello")
	g.hears(alice, "re: hello")
	g.says(true, "backup", "create", "up")
	require.Contains(t, g.says(true, "triage", "--json"), "in 1 session(s)")
	g.stop()
	g.says(true, "backup", "create", "down")

	require.Contains(t, g.says(false, "backup", "restore", "up", "restored"), "create an empty database")
	g.onDatabase(second)
	killMidway(g, second, "backup", "restore", "up", "restored")
	require.Contains(t, g.says(false, "serve"), "`holdfast backup restore` has not finished")
	g.says(true, "backup", "restore", "up", "restored")
	g.says(true, "backup", "restore", "down", "local", "--to", "badger")

	// No variable names the new database now, and the old one would not be paused.
	for _, dir := range []string{"restored", "local"} {
		g.Env = []string{"HOLDFAST_CONFIG=" + g.Path(dir, "holdfast.yaml")}
		require.Regexp(t, `(?s)in 1 session\(s\).*is paused`, g.says(true, "doctor"))
	}
	require.NoFileExists(t, g.Path("restored", "format"))
}
