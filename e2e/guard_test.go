package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// refusesToServe runs another gateway on the same config, and returns why it ended.
func (g *gateway) refusesToServe(env ...string) string {
	g.t.Helper()
	cmd := g.Command(g.ctx, "serve")
	cmd.Env = append(cmd.Env, env...)
	output, err := cmd.CombinedOutput()
	require.EqualError(g.t, err, "exit status 1", "%s", output)
	return string(output)
}

func TestASecondGatewayIsRefusedAndAKillLeavesNoLock(t *testing.T) {
	g := started(t)
	model := g.stallModel(1)
	g.Telegram.Say(alice, "hello")
	receive(g, model.stalled)

	require.Contains(t, g.refusesToServe(), fmt.Sprintf("(pid %d); stop it", g.PID()))
	require.True(t, g.Ready(g.ctx))
	require.Len(t, g.Model.Requests(), 1, "the second gateway took up no work")

	// In a container, the dead gateway's pid belongs to a live process again.
	g.kill()
	require.NoError(t, os.WriteFile(g.Path("state", "lock"), fmt.Append(nil, os.Getpid()), 0o600))
	g.start()

	require.Equal(t, []string{"hello"}, g.answers(alice))
}

func TestOnlyTheGeneratedTokenOpensTheAPI(t *testing.T) {
	g := started(t)
	token := g.Token()
	require.GreaterOrEqual(t, len(token), 16)
	info, err := os.Stat(g.Path("state", "token"))
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o600), info.Mode().Perm())

	status := func(route string, header http.Header) int {
		method, path, _ := strings.Cut(route, " ")
		code, _, err := g.Request(g.ctx, method, path, header, nil)
		require.NoError(t, err)
		return code
	}
	for name, header := range map[string]http.Header{
		"none":  {},
		"empty": {"Authorization": {"Bearer "}},
		"wrong": {"Authorization": {"Bearer " + token + "x"}},
		"proxy": {"X-Forwarded-For": {"127.0.0.1"}, "X-Real-Ip": {"127.0.0.1"}, "Forwarded": {"for=127.0.0.1"}, "X-Forwarded-User": {"operator"}},
	} {
		for _, route := range []string{
			"GET /v1/models", "POST /v1/chat/completions", "GET /api/v1/status",
			"POST /api/v1/sessions/notes/messages", "GET /no/such/route",
		} {
			require.Equal(t, http.StatusUnauthorized, status(route, header), "%s, with token: %s", route, name)
		}
	}
	require.Equal(t, http.StatusOK, status("GET /healthz", nil))

	g.crash()
	require.Equal(t, http.StatusOK, status("GET /api/v1/status", http.Header{"Authorization": {"Bearer " + token}}))
}

func TestAPlaceholderTokenIsRefused(t *testing.T) {
	g := prepare(t)
	require.Contains(t, g.refusesToServe("HOLDFAST_AUTH_TOKEN=changeme-changeme"), "placeholder")
	require.Contains(t, g.refusesToServe("HOLDFAST_AUTH_TOKEN="), "empty")
	require.Empty(t, g.Token())
}

func TestSecretsReachNoLogTranscriptModelOrChat(t *testing.T) {
	const fromEnvironment = "a-secret-of-some-other-program"
	g := prepare(t)
	g.Env = []string{"HOLDFAST_LOG_LEVEL=debug", "OTHER_API_KEY=" + fromEnvironment}
	g.start()

	// A tool prints them.
	g.callThenEcho("env; cat ../holdfast.yaml ../state/token", 1)
	g.Telegram.Say(alice, "show the config")
	g.hears(alice, "re: show the config")
	require.Contains(t, toolResults(g.lastRequest())[0], "api_key:")

	// The provider quotes its key in an error, and a call with the bot's token in its address fails.
	g.Model.Play(func(*holdfasttest.ModelRequest) holdfasttest.ModelReply {
		return holdfasttest.ModelReply{Status: http.StatusUnauthorized, Text: "Incorrect API key: " + holdfasttest.ProcessModelKey}
	})
	g.Telegram.After(func(call holdfasttest.TelegramCall) bool { return strings.Contains(call.Text, "could not answer") })
	g.Telegram.Say(alice, "once more")
	g.hears(alice, "/resend")
	g.stop()

	state := g.readState()
	require.True(t, strings.Contains(state, "show the config"), "the search can see transcripts")
	for place, text := range map[string]string{
		"log": g.Log(), "state": state, "model": string(g.lastRequest().Body), "chat": strings.Join(g.Telegram.Texts(alice), "\n"),
	} {
		for _, secret := range []string{g.Token(), holdfasttest.ProcessModelKey, holdfasttest.TelegramToken, fromEnvironment} {
			require.False(t, strings.Contains(text, secret), "the %s holds %s", place, secret)
		}
	}
}

// readState returns the bytes of every file in the state but the token's own.
func (g *gateway) readState() string {
	var all strings.Builder
	err := filepath.WalkDir(g.Path("state"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == "token" {
			return err
		}
		data, err := os.ReadFile(path)
		all.Write(data)
		return err
	})
	require.NoError(g.t, err)
	return all.String()
}
