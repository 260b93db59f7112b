package importer

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestIncludesMergeInOrderHoweverTheyWereSaved(t *testing.T) {
	m := newMove(t, "\ufeff// Mine.\r\n{agents: {$include: ['parts/a.json5', 'parts/b.json5'], defaults: {timeoutSeconds: 600,},},} // The end.")
	m.write(m.theirs("parts/a.json5"), `{defaults: {userTimezone: "UTC", timeoutSeconds: 5, model: {primary: "ollama/a", fallbacks: ["ollama/b"]}}}`)
	m.write(m.theirs("parts/b.json5"), `{defaults: {$include: "c.json5"}}`)
	m.write(m.theirs("parts/c.json5"), `{userTimezone: "${ZONE}", model: {fallbacks: ["ollama/模型"]}}`)
	m.env["ZONE"] = "Asia/Shanghai"

	cfg, _ := m.settings()
	require.Equal(t, "Asia/Shanghai", cfg.Timezone)
	require.Equal(t, 10*time.Minute, cfg.Limits.TurnTime)
	require.Equal(t, []string{"ollama/b", "ollama/模型"}, cfg.Agents["main"].Fallbacks)
}

func TestChineseKeysAndSpacesNeedNoQuotes(t *testing.T) {
	cfg, report := newMove(t, "{// 别人's: 注释\n模型a\u3000:\u00a01,"+`
		models: {providers: {智谱: {models: [{id: "甲: 乙", maxTokens: 0x10}]}, 通义: {}}},
		agents: {entries: {助手: {model: '智谱/甲: 乙', default: true}, /* 二": */ 秘书2: {model: "通义/m"}}},
	}`).settings()

	require.Equal(t, "智谱/甲: 乙", cfg.Agents["助手"].Model)
	require.Equal(t, 16, cfg.Models["智谱-甲--乙"].MaxOutput)
	require.NotEqual(t, cfg.Providers["智谱"].APIKey, cfg.Providers["通义"].APIKey)
	require.Contains(t, report.leftText(), "模型a: this setting is not imported")
}

func TestABadConfigNamesItsCause(t *testing.T) {
	for settings, cause := range map[string]string{
		`{$include: "openclaw.json"}`:                             "it includes itself",
		`{$include: "../elsewhere.json"}`:                         "outside the config's folder",
		"{\n\napiKey: sk-unquoted}":                               "line 3 is not valid JSON5",
		`{channels: {telegram: {dmPolicy: "nobody"}}}`:            "channels.telegram.dmPolicy is not one of",
		strings.Repeat("{a:", 70) + "1" + strings.Repeat("}", 70): "nested over 64",
		"{键\n: 1, 名: 值}":                                          "line 2 is not valid JSON5",
		`{agents: {defaults: {userTimezone: "EST"}}}`:             "openclaw.json, and import again: invalid configuration:\n  timezone: is an abbreviation",
		"{}" + strings.Repeat(" ", 3<<20):                         "larger than 2 MiB",
	} {
		m := newMove(t, settings)
		m.write(m.theirs("../elsewhere.json"), "{}")
		_, err := Run(t.Context(), m.options)
		require.ErrorContains(t, err, cause)
	}
}

func TestEachKindOfSecretIsCarriedOrLeftToAVariable(t *testing.T) {
	m := newRealMove(t)
	m.write(m.theirs("openclaw.json"), `{
		env: {vars: {INLINE: "hidden-inline"}},
		secrets: {providers: {json: {source: "file", path: "~/keys.json"}, one: {source: "file", path: "~/key", mode: "singleValue"}}},
		skills: {entries: {"My Wiki": {env: {
			A: "${INLINE}", B: "$DOTTED", C: "${SHELLS}", D: {source: "env", id: "NOWHERE"}, E: {source: "store", id: "WIKI_TOKEN"},
			F: {source: "file", provider: "json", id: "/a~1b/key"}, G: {source: "file", provider: "one", id: "value"},
			H: {source: "exec", provider: "vault", id: "x"}, I: "hidden-$${HOME}",
		}}}},
		agents: {defaults: {model: "anthropic/claude-sonnet-5-5"}},
	}`)
	m.write(m.theirs(".env"), "# Keys.\r\nexport DOTTED=hidden-$5 # Mine.\r\n")
	m.write(m.theirs("../keys.json"), `{"a/b": {"key": "hidden-json"}}`)
	m.write(m.theirs("../key"), "hidden-single\n")
	m.env["SHELLS"] = "hidden-shells"

	cfg, report := m.settings()
	require.Equal(t, []string{"H", "I", "NOWHERE", "SHELLS"}, report.Variables)
	require.Subset(t, cfg.Skills["my-wiki"].Secrets, []string{"A=hidden-inline", "B=hidden-$5", "E=placeholder-wiki-token", "F=hidden-json", "G=hidden-single"})
	require.Equal(t, "sk-ant-api03-placeholder-key", cfg.Providers["anthropic"].APIKey)
	require.NotContains(t, m.read(m.options.Config), "hidden-shells")
	require.Contains(t, m.tree(m.ours(""), false)[m.options.Config], "-rw-------")

	shown, err := json.Marshal(report)
	require.NoError(t, err)
	require.NotRegexp(t, "hidden|placeholder", string(shown))
}

func TestProvidersAndModelsKeepTheirMeaning(t *testing.T) {
	cfg, report := newMove(t, `{
		models: {providers: {
			minimax: {baseUrl: "http://127.0.0.1:1/anthropic", api: "anthropic-messages", apiKey: "k", headers: {"X-Team": "a"},
				models: [{id: "M2.5", contextWindow: 200000, cost: {input: 0.3, output: 1.2}}]},
			ollama: {baseUrl: "http://127.0.0.1:11434", api: "ollama"},
		}},
		agents: {
			defaults: {model: {primary: "fast", fallbacks: ["google/gemini-3.8-flash", "ollama/a/b"]}, models: {"minimax/M2.5": {alias: "Fast"}}},
			list: [{id: "main", default: true}, {id: "Coder", model: "groq/llama"}],
		},
	}`).settings()

	require.Equal(t, "minimax/M2.5", cfg.Agents["main"].Model)
	require.Equal(t, []string{"ollama/a/b"}, cfg.Agents["main"].Fallbacks)
	require.Empty(t, cfg.Agents["coder"].Fallbacks)
	require.Equal(t, "anthropic http://127.0.0.1:1/anthropic/v1", cfg.Providers["minimax"].API+" "+cfg.Providers["minimax"].BaseURL)
	require.Equal(t, "http://127.0.0.1:11434/v1", cfg.Providers["ollama"].BaseURL)
	require.Equal(t, 200_000, cfg.Models["fast"].ContextWindow)
	require.Equal(t, 1.2, *cfg.Models["fast"].OutputPrice)
	require.Equal(t, []string{"GROQ_API_KEY", "GROQ_BASE_URL"}, report.Variables)
	require.Contains(t, report.leftText(), "the provider google: it needs GEMINI_API_KEY")
	require.Contains(t, report.leftText(), "models.providers.minimax.headers: this setting is not imported")
}

func TestAServersArgumentsStayWordsAndItsFilterIsNotLoosened(t *testing.T) {
	cfg, report := newMove(t, `{
		agents: {entries: {main: {default: true}, kids: {tools: {deny: ["wiki__delete*", "outlook-graph__send"]}}}},
		mcp: {servers: {
			files: {command: "npx", args: ["-y", "it's; $(x)", "$${HOME}"], env: {DEBUG: "1", API_KEY: "k"}},
			wiki: {url: "http://127.0.0.1:1/mcp", headers: {Authorization: "Bearer abc"}, toolFilter: {include: ["search"]}},
			"Outlook Graph": {command: "outlook"},
			admin: {command: "admin", toolFilter: {exclude: ["drop"]}},
		}},
	}`).settings()

	require.Equal(t, `npx -y 'it'\''s; $(x)' '$''{HOME}'`, cfg.MCP["files"].Command)
	require.Equal(t, [][]string{{"DEBUG=1"}, {"API_KEY=k"}}, [][]string{cfg.MCP["files"].Env, cfg.MCP["files"].Secrets})
	require.Equal(t, "abc", cfg.MCP["wiki"].Token)
	require.Equal(t, [][]string{{"main"}, {"search"}}, [][]string{cfg.MCP["wiki"].Agents, cfg.MCP["wiki"].Tools})
	require.Equal(t, []string{"main"}, cfg.MCP["outlook-graph"].Agents)
	require.NotContains(t, cfg.MCP, "admin")
	require.Contains(t, report.leftText(), "mcp.servers.admin: its filter")
}
