package openclaw

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// Agent is one agent's database.
type Agent struct {
	ID       string
	Profiles []Profile
	Sessions []Session // the last used first

	db *database
}

// Session is a conversation, without its messages.
type Session struct {
	Key string // after agent:ID:
	// Permissions is its own mode, if it has one: read-only, guarded, workspace or full.
	Permissions string
	// Chat is where it was last held, if in a chat.
	Chat struct{ Channel, Account, Peer, Native, Thread string }

	windows []string // the ids of its transcripts, the present one last
}

// AgentEntries returns the config's entry for each agent, in either of its two forms.
func (s *Source) AgentEntries() map[string]*Setting {
	entries := map[string]*Setting{}
	for _, entry := range s.Config.At("agents", "list").Items() {
		entries[strings.ToLower(entry.At("id").Text())] = entry
	}
	for _, id := range s.Config.At("agents", "entries").Keys() {
		entries[strings.ToLower(id)] = s.Config.At("agents", "entries", id)
	}
	if len(entries) == 0 {
		entries["main"] = nil
	}
	return entries
}

// AgentDir returns the folder of an agent's own state.
func (s *Source) AgentDir(id string, entry *Setting) string {
	if dir := entry.At("agentDir").Text(); dir != "" {
		return s.Path(dir)
	}
	return filepath.Join(s.Dir, "agents", id, "agent")
}

func (s *Source) openAgents() error {
	entries := s.AgentEntries()
	dirs := map[string]string{}
	found, err := os.ReadDir(filepath.Join(s.Dir, "agents"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range found {
		if !entry.Type().IsRegular() {
			dirs[entry.Name()] = filepath.Join(s.Dir, "agents", entry.Name(), "agent")
		}
	}
	for id, entry := range entries {
		dirs[id] = s.AgentDir(id, entry)
	}

	for _, id := range slices.Sorted(maps.Keys(dirs)) {
		path := filepath.Join(dirs[id], "openclaw-agent.sqlite")
		db, err := openDatabase(path, agentSchema)
		switch _, configured := entries[id]; {
		case err != nil:
			return err
		case db == nil && configured && slices.Contains(s.State.databases, id):
			return damaged(path, errors.New("it is gone"))
		case db == nil:
			continue
		}
		a := &Agent{ID: id, db: db}
		s.Agents = append(s.Agents, a)
		if err := a.read(s.State.Others); err != nil {
			return err
		}
	}
	return nil
}

func (a *Agent) read(others map[string]int) error {
	const sessions = `
		SELECT n.session_key, w.session_id, c.channel, c.account_id, c.peer_id, c.native_channel_id, c.thread_id,
			n.entry_json ->> 'permissionMode'
		FROM session_nodes n JOIN session_windows w USING (session_key)
		LEFT JOIN conversations c ON c.conversation_id = coalesce(w.primary_conversation_id, (
			SELECT conversation_id FROM session_conversations
			WHERE session_id = w.session_id AND role = 'participant' ORDER BY last_seen_at DESC))
		ORDER BY n.updated_at DESC, n.session_key, w.session_id = n.current_session_id, w.created_at`

	return errors.Join(
		a.db.each(sessions, a.readWindow),
		a.db.each(`SELECT store_json FROM auth_profile_store`, profilesInto(&a.Profiles)),
		a.db.count(others, []rows{
			{"archives of deleted or reset sessions", "session_transcript_archives", "true"},
			{"standing intents", "standing_intents", "true"},
			{"sessions' own choices of a model", "session_nodes", "entry_json ->> 'modelOverride' IS NOT NULL"},
		}),
	)
}

func (a *Agent) readWindow(row *sqlite3.Stmt) error {
	key := strings.TrimPrefix(row.ColumnText(0), "agent:"+a.ID+":")
	if len(a.Sessions) == 0 || a.Sessions[len(a.Sessions)-1].Key != key {
		a.Sessions = append(a.Sessions, Session{Key: key, Permissions: row.ColumnText(7)})
	}
	s := &a.Sessions[len(a.Sessions)-1]
	s.windows = append(s.windows, row.ColumnText(1))
	if c := &s.Chat; row.ColumnText(2) != "" {
		c.Channel, c.Account, c.Peer, c.Native, c.Thread = row.ColumnText(2), row.ColumnText(3), row.ColumnText(4), row.ColumnText(5), row.ColumnText(6)
	}
	return nil
}
