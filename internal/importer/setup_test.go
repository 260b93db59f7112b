package importer

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/cron"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/memory"
)

const (
	stateFile = "state/openclaw.sqlite"
	agentFile = "agents/main/agent/openclaw-agent.sqlite"

	ownersChat = "main:telegram:1001"
)

// move is a home with OpenClaw's state in it, and Holdfast's store.
type move struct {
	*testing.T
	options Options
	env     map[string]string
	store   *memory.Store
}

// unclosed outlives each import.
type unclosed struct{ persistence.Store }

func (unclosed) Close() error { return nil }

// newMove has a config and nothing else.
func newMove(t *testing.T, settings string) *move {
	home := t.TempDir()
	t.Setenv("HOME", home)
	m := &move{T: t, env: map[string]string{}, store: memory.New()}
	dir := filepath.Join(home, ".openclaw")
	m.options = Options{
		From:   openclaw.Place{Dir: dir, File: filepath.Join(dir, "openclaw.json"), Home: home, Getenv: func(name string) string { return m.env[name] }},
		Config: filepath.Join(home, ".holdfast", "holdfast.yaml"),
		Known:  config.Known{APIs: []string{"openai-chat", "openai-responses", "anthropic"}, ChannelTypes: []string{"telegram", "slack", "discord", "matrix"}},
		Now:    time.Date(2027, 2, 1, 12, 0, 0, 0, time.UTC),

		OpenStore: func(config.Config) (persistence.Store, error) { return unclosed{m.store}, nil },
	}
	m.write(m.theirs("openclaw.json"), settings)
	return m
}

// databases keeps the content of those that have been built, which takes longer than most tests.
var databases sync.Map

// newRealMove has the state that OpenClaw wrote.
func newRealMove(t *testing.T) *move {
	m := newMove(t, fixture(t, "openclaw.json"))
	m.write(m.theirs("models.json5"), fixture(t, "models.json5"))
	m.write(m.theirs(".env"), "SCRIPTED_KEY=placeholder-model-key\n")
	m.write(m.theirs("workspace/MEMORY.md"), "The kettle is blue.")
	m.write(m.theirs("workspace/skills/tea/SKILL.md"), "---\ndescription: Make tea.\n---\n")
	for file, statements := range map[string]string{stateFile: "state.sql", agentFile: "agent.sql"} {
		if built, ok := databases.Load(file); ok {
			m.write(m.theirs(file), built.(string))
			continue
		}
		m.sql(file, fixture(t, statements))
		databases.Store(file, m.read(m.theirs(file)))
	}
	return m
}

func fixture(t testing.TB, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(text)
}

func (m *move) theirs(name string) string { return filepath.Join(m.options.From.Dir, name) }

func (m *move) ours(name string) string { return filepath.Join(filepath.Dir(m.options.Config), name) }

func (m *move) workspace(name string) string { return m.ours("workspaces/default/main/" + name) }

func (m *move) write(path, text string) {
	require.NoError(m, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(m, os.WriteFile(path, []byte(text), 0o600))
}

func (m *move) read(path string) string {
	text, err := os.ReadFile(path)
	require.NoError(m, err)
	return string(text)
}

func (m *move) edit(path, old, replacement string) {
	require.Contains(m, m.read(path), old)
	m.write(path, strings.Replace(m.read(path), old, replacement, 1))
}

func (m *move) sql(file, statements string) {
	require.NoError(m, os.MkdirAll(filepath.Dir(m.theirs(file)), 0o700))
	db, err := sqlite3.Open(m.theirs(file))
	require.NoError(m, err)
	require.NoError(m, db.Exec("PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF; BEGIN;"+statements+"; COMMIT"))
	require.NoError(m, db.Close())
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// addSession gives OpenClaw a session with these events, or more of them.
func (m *move) addSession(key string, events ...string) {
	id := quoted("id-" + key)
	var sql strings.Builder
	fmt.Fprintf(&sql, `INSERT OR IGNORE INTO session_nodes (session_key, current_session_id, entry_json, updated_at) VALUES (%[1]s, %[2]s, '{}', 1);
		INSERT OR IGNORE INTO session_windows (session_id, session_key, created_at, updated_at) VALUES (%[2]s, %[1]s, 1, 1);`, quoted("agent:main:"+key), id)
	for _, event := range events {
		fmt.Fprintf(&sql, `INSERT INTO transcript_events (session_id, seq, event_json, created_at)
			SELECT %[1]s, coalesce(max(seq), 0) + 1, %[2]s, 1790000000000 FROM transcript_events WHERE session_id = %[1]s;`, id, quoted(event))
	}
	m.sql(agentFile, sql.String())
}

func said(role, text string) string {
	return fmt.Sprintf(`{"type":"message","message":{"role":%q,"content":%q}}`, role, text)
}

func (m *move) run() *Report {
	m.Helper()
	report, err := Run(m.Context(), m.options)
	require.NoError(m, err)
	return report
}

// settings imports, and returns the config as a gateway reads it.
func (m *move) settings() (config.Config, *Report) {
	m.Helper()
	report := m.run()
	for _, name := range report.Variables {
		m.Setenv(name, "http://127.0.0.1/"+name)
	}
	cfg, err := config.Load(m.options.Config, m.options.Known)
	require.NoError(m, err)
	return cfg, report
}

func (r *Report) leftText() string {
	var text strings.Builder
	for _, note := range r.Left {
		fmt.Fprintf(&text, "%s: %s\n", note.What, note.Why)
	}
	return text.String()
}

func stored[T any](m *move, prefix persistence.Key) []T {
	records, err := m.store.Scan(context.Background(), tenant, persistence.Range{Prefix: prefix})
	require.NoError(m, err)
	values, err := actors.DecodeAll[T](records)
	require.NoError(m, err)
	return values
}

func (m *move) entries(name string) []agent.Entry {
	return stored[agent.Entry](m, persistence.NewKey("entry", name))
}

func (m *move) transcript(name string) string {
	text, err := json.Marshal(m.entries(name))
	require.NoError(m, err)
	return string(text)
}

// storedJob is as much of a job's snapshot as the tests look at.
type storedJob struct {
	cron.Definition
	cron.Creator
	Paused string
}

func (m *move) jobs() map[string]storedJob {
	jobs := map[string]storedJob{}
	for _, snapshot := range stored[struct{ Job storedJob }](m, persistence.SnapshotsKey(cron.KindName)) {
		jobs[snapshot.Job.Name] = snapshot.Job
	}
	return jobs
}

func (m *move) paired() (senders []string) {
	for _, host := range stored[struct{ Paired []channels.Paired }](m, persistence.SnapshotsKey(channels.KindName)) {
		for _, p := range host.Paired {
			senders = append(senders, fmt.Sprintf("%s:%s %s", p.Channel, p.Sender, p.Role))
		}
	}
	return senders
}

// tree describes all that is in a folder: with times, whether anything was touched.
func (m *move) tree(dir string, times bool) map[string]string {
	tree := map[string]string{}
	require.NoError(m, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if tree[path] = info.Mode().String(); times {
			tree[path] += info.ModTime().String()
		}
		if info.Mode().IsRegular() {
			tree[path] += fmt.Sprintf("%x", sha256.Sum256([]byte(m.read(path))))
		}
		return nil
	}))
	return tree
}

func (m *move) dump() map[string]string {
	all := map[string]string{}
	for entry, err := range m.store.Dump(m.Context(), tenant) {
		require.NoError(m, err)
		all[fmt.Sprint(entry.Sort, entry.Key, entry.Name, len(entry.Value))] = string(entry.Value)
	}
	return all
}
