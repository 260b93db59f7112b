package stock

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ncruces/go-sqlite3"
)

// These have only the tables and columns that an import reads.
const (
	openClawConfig = `{
	"models": {"providers": {"scripted": {"baseUrl": %q, "api": "openai-completions", "models": [{"id": "model"}]}}},
	"agents": {"defaults": {"model": {"primary": "scripted/model"}}}
}`
	openClawState = `PRAGMA user_version = 18;
CREATE TABLE channel_pairing_allow_entries (channel_key, account_id, entry, updated_at, sort_order);
CREATE TABLE cron_jobs (store_key, job_id, job_json, enabled, sort_order);
CREATE TABLE cron_job_scratch (store_key, job_id, content);
CREATE TABLE exec_approvals_config (raw_json);
CREATE TABLE config_machine_state (state_key, value_json);
CREATE TABLE agent_databases (agent_id);`

	openClawAgent = `PRAGMA user_version = 23;
CREATE TABLE auth_profile_store (store_json);
CREATE TABLE conversations (conversation_id PRIMARY KEY, channel, account_id, peer_id, native_channel_id, thread_id);
CREATE TABLE session_conversations (session_id, conversation_id, role, last_seen_at);
CREATE TABLE session_nodes (session_key PRIMARY KEY, current_session_id, entry_json, updated_at);
CREATE TABLE session_windows (session_id PRIMARY KEY, session_key, primary_conversation_id, created_at);
CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd, created_at, PRIMARY KEY (session_id, seq));

WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < %d)
INSERT INTO session_nodes SELECT 'agent:main:chat-' || n, 'id-' || n, '{}', n FROM s;
INSERT INTO session_windows SELECT current_session_id, session_key, NULL, 1 FROM session_nodes;

WITH RECURSIVE m(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM m WHERE n < %d)
INSERT INTO transcript_events SELECT session_id, n, json_object('type', 'message', 'id', 'event-' || n, 'message', json_object(
	'role', CASE n & 1 WHEN 1 THEN 'user' ELSE 'assistant' END,
	'content', 'Message ' || n || ' of ' || session_id || ': the landlord wrote again about the lease, and wants an answer by Friday.'
)), NULL, 1790000000000 + n FROM session_windows, m;`
)

// OpenClaw makes dir the folder of an OpenClaw whose sessions each have that many messages.
func OpenClaw(dir, modelURL string, sessions, messages int) error {
	return errors.Join(
		database(filepath.Join(dir, "state", "openclaw.sqlite"), openClawState),
		database(filepath.Join(dir, "agents", "main", "agent", "openclaw-agent.sqlite"), fmt.Sprintf(openClawAgent, sessions, messages)),
		os.WriteFile(filepath.Join(dir, "openclaw.json"), fmt.Appendf(nil, openClawConfig, modelURL), 0o600),
	)
}

func database(path, statements string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	db, err := sqlite3.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(db.Exec("PRAGMA synchronous = OFF; BEGIN;"+statements+"COMMIT"), db.Close())
}
