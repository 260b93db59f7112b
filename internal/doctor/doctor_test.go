package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/models/anthropic"
	"github.com/holdfast-gateway/holdfast/agent/models/openai"
	"github.com/holdfast-gateway/holdfast/agent/models/responses"
	"github.com/holdfast-gateway/holdfast/agent/tools/mcp"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/channels/discord"
	"github.com/holdfast-gateway/holdfast/channels/matrix"
	"github.com/holdfast-gateway/holdfast/channels/slack"
	"github.com/holdfast-gateway/holdfast/channels/telegram"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/keyring"
	"github.com/holdfast-gateway/holdfast/internal/sandbox"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/memory"
)

func subject(t *testing.T) Subject {
	dir := filepath.Join(t.TempDir(), "state")
	require.NoError(t, os.Mkdir(dir, 0o700))
	keys, err := keyring.Open(dir, config.Encryption{})
	require.NoError(t, err)
	return Subject{
		Config: config.Config{StateDir: dir, Agents: map[string]config.Agent{"main": {Model: "p/m", Workspace: filepath.Join(dir, "work")}}, Recovery: config.Recovery{BreakerBoots: 3}},
		Store:  memory.New(), Keyring: keys, Sandbox: func() sandbox.Support { return sandbox.Support{} },
	}
}

// found returns a check's findings as lines, and requires each that is not well to name a cure.
func found(t *testing.T, report Report, check string) string {
	var lines []string
	for _, f := range report.Findings {
		require.Equal(t, f.Level == Warning || f.Level == Failure, f.Cure != "", "%+v", f)
		if f.Check == check {
			lines = append(lines, fmt.Sprintf("%s: %s", f.Level, f.Message))
		}
	}
	return strings.Join(lines, "\n")
}

func TestAFindingIsFixedOnlyIfItIsGoneAfterwards(t *testing.T) {
	broken := map[string]bool{"mends": true, "pretends": true, "fails": true}
	check := Check{Name: "c", Run: func(context.Context) (all []Finding) {
		for _, name := range []string{"mends", "pretends", "fails"} {
			if broken[name] {
				all = append(all, Finding{Level: Failure, Message: name, Cure: "fix it", Fix: func(context.Context) error {
					if broken[name] = name != "mends"; name == "fails" {
						return errors.New("no way")
					}
					return nil
				}})
			}
		}
		return all
	}}

	require.Equal(t, 3, Run(t.Context(), false, check).Count(Failure))
	require.Equal(t, "fixed: mends\nfailure: pretends\nfailure: fails; the fix failed: no way", found(t, Run(t.Context(), true, check), "c"))
}

func TestEachBrokenInvariantOfTheStoreIsFound(t *testing.T) {
	record := func(value string, parts ...string) persistence.Entry {
		return persistence.Entry{Sort: persistence.RecordEntry, Key: persistence.NewKey(parts...), Value: []byte(value)}
	}
	snapshot := func(value string) persistence.Entry { return record(value, "actor", "session", "main:chat:李") }
	entry := func(n uint64) persistence.Entry { return record("{}", "entry", "main:chat:李", persistence.Number(n)) }
	busy := persistence.Entry{Sort: persistence.AgendaEntry, Kind: "session", Name: "main:chat:李", Agenda: persistence.Agenda{Busy: true}}

	for want, entries := range map[string][]persistence.Entry{
		"^ok: 3 record.* 1 session.*$":       {snapshot(`{"last":2,"turn":{}}`), entry(1), entry(2), busy},
		"^ok: 1 record":                      {snapshot(`{"last":2,"purge":{"after":2,"through":2}}`)},
		"1 of its 2 entries are missing":     {snapshot(`{"last":2}`), entry(2)},
		"reaches entry 2, .* only 1":         {snapshot(`{"last":1}`), entry(1), entry(2)},
		"not in the index of unfinished":     {snapshot(`{"turn":{}}`)},
		"its snapshot is unreadable":         {snapshot(`{"last":"two"}`)},
		`"usage/day" of default is unread`:   {record("{", "usage", "day")},
		"message for default/session/x is":   {{Sort: persistence.ItemEntry, Kind: "session", Name: "x", Value: []byte("{")}},
		"tenant acme: the keyring is missin": {record(`{"state":"active","settings":"AAAA"}`, "tenant", "acme")},
	} {
		s := subject(t)
		require.NoError(t, s.Store.Load(t.Context(), persistence.DefaultTenant, func(yield func(persistence.Entry, error) bool) {
			for _, entry := range entries {
				if !yield(entry, nil) {
					return
				}
			}
		}))
		require.Regexp(t, want, found(t, s.Examine(t.Context(), true), "store"))
	}

	s := subject(t)
	require.NoError(t, s.Store.Load(t.Context(), "stray", func(yield func(persistence.Entry, error) bool) { yield(record("1", "x"), nil) }))
	require.Contains(t, found(t, s.Examine(t.Context(), false), "store"), "stray, which is not on record")
}

func TestANameThatATenantChoseStaysOneWordInACure(t *testing.T) {
	s := subject(t)
	require.NoError(t, s.Store.Load(t.Context(), "acme", func(yield func(persistence.Entry, error) bool) {
		yield(persistence.Entry{Sort: persistence.RecordEntry, Key: persistence.NewKey("actor", "session", "main:api:a; $(b)"), Value: []byte(`{"tombstone":{}}`)}, nil)
	}))
	require.Contains(t, s.survey(t.Context()).tombstones()[0].Cure, "`holdfast sessions show 'main:api:a; $(b)' --tenant acme`")
}

func TestOpenSecretsAndDraftsAreMendedOnlyWhenAskedFor(t *testing.T) {
	s := subject(t)
	token, draft := filepath.Join(s.Config.StateDir, "token"), filepath.Join(s.Config.StateDir, ".holdfast-draft-1")
	require.NoError(t, errors.Join(
		os.WriteFile(token, nil, 0o600), os.Chmod(token, 0o644), os.Chmod(s.Config.StateDir, 0o755),
		os.MkdirAll(filepath.Join(draft, "draft"), 0o700), os.WriteFile(s.Config.Agents["main"].Workspace, nil, 0o600),
	))

	for range 2 {
		report := s.Examine(t.Context(), false)
		require.Regexp(t, "^warning: .* state directory.*\nfailure: .* API token.*\nfailure: .* cannot use its workspace.*$", found(t, report, "permissions"))
		require.Contains(t, found(t, report, "disk"), "was killed, and left "+draft)
	}
	require.Regexp(t, "^fixed: .*\nfixed: .*\nfailure: .* cannot use its workspace.*$", found(t, s.Examine(t.Context(), true), "permissions"))
	require.NoDirExists(t, draft)
}

func TestADiskIsJudgedByItsSpaceAndItsInodes(t *testing.T) {
	require.Equal(t, []Level{Failure, Warning, OK, Failure, OK}, []Level{
		judgeDisk("d", "", 255<<20, 9000, 9000)[0].Level, judgeDisk("d", "", 256<<20, 9000, 9000)[0].Level, judgeDisk("d", "", 1<<30, 9000, 9000)[0].Level,
		judgeDisk("d", "", 1<<40, 9000, 5)[0].Level, judgeDisk("d", "", 1<<40, 0, 0)[0].Level,
	})
}

func TestAMissingSandboxMattersOnlyToAgentsThatNeedOne(t *testing.T) {
	s := subject(t)
	require.Equal(t, "ok: none", found(t, s.Examine(t.Context(), false), "sandbox"))
	s.Config.Agents["coder"] = config.Agent{Access: config.AccessWorkspace, Workspace: s.Config.StateDir}
	require.Contains(t, found(t, s.Examine(t.Context(), false), "sandbox"), "warning: none; so each command of coder")
}

func TestAnMCPServerThatIsDownIsNamedWithoutItsOutput(t *testing.T) {
	s := subject(t)
	s.Running = &Running{MCP: []mcp.Status{{ID: "files", State: mcp.Down, Detail: "it printed a secret"}, {ID: "other"}}}
	require.Equal(t, "warning: the server files is down", found(t, s.Examine(t.Context(), false), "mcp"))
}

// answering serves one answer, and returns its address and the requests that it has had.
func answering(t *testing.T, status int, body string) (*httptest.Server, chan string) {
	requests := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- r.Method + " " + r.URL.Path
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return server, requests
}

func TestAProviderIsAskedOnlyForItsModels(t *testing.T) {
	const key = "sk-0123456789abcdef"
	for _, factory := range []func(string, config.Provider) (agent.Provider, error){openai.New, responses.New, anthropic.New} {
		for status, want := range map[int]string{200: "^ok: provider p answers$", 404: "^ok: .*untested", 401: "^failure: .*refused the API key", 500: "^failure: .*HTTP 500"} {
			server, requests := answering(t, status, `{"error":{"message":"about `+key+`"}}`)
			s := subject(t)
			s.Provider, s.Config.Providers = factory, map[string]config.Provider{"p": {BaseURL: server.URL + "/v1", APIKey: key}}

			got := found(t, s.Examine(t.Context(), false), "models")
			require.Regexp(t, want, got)
			require.NotContains(t, got, key)
			require.Equal(t, "GET /v1/models", <-requests)
			require.Empty(t, requests)

			server.Close()
			require.Contains(t, found(t, s.Examine(t.Context(), false), "models"), "could not be reached")
		}
	}
}

func TestAChannelIsAskedOnlyWhoItIs(t *testing.T) {
	for _, platform := range []struct {
		factory       channels.Factory
		token, asks   string
		refusalStatus int
		refusal       string
	}{
		{telegram.New, "42:secret-token", "POST /bot42:secret-token/getMe", 401, `{"ok":false,"error_code":401}`},
		{slack.New, "xoxb-secret-token", "POST /auth.test", 200, `{"ok":false,"error":"invalid_auth"}`},
		{discord.New, "MTIzNDU2Nzg5MDEyMzQ1Njc4.secret-token.abcdefghijklmnopqrstuvwxyz0", "GET /v10/gateway/bot", 401, `{}`},
		{matrix.New, "secret-token", "GET /_matrix/client/v3/account/whoami", 401, `{"errcode":"M_UNKNOWN_TOKEN"}`},
	} {
		examine := func(server *httptest.Server) string {
			s := subject(t)
			s.Adapter = func(c config.Channel) (channels.Adapter, error) { return platform.factory(c, logrus.New()) }
			settings := config.Channel{Token: platform.token, APIURL: server.URL}
			if strings.HasPrefix(platform.token, "xoxb") {
				settings.AppToken = "xapp-secret-token"
			}
			s.Config.Channels = map[string]config.Channel{"c": settings}
			got := found(t, s.Examine(t.Context(), false), "channels")
			require.NotContains(t, got, "secret-token")
			return got
		}

		server, requests := answering(t, 200, `{"ok":true,"result":{},"user_id":"@bot:example.org"}`)
		require.Equal(t, "ok: channel c answers, and takes the token", examine(server))
		require.Equal(t, platform.asks, <-requests)
		require.Empty(t, requests)
		server.Close()
		require.Contains(t, examine(server), "failure: channel c: cannot reach")

		server, _ = answering(t, platform.refusalStatus, platform.refusal)
		require.Regexp(t, "^failure: .*refuse", examine(server))
	}
}
