package openclaw

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// State is what the agents share.
type State struct {
	Pairings []Pairing
	Jobs     []Job
	Profiles []Profile
	Exec     ExecApprovals
	// Others is how many rows there are of each thing that is not read, by what a person calls it.
	Others map[string]int

	secrets   map[string]string
	databases []string // the agents that have had one
}

// Pairing is a sender who was approved for direct messages.
type Pairing struct {
	Channel, Account, Sender string
	Since                    time.Time
}

// Job is a scheduled job.
type Job struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Agent       string `json:"agentId"`
	Session     string `json:"sessionKey"`
	Target      string `json:"sessionTarget"`
	Declaration string `json:"declarationKey"` // set if OpenClaw or a plugin made it
	Schedule    struct {
		Kind     string `json:"kind"`
		At       string `json:"at"`
		EveryMS  int64  `json:"everyMs"`
		AnchorMS int64  `json:"anchorMs"`
		Cron     string `json:"expr"`
		Zone     string `json:"tz"`
	} `json:"schedule"`
	Payload  Payload `json:"payload"`
	Delivery struct {
		Mode    string          `json:"mode"`
		Channel string          `json:"channel"`
		Account string          `json:"accountId"`
		To      string          `json:"to"`
		Thread  json.RawMessage `json:"threadId"` // a string or a number
	} `json:"delivery"`
	Trigger *struct{} `json:"trigger"`
	Creator struct {
		Source string `json:"source"`
		ID     string `json:"id"`
	} `json:"createdActor"`

	Enabled   bool   `json:"-"`
	Checklist string `json:"-"`
}

// Payload is what a job does.
type Payload struct {
	Kind    string  `json:"kind"`
	Message string  `json:"message"`
	Text    string  `json:"text"`
	Model   string  `json:"model"`
	Seconds float64 `json:"timeoutSeconds"`

	Argv  []string          `json:"argv"`
	Dir   string            `json:"cwd"`
	Env   map[string]string `json:"env"`
	Input string            `json:"input"`

	Tools []string `json:"toolsAllow"`
	// UsualTools says that Tools is only a record of what its creator had.
	UsualTools bool `json:"toolsAllowIsDefault"`
}

// Profile is a sign-in to a provider.
type Profile struct {
	ID       string     `json:"-"`
	Type     string     `json:"type"`
	Provider string     `json:"provider"`
	Key      string     `json:"key"`
	KeyRef   *Reference `json:"keyRef"`

	// These are not carried, and only blanked out.
	Token   string `json:"token"`
	Access  string `json:"access"`
	Refresh string `json:"refresh"`
}

// ExecApprovals is the host's own limit on commands, beside the config's.
type ExecApprovals struct {
	Defaults ExecRule            `json:"defaults"`
	Agents   map[string]ExecRule `json:"agents"`
}

// ExecRule is that limit for one agent.
type ExecRule struct {
	Security string `json:"security"`
	Ask      string `json:"ask"`
}

func readState(path string) (State, error) {
	s := State{Others: map[string]int{}, secrets: map[string]string{}}
	db, err := openDatabase(path, stateSchema)
	if db == nil {
		return s, err
	}
	defer db.close()

	err = errors.Join(
		db.each(`SELECT channel_key, account_id, entry, updated_at FROM channel_pairing_allow_entries ORDER BY 1, 2, sort_order`, s.readPairing),
		db.each(`SELECT job_id, job_json, enabled, content FROM cron_jobs LEFT JOIN cron_job_scratch USING (store_key, job_id) ORDER BY sort_order`, s.readJob),
		db.each(`SELECT raw_json FROM exec_approvals_config`, func(row *sqlite3.Stmt) error { return decode("the approvals", row.ColumnRawText(0), &s.Exec) }),
		db.each(`SELECT value_json FROM config_machine_state WHERE state_key = 'authProfiles.store'`, profilesInto(&s.Profiles)),
		db.each(`SELECT agent_id FROM agent_databases`, func(row *sqlite3.Stmt) error {
			s.databases = append(s.databases, row.ColumnText(0))
			return nil
		}),
		s.countOthers(db),
	)
	if err == nil && db.has("secret_store_entries") {
		err = db.each(`SELECT name, value FROM secret_store_entries WHERE scope_kind = 'team' AND deleted_at_ms IS NULL`, func(row *sqlite3.Stmt) error {
			s.secrets[row.ColumnText(0)] = row.ColumnText(1)
			return nil
		})
	}
	return s, err
}

// decode names what was unreadable, and quotes none of it.
func decode[T any](what string, text []byte, value *T) error {
	if json.Unmarshal(text, value) != nil {
		return fmt.Errorf("%s cannot be read", what)
	}
	return nil
}

func (s *State) readPairing(row *sqlite3.Stmt) error {
	s.Pairings = append(s.Pairings, Pairing{row.ColumnText(0), row.ColumnText(1), row.ColumnText(2), time.UnixMilli(row.ColumnInt64(3))})
	return nil
}

func (s *State) readJob(row *sqlite3.Stmt) error {
	job := Job{ID: row.ColumnText(0), Enabled: row.ColumnBool(2), Checklist: row.ColumnText(3)}
	err := decode("the job "+job.ID, row.ColumnRawText(1), &job)
	s.Jobs = append(s.Jobs, job)
	return err
}

func profilesInto(all *[]Profile) func(*sqlite3.Stmt) error {
	return func(row *sqlite3.Stmt) error {
		var store struct {
			Profiles map[string]Profile `json:"profiles"`
		}
		err := decode("the sign-ins", row.ColumnRawText(0), &store)
		for _, id := range slices.Sorted(maps.Keys(store.Profiles)) {
			profile := store.Profiles[id]
			profile.ID = id
			*all = append(*all, profile)
		}
		return err
	}
}

// rows are some of a table's, and what a person calls them.
type rows struct{ name, table, where string }

func (s *State) countOthers(db *database) error {
	return db.count(s.Others, []rows{
		{"open pairing requests", "channel_pairing_requests", "true"},
		{"paired devices", "device_pairing_paired", "true"},
		{"sign-ins to MCP servers", "mcp_oauth_stores", "true"},
		{"standing approvals", "operator_approval_standing_grants", "true"},
		{"skills in the library", "skill_library_entries", "true"},
		{"records of tasks and job runs", "task_runs", "true"},
		{"meeting transcripts", "meeting_transcript_sessions", "true"},
		{"replies that OpenClaw had yet to send", "delivery_queue_entries", "status = 'pending'"},
		{"messages that OpenClaw had yet to take up", "channel_ingress_events", "status IN ('pending', 'claimed')"},
	})
}

// count adds how many there are of each sort.
func (db *database) count(counts map[string]int, sorts []rows) error {
	for _, sort := range sorts {
		if !db.has(sort.table) {
			continue
		}
		err := db.each(`SELECT count(*) FROM `+sort.table+` WHERE `+sort.where, func(row *sqlite3.Stmt) error {
			counts[sort.name] += row.ColumnInt(0)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
