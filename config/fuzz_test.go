package config

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func fuzzKnown() Known {
	return Known{APIs: []string{"openai-chat"}, ChannelTypes: []string{"telegram"}}
}

func FuzzAFileIsRefusedOrResolvesToWhatResolvesAgain(f *testing.F) {
	f.Add("providers: {p: {base_url: 'http://u:p@h/v1', spare_keys: 'a, b'}}\nagents: {a: &a {model: p/m, workspace: ~/w}, b: {<<: *a}}", "LOG_LEVEL", "debug")
	f.Add("channels: {telegram: {token: '${KEY}', routes: [-1=main], groups: ['*=4']}}\ntimezone: asia/shanghai", "AGENTS_MAIN_MODEL", "ollama/m")
	f.Add("store: {url: 'postgres://u:p%40@h/d?sslkey=k'}\ncluster: {etcd: [http://e], ca: a, cert: b, key: c, node: n}", "CLUSTER_LISTEN", "[::1]:9")
	f.Add("mcp: {m: {command: x, secrets: [KEY], timeout: 1m}}\nlimits: {daily_cost: $2.50}\nupdate: {from: f}", "MCP_M_ENV", "A=b")

	f.Fuzz(func(t *testing.T, text, variable, value string) {
		env := environment{"HOME": "/home/absent", "KEY": "secret", variablePrefix + variable: value}
		once, err := source{path: "/absent/holdfast.yaml", text: text, exists: true}.load(env, fuzzKnown())
		if err != nil {
			require.ErrorAs(t, err, new(*Error))
			return
		}
		twice, err := once.Resolve(fuzzKnown())
		require.NoError(t, err)
		require.Equal(t, once, twice)
		require.NotContains(t, once.Secrets(), "")
	})
}

func FuzzATenantsSettingsAreStoredAsTheyWereRead(f *testing.F) {
	f.Add("providers: {p: {api_key: k, spare_keys: [a, b], idle_timeout: 90s}}\nmodels: {m: {model: p/m, input_price: 0}}\nagents: {助手: {}}")
	f.Add(`{"mcp": {"m": {"command": "a\nb", "secrets": ["A=b, c"]}}, "channels": {"t": {"pace": false, "groups": "1, 2"}}, "quotas": {"daily_cost": 0.5}}`)

	f.Fuzz(func(t *testing.T, text string) {
		read, err := ParseTenant([]byte(text))
		if err != nil {
			require.ErrorAs(t, err, new(*Error))
			return
		}
		host := Config{StateDir: "/absent"}
		applied, err := host.Host("acme", read, fuzzKnown())
		if err != nil {
			return
		}
		stored, err := ParseTenant(read.Text())
		require.NoError(t, err)
		require.Equal(t, string(read.Text()), string(stored.Text()))
		booted, err := host.Host("acme", stored, fuzzKnown())
		require.NoError(t, err)
		require.Equal(t, applied.Secrets(), booted.Secrets())
	})
}

func FuzzAReferenceIsReplacedOnceAndNothingElseIs(f *testing.F) {
	f.Add("a${A}$B${A}", "${A}")
	f.Add("${A", "x")
	f.Add("${A B}${}${UNSET}", "x")
	reference := regexp.MustCompile(`\$\{\w+\}`)

	f.Fuzz(func(t *testing.T, text, value string) {
		r := newReport()
		got, ok := converter{env: environment{"A": value}, report: r}.expand(setting{key: key{"k"}, field: field{typ: reflect.TypeFor[string]()}, text: text})

		valid := !strings.Contains(reference.ReplaceAllString(text, " "), "${")
		for _, name := range reference.FindAllString(text, -1) {
			valid = valid && name == "${A}" && !isBlank(value)
		}
		require.Equal(t, valid, ok)
		require.Equal(t, valid, r.err() == nil)
		if ok {
			require.Equal(t, strings.ReplaceAll(text, "${A}", value), got.text)
		}
	})
}

func FuzzAKeptVariableReadsBackBesideItsNeighbours(f *testing.F) {
	for _, value := range []string{"plain", `it's "$HOME" # \n`, "two\nlines\r", `ends in \`, "密钥"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		line, ok := keptLine("B", value)
		if !ok {
			return // The user is told to write it in the config.
		}
		kept, ok := parseKept("A='1'\n" + line + "C='3'\n")
		require.True(t, ok)
		require.Equal(t, environment{"A": "1", "B": value, "C": "3"}, kept)
	})
}
