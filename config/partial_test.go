package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
)

func TestAgentsLoadWithoutAnyServicesKey(t *testing.T) {
	home := setup(t, "MAIL_KEY=hunter2", "HOLDFAST_AGENTS_MAIN_ACCESS=read-only")
	before := os.Environ()

	c, err := config.LoadAgents(save(t, `
providers: {own: {base_url: "${NO_SUCH_URL}", api_key: "${NO_SUCH_KEY}"}}
agents: {Main: {model: anthropic/claude, fallbacks: [own/a], workspace: ~/claw}}
channels: {telegram: {token: "${NO_SUCH_TOKEN}"}}
mcp: {tickets: {command: serve, env: ["HOST=${NO_SUCH_HOST}"], secrets: [NO_SUCH_SECRET]}}
skills: {mail: {secrets: [MAIL_KEY]}}
sandbox: {readable: [~/bin]}
`))
	require.NoError(t, err)
	require.Equal(t, filepath.Join(home, "claw"), c.Agents["main"].Workspace)
	require.Equal(t, config.AccessReadOnly, c.Agents["main"].Access)
	require.Equal(t, []string{"MAIL_KEY=hunter2"}, c.Skills["mail"].Secrets)
	require.Equal(t, []string{filepath.Join(home, "bin")}, c.Sandbox.Readable)
	require.Contains(t, c.ToolEnv, "HOME="+home)
	require.Equal(t, before, os.Environ())

	c, err = config.LoadAgents("")
	require.NoError(t, err)
	require.Equal(t, filepath.Join(home, ".holdfast/workspaces/default/main"), c.Agents["main"].Workspace)
}

func TestAgentsDoNotLoadPastAFaultInWhatTheyWorkWith(t *testing.T) {
	setup(t)
	for text, want := range map[string]string{
		"skils: {mail: {enabled: false}}":                 `did you mean "skills"`,
		"agents: {main: {workspce: /srv/a}}":              `did you mean "workspace"`,
		"agents: {main: {workspace: '${NO_SUCH_DIR}'}}":   "NO_SUCH_DIR",
		"agents: {main: {workspace: /}}":                  "contains state_dir",
		"skills: {mail: {secrets: ['A=${NO_SUCH_KEY}']}}": "NO_SUCH_KEY",
		"sandbox: {network: some}":                        "sandbox.network",
	} {
		_, err := config.LoadAgents(save(t, text))
		require.ErrorContains(t, err, want, text)
	}
}
