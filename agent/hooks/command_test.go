package hooks_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/agent/hooks"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/process"
)

const secret = "sk-0123456789abcdef"

func commands(dir string, settings map[string]config.Hook) hooks.Chain {
	return hooks.Commands(settings, process.NewRunner(dir, []string{"PATH=" + os.Getenv("PATH")}), dir, []string{secret, "none"})
}

func on(event config.HookEvent, line string) config.Hook {
	return config.Hook{Event: event, Command: line, Timeout: time.Minute}
}

// ask gives a command more input than a pipe holds, which most never read.
func ask(ctx context.Context, t *testing.T, hook config.Hook) (hooks.Handling, error) {
	return commands(t.TempDir(), map[string]config.Hook{"a": hook})[0].BeforeAgentReply(ctx, hooks.Message{Text: strings.Repeat("长", 100_000)})
}

func TestTheEventArrivesAsOneLineOfJSON(t *testing.T) {
	dir := t.TempDir()
	chain := commands(dir, map[string]config.Hook{"a": on(config.BeforeAgentReply, "cat >event")})

	got, err := chain[0].BeforeAgentReply(t.Context(), hooks.Message{
		Key: "k", Place: hooks.Place{Tenant: "default", Session: "s"}, Sender: "api", Role: config.RoleOwner, Text: "<你好>\n$(date) '", Recovered: true,
	})
	require.NoError(t, err)
	require.Zero(t, got)

	event, err := os.ReadFile(filepath.Join(dir, "event"))
	require.NoError(t, err)
	require.Equal(t, `{"key":"k","tenant":"default","session":"s","sender":"api","role":"owner","text":"<你好>\n$(date) '","recovered":true}`+"\n", string(event))
}

func TestCommandsRunInTheOrderOfTheirIDs(t *testing.T) {
	settings := map[string]config.Hook{}
	for _, id := range []string{"d", "b", "a", "c"} {
		settings[id] = on(config.ReplyPayloadSending, `sed 's/.*"text":"\(.*\)"}/{"text":"\1`+id+`"}/'`)
	}
	log, _ := logtest.NewNullLogger()

	require.Equal(t, ">abcd", commands(t.TempDir(), settings).ReplyPayloadSending(t.Context(), log, hooks.Reply{Text: ">"}).Text)
}

func TestAnswersAsProgramsPrintThem(t *testing.T) {
	for line, want := range map[string]hooks.Handling{
		`printf '\357\273\277\r\n'`:                                    {},
		`echo noise >&2; echo {}`:                                      {},
		`printf '\357\273\277{\r\n"Handled": true, "reply": "好"}\r\n'`: {Handled: true, Reply: "好"},
		`echo '{"handled": true, "reply": "none, ` + secret + `"}'`:    {Handled: true, Reply: "none, [secret]"},
		`echo '{"handled": true}'; sleep 30 &`:                         {Handled: true},
	} {
		got, err := ask(t.Context(), t, on(config.BeforeAgentReply, line))
		require.NoError(t, err, line)
		require.Equal(t, want, got, line)
	}
}

func TestAFailureNamesItsCause(t *testing.T) {
	for line, want := range map[string]string{
		`echo hello`:                               "not the expected JSON",
		`echo '{"handled":'`:                       "unexpected EOF",
		`echo '{"cancel": true}'`:                  `unknown field "cancel"`,
		`echo '{"` + secret + `": 1}'`:             `unknown field "[secret]"`,
		`echo '{"handled": "yes"}'`:                `"handled" is a string, and must be a bool`,
		`echo '{"reply": "hi"}'`:                   `only with "handled": true`,
		`echo []`:                                  "not a JSON object",
		`echo {}; echo done`:                       "goes on after",
		`printf '{"reply": "\377"}'`:               "not UTF-8",
		`yes`:                                      "more than 8 MiB",
		`./missing.sh`:                             "missing.sh",
		`echo '{"handled": true}'; exit 3`:         "exit status 3",
		`printf 'a\n` + secret + `\n' >&2; exit 1`: `exit status 1; stderr: "a\n[secret]"`,
	} {
		got, err := ask(t.Context(), t, on(config.BeforeAgentReply, line))
		require.ErrorContains(t, err, want, line)
		require.Zero(t, got)
	}
}

func TestOnlyTheEndOfStderrIsShownAndNoPartOfASecret(t *testing.T) {
	_, err := ask(t.Context(), t, on(config.BeforeAgentReply, "yes "+secret+" | head -n 50000 >&2; echo last >&2; exit 1"))

	require.ErrorContains(t, err, `[secret]\nlast"`)
	require.NotContains(t, err.Error(), "def")
	require.Less(t, len(err.Error()), 2000)
}

func TestASlowCommandIsKilled(t *testing.T) {
	hook := on(config.BeforeAgentReply, "sleep 30")
	hook.Timeout = 20 * time.Millisecond
	_, err := ask(t.Context(), t, hook)
	require.ErrorContains(t, err, "timed out after 20ms")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = ask(ctx, t, hook)
	require.ErrorIs(t, err, context.Canceled)
}

func TestTheManualsExampleWorks(t *testing.T) {
	if _, err := exec.LookPath("jq"); err != nil {
		require.NotEqual(t, "true", os.Getenv("CI"), err)
		t.Skip(err)
	}
	manual, err := os.ReadFile("../../docs/hooks.md")
	require.NoError(t, err)
	dir := t.TempDir()
	example := string(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(manual)[1])
	path := filepath.Join(dir, "holdfast.yaml")
	require.NoError(t, os.WriteFile(path, []byte(example+"state_dir: data\nproviders: {a: {base_url: 'http://127.0.0.1:1'}}\nagents: {main: {model: a/b}}"), 0o600))
	c, err := config.Load(path, config.Known{APIs: []string{"openai-chat"}})
	require.NoError(t, err)

	chain := commands(dir, c.Hooks)
	log, logged := logtest.NewNullLogger()
	require.Equal(t, hooks.Handling{Handled: true, Reply: "pong"}, chain.BeforeAgentReply(t.Context(), log, hooks.Message{Text: "ping"}))
	require.Zero(t, chain.BeforeAgentReply(t.Context(), log, hooks.Message{Text: "hello"}))
	require.Equal(t, "hi\n\n_Written by an AI._", chain.ReplyPayloadSending(t.Context(), log, hooks.Reply{Text: "hi"}).Text)
	require.Empty(t, logged.AllEntries())
}
