package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnOutlineKeepsNoValueThatCouldBeASecret(t *testing.T) {
	path := filepath.Join(t.TempDir(), "holdfast.yaml")
	require.NoError(t, os.WriteFile(path, []byte(`# hunter2
auth: {token:hunter2, hunter2}
encryption: {key: 20240229}
providers:
  p: {api_key: "${MY_KEY}", spare_keys: [hunter2], base_url: "https://me:hunter2@example.com/hunter2?k=hunter2", apikey: &k hunter2}
agents: {main: {model: p/m, access: full}}
hooks: {h: {command: "curl -u hunter2"}}
mcp: {m: {env: [KEY=hunter2], headers: [*k]}, n: {env: {API: hunter2}, headers: {Role: hunter2}}}
store: "postgres://me:hunter2@db"
Store: {url: "postgres://hunter2:20240229/x@db"}
limits: {turn_steps: 7}
`), 0o600))

	outline := Outline(path)
	require.NotRegexp(t, "hunter2|20240229", outline)
	for _, kept := range []string{"${MY_KEY}", "https://example.com\n", "model: p/m", "apikey: (withheld)", `turn_steps: "7"`} {
		require.Contains(t, outline, kept)
	}
}
