package config_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
)

func TestGuessableTokensAreRefused(t *testing.T) {
	setup(t)

	for _, token := range []string{
		"", `""`, "null", "short", "changeme", "CHANGE_ME_0123456789", "your-token-here", "xxxxxxxxxxxxxxxxxxxx",
		"00000000000000000000", "<a-long-random-string>", "$MY_GATEWAY_TOKEN_NAME",
	} {
		require.Contains(t, onlyProblem(t, local+"auth:\n  token: "+token), "auth.token", token)
	}
}

func TestGatewaysStartedTogetherShareOnePrivateToken(t *testing.T) {
	c := config.Config{StateDir: filepath.Join(t.TempDir(), "state")}

	tokens, errs := make([]string, 8), make([]error, 8)
	var started sync.WaitGroup
	for i := range tokens {
		started.Go(func() { tokens[i], errs[i] = c.EnsureToken() })
	}
	started.Wait()

	require.Equal(t, make([]error, 8), errs)
	require.Len(t, slices.Compact(tokens), 1)
	require.GreaterOrEqual(t, len(tokens[0]), 26)
	for name, mode := range map[string]fs.FileMode{".": 0o700, "token": 0o600} {
		info, err := os.Stat(filepath.Join(c.StateDir, name))
		require.NoError(t, err)
		require.Equal(t, mode, info.Mode().Perm())
	}
}

func TestEmptiedTokenFileDoesNotOpenTheGateway(t *testing.T) {
	c := config.Config{StateDir: t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(c.StateDir, "token"), nil, 0o600))

	_, err := c.EnsureToken()
	require.ErrorContains(t, err, "delete the file")
}

func TestClientNeedsOnlyTheAddressAndToken(t *testing.T) {
	home := setup(t)
	path := save(t, "listen: 0.0.0.0:9000\nproviders: {a: {api_key: '${NEVER_SET}'}}")

	_, err := config.LoadClient(path)
	require.ErrorContains(t, err, "holdfast serve")

	token, err := config.Config{StateDir: filepath.Join(home, ".holdfast")}.EnsureToken()
	require.NoError(t, err)
	for listen, url := range map[string]string{
		"": "http://127.0.0.1:9000", ":1": "http://127.0.0.1:1", "[::]:2": "http://127.0.0.1:2", "[::1]:3": "http://[::1]:3",
	} {
		t.Setenv("HOLDFAST_LISTEN", listen)
		client, err := config.LoadClient(path)
		require.NoError(t, err)
		require.Equal(t, config.Client{URL: url, Token: token}, client)
	}
}

func TestClientUsesTheConfiguredToken(t *testing.T) {
	setup(t)
	path := save(t, "state_dir: ${NEVER_SET}\nauth: {token: '${GATEWAY_TOKEN}'}")

	_, err := config.LoadClient(path)
	require.ErrorContains(t, err, "GATEWAY_TOKEN")

	t.Setenv("GATEWAY_TOKEN", "7c1e0b5f9a2d4e86b3f0")
	client, err := config.LoadClient(path)
	require.NoError(t, err)
	require.Equal(t, "7c1e0b5f9a2d4e86b3f0", client.Token)
}
