package importer

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/memory"
)

func TestWhatIsOnlyInTheLogIsReadAndTheSourceIsNotTouched(t *testing.T) {
	m := newRealMove(t)
	live, err := sqlite3.Open(m.theirs(stateFile))
	require.NoError(t, err)
	defer live.Close()
	require.NoError(t, live.Exec(`PRAGMA journal_mode = WAL; INSERT INTO channel_pairing_allow_entries VALUES ('telegram', 'default', '1004', 9, 1)`))
	require.FileExists(t, m.theirs(stateFile+"-wal"))
	before := m.tree(m.options.From.Dir, true)

	m.run()

	require.Contains(t, m.paired(), "telegram:1004 member")
	require.Equal(t, before, m.tree(m.options.From.Dir, true))
}

func TestAWriteThatWasCutShortIsUndoneInTheCopyAlone(t *testing.T) {
	m := newRealMove(t)
	live, err := sqlite3.Open(m.theirs(stateFile))
	require.NoError(t, err)
	defer live.Close()
	require.NoError(t, live.Exec(`BEGIN; DELETE FROM channel_pairing_allow_entries`))
	require.NoError(t, live.CacheFlush())
	before := m.tree(m.options.From.Dir, true)

	m.run()

	require.Equal(t, []string{"telegram:1002 member"}, m.paired())
	require.Equal(t, before, m.tree(m.options.From.Dir, true))
}

// A name that came and went would change the folder's time.
func TestTheCopiesNeverHaveANameThatAKillCouldLeave(t *testing.T) {
	m := newRealMove(t)
	copies := t.TempDir()
	t.Setenv("TMPDIR", copies)
	require.NoError(t, os.Chtimes(copies, time.Time{}, time.Unix(1, 0)))
	before := m.tree(copies, runtime.GOOS == "linux") // Elsewhere each has one while it is empty.

	m.run()
	require.Equal(t, before, m.tree(copies, runtime.GOOS == "linux"))

	t.Setenv("TMPDIR", filepath.Join(copies, "absent"))
	_, err := Run(t.Context(), m.options)
	require.ErrorContains(t, err, "set TMPDIR")
}

func TestADryRunWritesNothingAndForetellsTheImport(t *testing.T) {
	m := newRealMove(t)
	before := m.tree(m.options.From.Home, true)
	m.options.DryRun = true
	foretold := m.run()
	require.Equal(t, before, m.tree(m.options.From.Home, true))
	require.Empty(t, m.dump())

	m.options.DryRun, foretold.DryRun = false, false
	require.Equal(t, foretold, m.run())
}

func TestADamagedSourceIsRefusedBeforeAnythingChanges(t *testing.T) {
	race.SkipBulk(t)
	alter := func(file string, change func(string) string) func(*move) {
		return func(m *move) { m.write(m.theirs(file), change(m.read(m.theirs(file)))) }
	}
	half := func(text string) string { return text[:len(text)/2] }
	for name, damage := range map[string]func(*move){
		"a config that is cut short":   alter("openclaw.json", half),
		"text after the config":        alter("openclaw.json", func(text string) string { return text + "{}" }),
		"an include that is gone":      func(m *move) { require.NoError(m, os.Remove(m.theirs("models.json5"))) },
		"a policy of the wrong form":   func(m *move) { m.edit(m.theirs("openclaw.json"), `"profile": "full"`, `"deny": "exec"`) },
		"a database that is cut short": alter(agentFile, half),
		"an empty database":            alter(stateFile, func(string) string { return "" }),
		"no database at all":           alter(stateFile, func(string) string { return strings.Repeat("text ", 2000) }),
		"a zeroed page":                alter(agentFile, func(text string) string { return text[:len(text)-4096] + strings.Repeat("\x00", 4096) }),
		"an agent's database is gone":  func(m *move) { require.NoError(m, os.Remove(m.theirs(agentFile))) },
		"the shared database is gone":  func(m *move) { require.NoError(m, os.Remove(m.theirs(stateFile))) },
		"an unreadable job":            func(m *move) { m.sql(stateFile, `UPDATE cron_jobs SET job_json = '{'`) },
		"the last session's event":     func(m *move) { m.addSession("oldest", `{"type":"message",`) },
		"a compressed event": func(m *move) {
			m.sql(agentFile, `UPDATE transcript_events SET event_zstd = x'0102' WHERE event_zstd IS NOT NULL`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newRealMove(t)
			damage(m)
			_, err := Run(t.Context(), m.options)
			require.ErrorIs(t, err, openclaw.ErrDamaged)
			require.NoDirExists(t, m.ours(""))
			require.Empty(t, m.dump())
		})
	}
}

func TestAnotherSchemaIsRefusedWithItsRemedy(t *testing.T) {
	m := newRealMove(t)
	for version, remedy := range map[string]string{"22": "openclaw doctor --fix", "24": "use a newer Holdfast"} {
		m.sql(agentFile, "PRAGMA user_version = "+version)
		_, err := Run(t.Context(), m.options)
		require.ErrorContains(t, err, remedy)
	}
}

func TestHoldfastIsNotPutInsideTheSource(t *testing.T) {
	m := newMove(t, "{}")
	require.NoError(t, os.Symlink(m.options.From.Dir, m.ours("")))
	_, err := Run(t.Context(), m.options)
	require.ErrorContains(t, err, "which an import never changes")
}

// dying is a store whose process is killed at a commit, just before or just after it is synced.
type dying struct {
	unclosed
	left  atomic.Int64
	after bool
}

var errKilled = errors.New("killed")

func (d *dying) Commit(c *persistence.Commit, done func(error)) {
	switch left := d.left.Add(-1); {
	case left > 0:
		d.Store.Commit(c, done)
	case left == 0 && d.after:
		d.Store.Commit(c, func(error) { done(errKilled) })
	default:
		done(errKilled)
	}
}

func (m *move) runUntil(commit int, after bool) (killed bool) {
	options := m.options
	store := &dying{unclosed: unclosed{m.store}, after: after}
	store.left.Store(int64(commit))
	options.OpenStore = func(config.Config) (persistence.Store, error) { return store, nil }
	_, err := Run(m.Context(), options)
	if err != nil {
		require.ErrorIs(m, err, errKilled)
	}
	return err != nil
}

func TestAKillAtEachCommitAndAgainInTheRepeatEndsAsACleanImportDoes(t *testing.T) {
	race.SkipBulk(t)
	m := newRealMove(t)
	m.run()
	records, files := m.dump(), m.tree(m.ours(""), false)

	kills := 0
	for commit := 1; commit < 100 && kills == 2*(commit-1); commit++ {
		for _, after := range []bool{false, true} {
			m.store = memory.New()
			require.NoError(t, os.RemoveAll(m.ours("")))
			if m.runUntil(commit, after) {
				kills++
			}
			m.runUntil(1+commit%2, !after)
			m.run()
			require.Equal(t, records, m.dump(), "commit %d", commit)
			require.Equal(t, files, m.tree(m.ours(""), false), "commit %d", commit)
		}
	}
	require.Greater(t, kills, 16)
}

func TestALongSessionIsOutOfTheModelsSightUntilItIsWhole(t *testing.T) {
	race.SkipBulk(t)
	const name = "main:api:openclaw-long"
	m := newRealMove(t)
	m.run()
	m.addSession("long", slices.Repeat([]string{said("user", strings.Repeat("q", 900_000)), said("assistant", "a")}, 6)...)

	require.True(t, m.runUntil(2, false))
	require.Less(t, len(m.entries(name)), 12)
	require.NotEmpty(t, m.entries(name))
	require.Empty(t, m.context(name))

	m.run()
	require.Len(t, m.context(name), 12)
}

func TestYourOwnConfigStaysAndGetsNoStrangers(t *testing.T) {
	m := newRealMove(t)
	const own = "providers: {local: {base_url: 'http://127.0.0.1:1/v1'}}\nagents: {main: {model: local/m}}\nchannels: {telegram: {token: '9:another-bot'}}\n"
	m.write(m.options.Config, own)

	report := m.run()
	require.Equal(t, own, m.read(m.options.Config))
	require.True(t, report.Proposed)
	require.Equal(t, filepath.Dir(m.options.Config), filepath.Dir(report.Config))
	require.Empty(t, m.paired())
	require.Empty(t, m.entries(ownersChat))
	require.Contains(t, report.leftText(), "the session main:main: "+awaitsConfig)

	// The same bot, where a pairing would hold in every group.
	m.edit(m.options.Config, "9:another-bot", "123456:placeholder-bot-token")
	m.run()
	require.Empty(t, m.paired())
	require.Empty(t, m.entries(ownersChat), "that sender is no owner here")

	m.write(m.options.Config, m.read(report.Config))
	m.edit(m.options.Config, "ask: [cron]", "")
	m.run()
	require.Empty(t, m.paired(), "they could make jobs")

	m.write(m.options.Config, m.read(report.Config))
	require.False(t, m.run().Proposed)
	require.Equal(t, []string{"telegram:1002 member"}, m.paired())
}
