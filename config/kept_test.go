package config_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
)

const keyed = `
providers: {local: {base_url: "http://127.0.0.1:11434/v1", api_key: "${LOCAL_KEY}"}}
agents: {main: {model: local/qwen, fallbacks: [deepseek/chat]}}
`

func TestKeptVariablesAreOnlyThoseNeededAndStandInForUnsetOnes(t *testing.T) {
	for _, key := range []string{"plain", `a$HOME#"b"\n`, `it's"$HOME"`} {
		setup(t, "LOCAL_KEY="+key, "DEEPSEEK_API_KEY=used", "OPENAI_API_KEY=unused", "HOLDFAST_LOG_LEVEL=debug", "HOLDFAST_URL=https://elsewhere.example", "OTHER=x")
		before := load(t, keyed)
		names, err := before.KeepVariables()
		require.NoError(t, err)
		require.Subset(t, names, []string{"DEEPSEEK_API_KEY", "HOLDFAST_LOG_LEVEL", "LOCAL_KEY"})
		for _, name := range []string{"OPENAI_API_KEY", "HOLDFAST_URL", "OTHER"} {
			require.NotContains(t, names, name)
		}
		info, err := os.Stat(before.File + config.KeptSuffix)
		require.NoError(t, err)
		require.Equal(t, os.FileMode(0o600), info.Mode())

		setup(t, "LOCAL_KEY=", "HOLDFAST_LOG_LEVEL=warn")
		after, err := config.Load(before.File, known())
		require.NoError(t, err)
		require.Equal(t, before.Providers, after.Providers)
		require.Equal(t, "warn", after.Log.Level)
		require.Empty(t, os.Getenv("LOCAL_KEY"))
	}
}

func TestKeptVariablesAreReadAsEditorsSaveThemAndNeverQuoted(t *testing.T) {
	setup(t)
	path := save(t, keyed)
	require.NoError(t, os.WriteFile(path+config.KeptSuffix, []byte("\ufeff# keys\r\nexport LOCAL_KEY=one\r\nDEEPSEEK_API_KEY = \"two\"\r\n"), 0o600))
	c, err := config.Load(path, known())
	require.NoError(t, err)
	require.Equal(t, []string{"one", "two"}, c.Secrets())

	require.NoError(t, os.WriteFile(path+config.KeptSuffix, []byte("sk-pasted-alone\n"), 0o600))
	_, err = config.Load(path, known())
	require.ErrorContains(t, err, "NAME='value'")
	require.NotContains(t, err.Error(), "sk-pasted")
}

func TestASecretThatIsGrantedByItsNameAloneIsKept(t *testing.T) {
	setup(t, "BILLING_KEY=for-a-skill", "GITHUB_TOKEN=for-a-server", "CODER_KEY=for-an-agent", "REGION=another")
	before := load(t, local+`
skills: {invoices: {secrets: [BILLING_KEY]}}
mcp: {github: {command: serve, secrets: [GITHUB_TOKEN, REGION=its-own]}}
acp: {coder: {command: code, secrets: [CODER_KEY]}}
`)
	names, err := before.KeepVariables()
	require.NoError(t, err)
	require.NotContains(t, names, "REGION")

	setup(t, "BILLING_KEY=", "GITHUB_TOKEN=", "CODER_KEY=")
	after, err := config.Load(before.File, known())
	require.NoError(t, err)
	require.Equal(t, before.Secrets(), after.Secrets())
}
