package importer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// In the real state, 1001 and 1002 are paired on Telegram.
func TestNoSenderGetsMoreThanTheyHad(t *testing.T) {
	race.SkipBulk(t)
	for telegram, wanted := range map[string]string{
		``: "owners [1001] allow [] paired [telegram:1002 member] groups [none]",
		`dmPolicy: "allowlist", allowFrom: ["tg:7", "@name", "*"]`:                "owners [] allow [7] paired [] groups [none]",
		`dmPolicy: "disabled", allowFrom: [1001], groups: {"-5": {}}`:             "owners [] allow [] paired [] groups [none]",
		`dmPolicy: "open", allowFrom: ["*"], groupPolicy: "open"`:                 "owners [1001] allow [*] paired [] groups [*]",
		`allowFrom: ["accessGroup:team", "accessGroup:other"], groups: {"*": {}}`: "owners [1001] allow [8] paired [telegram:1002 member] groups [*=8]",
		`direct: {"*": {tools: {deny: ["exec"]}}, "1001": {tools: {}}}`:           "owners [1001] allow [] paired [] groups [none]",

		`groupAllowFrom: [1001, 9], groups: {"-5": {}, "-6": {allowFrom: [1002]}, "-7": {enabled: false}, "-8": {tools: {deny: ["exec"]}}, "*": {}}`: "owners [1001] allow [] paired [telegram:1002 member] groups [-5=1001 -6=1002]",

		`groupPolicy: "disabled", groupAllowFrom: ["*"], groups: {"-5": {}}`:        "owners [1001] allow [] paired [telegram:1002 member] groups [none]",
		`allowFrom: [7], accounts: {default: {dmPolicy: "open", allowFrom: ["*"]}}`: "owners [] allow [] paired [] groups [none]",
	} {
		m := newRealMove(t)
		m.write(m.theirs("openclaw.json"), `{commands: {ownerAllowFrom: ["telegram:1001", "discord:1002", "*"]},
			accessGroups: {team: {type: "message.senders", members: {telegram: [8], discord: [9]}}},
			channels: {telegram: {botToken: "1:a", `+telegram+`}}}`)
		cfg, _ := m.settings()
		c := cfg.Channels["telegram"]
		require.Equal(t, wanted, fmt.Sprint("owners ", c.Owners, " allow ", c.AllowFrom, " paired ", m.paired(), " groups ", c.Groups), telegram)
		require.Empty(t, c.Role)
	}
}

func TestAccountsAndBindingsKeepEachSenderWithTheirAgent(t *testing.T) {
	cfg, report := newMove(t, `{
		agents: {entries: {main: {default: true}, family: {}}},
		commands: {ownerAllowFrom: ["discord:123456789012345678"]},
		bindings: [
			{agentId: "family", match: {channel: "telegram", accountId: "home"}},
			{agentId: "family", match: {channel: "slack", peer: {kind: "channel", id: "c0123"}}},
			{agentId: "family", match: {channel: "discord", guildId: "5"}},
		],
		channels: {
			telegram: {botToken: "1:a", allowFrom: [7], accounts: {home: {botToken: "2:b"}, old: {enabled: false}}},
			slack: {botToken: "b", appToken: "a", dm: {allowFrom: ["u01"]}, channels: {C0123: {users: ["U01"], requireMention: false}, general: {}}},
			discord: {token: "d", allowFrom: [123456789012345678, "user:4"], guilds: {"5": {channels: {"6": {}}}, "7": {}, "8": {roles: ["1"], channels: {"9": {}}}}},
			matrix: {homeserver: "http://127.0.0.1:1", accessToken: "m", dm: {allowFrom: ["@a:example.org"]}, groups: {"!r:example.org": {}}},
			whatsapp: {dmPolicy: "pairing"},
		},
	}`).settings()

	found := map[string]string{}
	for id, c := range cfg.Channels {
		found[id] = fmt.Sprintln(c.Token, c.Agent, c.Routes, c.Owners, c.AllowFrom, c.Groups, c.NeedsMention())
	}
	require.Equal(t, map[string]string{
		"telegram":      "1:a main [] [] [7] [none] true\n",
		"telegram-home": "2:b family [] [] [7] [none] true\n",
		"slack":         "b main [C0123=family] [] [U01] [C0123=U01] false\n",
		"discord":       "d main [] [123456789012345678] [] [6] true\n",
		"matrix":        "m main [] [] [@a:example.org] [!r:example.org=@a:example.org] true\n",
	}, found)
	for _, what := range []string{"bindings[2]: a route", "channels.whatsapp: ", "the channel telegram-old: it was off", "channels.slack.channels.general: ", "channels.discord.guilds.7: "} {
		require.Contains(t, report.leftText(), what)
	}
}

func TestAToolThatWasDeniedOrReviewedNeedsAnOwner(t *testing.T) {
	for settings, wanted := range map[string]string{
		``:                                       "workspace",
		`tools: {profile: "coding"}`:             "workspace message restart",
		`tools: {deny: ["Web_*", "bash"]}`:       "workspace exec web_fetch",
		`tools: {exec: {mode: "allowlist"}}`:     "workspace exec",
		`tools: {exec: {security: "deny"}}`:      "workspace exec",
		`tools: {deny: ["group:automation"]}`:    "workspace cron restart",
		`channels: {telegram: {allowFrom: [7]}}`: "workspace cron",

		`tools: {toolsBySender: {"*": {deny: ["write"]}}}`:                                  "workspace write",
		`agents: {entries: {main: {tools: {deny: ["write", "edit", "exec"]}}}}`:             "read-only",
		`tools: {profile: "messaging", alsoAllow: ["read", "group:web", "group:sessions"]}`: "read-only memory_search cron",
		`agents: {defaults: {sandbox: {mode: "all", workspaceAccess: "ro"}}}`:               "read-only web_fetch memory_search message cron",

		`agents: {defaults: {sandbox: {mode: "all", workspaceAccess: "rw"}}}, tools: {sandbox: {tools: {deny: ["exec"]}}}`: "workspace exec web_fetch memory_search message cron restart",

		`tools: {alsoAllow: ["exec"]}, agents: {entries: {main: {tools: {profile: "messaging", alsoAllow: ["read", "web_fetch"]}}}}`: "read-only memory_search cron",

		`tools: {subagents: {tools: {deny: ["exec"]}}}`:                  "workspace sessions_spawn",
		`tools: {subagents: {tools: {deny: ["gateway", "cron"]}}}`:       "workspace",
		`tools: {web: {fetch: {ssrfPolicy: {blockedHostnames: ["a"]}}}}`: "workspace web_fetch",
		`tools: {exec: {host: "node"}}`:                                  "workspace exec",
		`tools: {deny: [" exec "]}`:                                      "workspace exec",
		`tools: {allow: ["g*", "read", "web_*", "sessions_*", "m*"]}`:    "read-only cron",
		`cron: {enabled: false}, commands: {restart: false}`:             "workspace cron restart",
	} {
		cfg, _ := newMove(t, "{"+settings+"}").settings()
		a := cfg.Agents["main"]
		require.Equal(t, wanted, strings.Join(append([]string{string(a.Access)}, a.Ask...), " "), settings)
	}
}

func TestTheHostsOwnLimitOnCommandsCounts(t *testing.T) {
	m := newRealMove(t)
	m.sql(stateFile, `INSERT OR REPLACE INTO exec_approvals_config (config_key, raw_json, has_socket_token, agent_count, allowlist_count, updated_at_ms)
		VALUES ('current', '{"agents": {"main": {"security": "allowlist"}}}', 0, 1, 0, 1)`)
	cfg, _ := m.settings()
	require.Contains(t, cfg.Agents["main"].Ask, "exec")
}

func TestAChatsOwnPermissionModeCounts(t *testing.T) {
	m := newRealMove(t)
	m.sql(agentFile, `UPDATE session_nodes SET entry_json = json_set(entry_json, '$.permissionMode', 'guarded') WHERE session_key LIKE '%:1002'`)
	cfg, _ := m.settings()
	require.Contains(t, cfg.Agents["main"].Ask, "exec")
}

func TestOnlyThoseWhoHadCommandsKeepThem(t *testing.T) {
	for commands, wanted := range map[string][]string{
		``:                                      nil,
		`allowFrom: {"*": ["*"]}`:               nil,
		`allowFrom: {discord: [9]}`:             nil,
		`allowFrom: {"*": [7]}`:                 {"7"},
		`allowFrom: {"*": [7], telegram: [8]}`:  {"8"},
		`allowFrom: {"*": ["*"], telegram: []}`: {"none"},
		`text: false`:                           {"none"},
	} {
		cfg, _ := newMove(t, `{commands: {`+commands+`}, channels: {telegram: {botToken: "1:a", allowFrom: [7, 8]}}}`).settings()
		require.Equal(t, wanted, cfg.Channels["telegram"].CommandsFrom, commands)
	}
}

func TestAGroupWithAnEmptyListOrAMentionRuleOfItsOwnIsListed(t *testing.T) {
	cfg, report := newMove(t, `{channels: {telegram: {botToken: "1:a", allowFrom: [7],
		groups: {"-5": {skills: []}, "-6": {requireMention: false}, "-7": {}}}}}`).settings()

	require.Equal(t, []string{"-6=7", "-7=7"}, cfg.Channels["telegram"].Groups)
	require.Contains(t, report.leftText(), "channels.telegram.groups.-5: it was off, or had limits")
	require.Contains(t, report.leftText(), "answering unasked in telegram:-6: ")
}

func TestWorkSentToAMembersSessionRunsWithLessThanAnOwnersRole(t *testing.T) {
	m := newRealMove(t)
	m.sql(agentFile, `DELETE FROM transcript_events`)
	m.sql(agentFile, `INSERT INTO transcript_events (session_id, seq, event_json, created_at)
		SELECT session_id, 1, `+quoted(said("user", "It does not say who wrote this."))+`, 1 FROM session_windows`)
	m.run()

	for name, wanted := range map[string]string{ownersChat: "", "main:telegram:1002": "guest", "main:telegram:-1005000:7": "guest"} {
		var state struct{ Least string }
		found, err := actors.Read(t.Context(), m.store, tenant, persistence.SnapshotKey(session.KindName, name), &state)
		require.NoError(t, err)
		require.True(t, found, name)
		require.Equal(t, wanted, state.Least, name)
	}
}
