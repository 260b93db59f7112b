package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/stores"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
)

// installOpenClaw puts the state that OpenClaw wrote in the home folder, with this world's model and Telegram.
func installOpenClaw(ts *testscript.TestScript, w *world, _ []string) {
	rewire := strings.NewReplacer("http://127.0.0.1:9100/v1", "${MODEL_URL}", "http://127.0.0.1:9100", "${TELEGRAM_URL}", "123456:placeholder-bot-token", "${BOT_TOKEN}")
	for fixture, name := range map[string]string{
		"openclaw.json": "openclaw.json", "models.json5": "models.json5",
		"state.sql": "state/openclaw.sqlite", "agent.sql": "agents/main/agent/openclaw-agent.sqlite",
	} {
		text, err := os.ReadFile(filepath.Join("../../internal/importer/testdata", fixture))
		ts.Check(err)
		path := filepath.Join(w.home, ".openclaw", name)
		ts.Check(os.MkdirAll(filepath.Dir(path), 0o700))
		if filepath.Ext(fixture) != ".sql" {
			ts.Check(os.WriteFile(path, []byte(rewire.Replace(string(text))), 0o600))
			continue
		}
		db, err := sqlite3.Open(path)
		ts.Check(err)
		ts.Check(db.Exec("PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF;" + string(text)))
		ts.Check(db.Close())
	}
}

func TestAnImportTakesAClustersWholeDatabase(t *testing.T) {
	t.Parallel()
	cfg := config.Config{StateDir: t.TempDir(), Store: config.Store{URL: pgtest.URL(t)}, Cluster: config.Cluster{Etcd: []string{"http://etcd"}, Node: "a"}}
	store, err := openStoreForImport(t.Context(), cfg)
	require.NoError(t, err)
	_, err = store.Claim(t.Context(), persistence.Address{Tenant: persistence.DefaultTenant, Kind: "session", Name: "any"})
	require.NoError(t, err)
	require.NoError(t, store.Close())

	_, err = openStoreForImport(t.Context(), config.Config{StateDir: cfg.StateDir})
	require.ErrorIs(t, err, stores.ErrElsewhere)
}
