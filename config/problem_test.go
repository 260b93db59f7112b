package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryProblemIsReportedInOnePass(t *testing.T) {
	setup(t)

	require.Equal(t, []string{
		`providers.local.apikey (line 5): unknown key; did you mean "api_key"?`,
		"agents.main (line 8): already set on line 7, and letter case is ignored; keep one",
		"limits.turn_time (line 14): found a list or keys; write a duration above zero in ms, s, m, h or d, such as 90s",
		"log.level (line 16): a key cannot hold a dot; put each part on its own, further indented line",
		"channels.api.pace (line 12): neither true nor false; write one of the two",
		"limits.turn_steps (line 14): not a valid number; write a whole number above zero",
		"recovery.drain (line 15): a number alone is not a duration; add a unit, as in 30s, 5m or 2h",
		"recovery.max_age (line 15): not a valid duration; write a duration above zero in ms, s, m, h or d, such as 90s",
		"listen (line 2): is not a host and a port up to 65535; write it like 127.0.0.1:18800",
		"auth.token (line 3): is a placeholder; remove it to have one generated, or use the output of `openssl rand -hex 32`",
		"providers.local.api (line 5): unknown value; use one of: openai-chat",
		"providers.local.base_url (line 5): is not a web address; write it in full, starting with https:// or http://",
		"agents.gpt-4.1 (line 9): an id cannot hold a dot or a colon; use 1 to 64 bytes of letters, digits, - and _",
		"agents.gpt-4.1.model (line 9): is not in the form provider/name; write local/<model name>",
		`agents.main.model (line 7): names a provider that is not defined; did you mean "local"?`,
		`agents.main.access (line 7): unknown value; did you mean "read-only"?`,
		"channels.api (line 12): this id is reserved for the HTTP API's sessions; choose another",
		`channels.api.owners (line 12): cannot hold "*"; list sender ids`,
		`channels.telegran.type: is missing, and the id is not a type; did you mean "telegram"?`,
		"channels.telegran.token (line 11): is also the token of channels.api, and each would take the other's messages; give each channel its own",
		"channels.telegran.agent (line 11): names an agent that is not defined; use one of: gpt-4.1, main",
	}, problems(t, `
listen: 18800
auth: {token: changeme}
providers:
  local: {apiKey: k, api: gemini, base_url: "localhost:11434"}
agents:
  main: {model: locl/qwen, access: readonly}
  Main: {}
  gpt-4.1: {model: gpt-4.1}
channels:
  telegran: {token: same, agent: nobody}
  api: {type: telegram, token: same, pace: maybe, owners: ["*"]}

limits: {turn_steps: 0, turn_time: [1h]}
recovery: {drain: 300, max_age: 2w}
log.level: debug`))
}

func TestMistakeIsNamed(t *testing.T) {
	setup(t, "OPENAI_API_KEY=sk-one")

	for text, want := range map[string]string{
		"log:\n\tlevel: info":                       "spaces, not tabs",
		"log:\n  level: info\n\tformat: json":       "spaces, not tabs",
		"state_dir: caf\xe9\nlisten: x":             "save the file as UTF-8",
		"log:\n  level：info\n  format: json":        "full-width",
		"log:\n\u00a0\u00a0level: info":             "plain spaces",
		"channels: {telegram: {allow_from: [*]}}":   `["*"]`,
		"channels: {telegram: {owners: [[1]]}}":     "flat list",
		"channels: {telegram: {token: “abc”}}":      "curly quotes",
		"channels: {telegram: {token: 'Bot abc'}}":  "holds a space",
		"channels: [telegram]":                      "expected keys and values",
		"```yaml\nlog: {}\n```":                     "remove the ```",
		"just some text":                            "expected keys and values",
		"log: {}\n---\nlisten: x":                   "second YAML document",
		"auth: {token: !env TOKEN}":                 "${NAME}",
		"state_dir: ~":                              "lone ~",
		"state_dir: ~ann/x":                         "before a slash",
		`state_dir: "C:\Users\ann"`:                 "single quotes",
		"agents: {main: {workspace: '~'}}":          "contains state_dir",
		"agents: {main: {workspace: .}}":            "contains the config file",
		"agents: {main: {queue: folowup}}":          `"followup"`,
		"hooks: {a: {command: x}}":                  "event: is missing",
		"hooks: {a: {event: before_agent_reply}}":   "command: is missing",
		"hooks: {a: {event: sending, command: x}}":  "reply_payload_sending",
		"agents: {'a:b': }":                         "dot or a colon",
		"agents: {../a: }":                          "dot or a colon",
		"agents: {a/b: }":                           "symbols",
		`agents: {"a\0b": {access: full}}`:          "symbols",
		"agents: {'': {access: full}}":              "cannot be empty",
		"agents: {" + strings.Repeat("长", 22) + "}": "too long",
		"agents: {" + strings.Repeat("a", 99) + "}": "too long",
	} {
		require.Contains(t, onlyProblem(t, text), want, text)
	}
}

func TestMessagesHoldNoSecrets(t *testing.T) {
	setup(t, "SECRET=s3cr3t")

	for _, text := range []string{
		"auth: {token: s3cr3t}",
		"auth: s3cr3t",
		"auth: {token:s3cr3t}",
		"auth: {token s3cr3t}",
		"auth: {token: *s3cr3t}",
		"auth: {token: !s3cr3t }",
		"auth: {token: {s3cr3t}}",
		"auth: {token: 'a${s3cr3t'}",
		"OPENAI_API_KEY=s3cr3t: x",
		"listen: ${SECRET}\nlimits: {turn_steps: s3cr3t, turn_time: s3cr3t}\nlog: {level: s3cr3t}",
		"providers: {a: {base_url: 'http://me:s3cr3t@[', api: s3cr3t}}",
		"agents: {main: {model: s3cr3t/x}}",
		"channels: {a: {token: s3cr3t}, b: {token: s3cr3t, agent: s3cr3t}, '123:s3cr3t': }",
	} {
		require.NotContains(t, strings.Join(problems(t, text), "\n"), "s3cr3t")
	}
}

func TestOversizedFilesAreRefused(t *testing.T) {
	setup(t)

	bomb := "a0: &a0 {x: y}\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%d {<<: [%s]}\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 20))
	}
	require.Contains(t, onlyProblem(t, bomb), "aliases")
	require.Contains(t, onlyProblem(t, "agents: &a {<<: *a}"), "aliases")
	require.Contains(t, onlyProblem(t, strings.Repeat("#", 1<<20+1)), "1 MiB")
}

func TestChannelsCannotTakeTheIDsOfTheGatewaysOwnSessions(t *testing.T) {
	setup(t)
	for _, id := range []string{"once", "subagent", "Cron"} {
		require.Contains(t, onlyProblem(t, local+"channels: {"+id+": {type: telegram}}"), "this id is reserved")
	}
}
