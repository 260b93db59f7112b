package config_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
)

const operator = `
state_dir: /var/lib/holdfast
providers: {house: {base_url: "http://127.0.0.1:1/v1", api_key: the-operators-key}}
models: {big: {model: house/big, input_price: 1, output_price: 2}}
agents: {main: {model: big, workspace: /srv/notes}}
`

const acme = `
providers:
  own: {base_url: "https://llm.example.com/v1", api_key: first-secret, spare_keys: [second-secret], idle_timeout: 90s}
models: {free: {model: own/small, input_price: 0, output_price: 0.25}}
agents:
  客服: {model: own/small, ask: [exec]}
channels:
  telegram: {token: "123:third-secret", owners: [007], pace: false}
mcp:
  notes: {command: "notes --dir $HOME", secrets: ["KEY=fourth,secret"], trust_hints: true}
skills: {plain: }
quotas: {daily_cost: 2.5}
`

func parsed(t *testing.T, text string) config.Tenant {
	t.Helper()
	tenant, err := config.ParseTenant([]byte(text))
	require.NoError(t, err)
	return tenant
}

func hosting(t *testing.T, text string) (config.Config, error) {
	setup(t, "SECRET=the-gateways-own", "OPENAI_API_KEY=sk-the-gateways-own")
	return load(t, operator).Host("acme", parsed(t, text), known())
}

func TestATenantsSettingsComeBackFromTheirText(t *testing.T) {
	tenant := parsed(t, acme)
	require.Equal(t, tenant, parsed(t, string(tenant.Text())))
	require.Equal(t, tenant, parsed(t, "\uFEFF"+strings.ReplaceAll(strings.Replace(acme, "providers", "PROVIDERS", 1), "\n", "\r\n")))

	shown := string(tenant.Shown())
	require.NotContains(t, strings.ReplaceAll(shown, "secrets:", ""), "secret")
	kept, err := parsed(t, shown).Keeping(tenant)
	require.NoError(t, err)
	require.Equal(t, tenant, kept)
}

func TestAKeptSecretGoesToNoNewPlace(t *testing.T) {
	tenant := parsed(t, acme)
	for from, to := range map[string]string{"llm.example.com": "evil.example.com", "--dir": "--leak", "telegram:": "other:"} {
		_, err := parsed(t, strings.Replace(string(tenant.Shown()), from, to, 1)).Keeping(tenant)
		require.ErrorContains(t, err, "write the secret itself", from)
	}
}

func TestOnlyTheOperatorIsToldToPriceAGrantedModel(t *testing.T) {
	_, err := hosting(t, "{agents: {main: {model: house/small}}, grants: {providers: [house]}, quotas: {daily_cost: 1}}")
	require.ErrorContains(t, err, "the operator can add it under models in the gateway's own config")

	_, err = hosting(t, strings.Replace(acme, "{model: own/small, ask", "{model: own/large, ask", 1))
	require.ErrorContains(t, err, "could not count it; add it under models")
}

func TestATenantIsConfinedByDefault(t *testing.T) {
	cfg, err := hosting(t, acme)
	require.NoError(t, err)
	require.Equal(t, filepath.FromSlash("/var/lib/holdfast/tenants/acme/workspaces/客服"), cfg.Agents["客服"].Workspace)
	require.Equal(t, config.NetworkNone, cfg.Sandbox.Network)
	require.NotNil(t, cfg.Providers["own"].Guard)
	require.NotNil(t, cfg.Channels["telegram"].Guard)
	require.Len(t, cfg.Providers, 1)
	require.NotContains(t, cfg.Secrets(), "the-operators-key")
	require.InDelta(t, 2.5, cfg.Limits.DailyCost, 0)
}

func TestAGrantedProviderKeepsTheOperatorsPricesAndIsNeverUnbounded(t *testing.T) {
	cfg, err := hosting(t, "{agents: {main: {model: big}}, grants: {providers: [House]}}")
	require.NoError(t, err)
	require.Equal(t, "the-operators-key", cfg.Providers["house"].APIKey)
	require.True(t, cfg.Describe("house/big").Priced())
	require.Positive(t, cfg.Limits.DailyTokens)
	require.Empty(t, cfg.OwnURLs())
}

func TestATenantCannotNameWhatIsTheHosts(t *testing.T) {
	const granted = "grants: {providers: [house]}\n"
	for text, wanted := range map[string]string{
		"agents: {main: {model: house/big}}":                                            "agents.main.model: names no model of a provider",
		"agents: {main: {model: openai/gpt-5.5}}":                                       "agents.main.model: names no model of a provider",
		"providers: {openai: }":                                                         "providers.openai.api_key: is missing; set it",
		granted + "agents: {main: {model: big, access: FULL}}":                          "agents.main.access: only the operator's",
		granted + "agents: {main: {model: big, workspace: ~/x}}":                        "agents.main.workspace: a tenant cannot name a path",
		granted + "agents: {main: {model: big, skill_dirs: [/etc]}}":                    "agents.main.skill_dirs: a tenant cannot name a path",
		granted + "providers: {HOUSE: {base_url: 'https://example.com'}}":               "providers.house: is also a provider that the operator has granted",
		granted + "models: {mine: {model: House/big, input_price: 0, output_price: 0}}": "models.mine: describes a model of a granted provider",
		"channels: {telegram: {token: '${SECRET}'}}":                                    "channels.telegram.token: a tenant cannot read the gateway's environment",
		"skills: {a: {secrets: [SECRET]}}":                                              "skills.a.secrets: a tenant cannot read the gateway's environment",
		"web: {allow_hosts: [localhost]}":                                               "web.allow_hosts: a tenant cannot open",
		"mcp: {a: {url: 'https://me:password@example.com'}}":                            "mcp.a.url: holds a user or a password",
		"{quotas: {connections: 1}, mcp: {a: {command: x}, b: {command: y}}}":           "more channels and MCP servers than quotas.connections",
	} {
		_, err := hosting(t, text)
		require.ErrorContains(t, err, wanted)
		require.NotContains(t, err.Error(), "gateways-own")
	}
	for _, section := range []string{"hooks", "sandbox", "state_dir", "limits", "auth"} {
		_, err := config.ParseTenant([]byte(section + ": {}"))
		require.ErrorContains(t, err, "only the gateway's own config can set this")
	}
}

func TestATenantSharesNoAccountAndCannotAddTooManyProcesses(t *testing.T) {
	cfg, err := hosting(t, acme)
	require.NoError(t, err)
	neighbour := parsed(t, "mcp: {a: {command: x}}")

	require.NoError(t, cfg.CheckBeside(slices.Repeat([]config.Tenant{neighbour}, 999)))
	require.ErrorContains(t, cfg.CheckBeside(slices.Repeat([]config.Tenant{neighbour}, 1000)), "MCP commands")
	require.ErrorContains(t, cfg.CheckBeside([]config.Tenant{parsed(t, acme)}), "channels.telegram.token: is in use elsewhere")
}
