package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/rogpeppe/go-internal/testscript"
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
