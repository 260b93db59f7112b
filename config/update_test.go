package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
)

func loadUpdate(t *testing.T, dir, section string) (config.Update, error) {
	path := filepath.Join(dir, "holdfast.yaml")
	text := "state_dir: state\nproviders: {p: {api_key: '${ONLY_THE_GATEWAY_HAS_THIS}'}}\nupdate: " + section
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	cfg, err := config.LoadForUpdate(path)
	return cfg.Update, err
}

func TestAnUpdatesSourceIsAPathOrAURLWithItsChecksum(t *testing.T) {
	dir, sum := t.TempDir(), strings.Repeat("ab", 32)
	for section, want := range map[string]config.Update{
		"{}":                                {},
		"{from: 发布/holdfast, sha256: sums}": {From: filepath.Join(dir, "发布/holdfast"), SHA256: filepath.Join(dir, "sums")},
		"{from: 'https://example.com/h.tgz', sha256: " + sum + "}": {From: "https://example.com/h.tgz", SHA256: sum},
	} {
		got, err := loadUpdate(t, dir, section)
		require.NoError(t, err)
		want.Timeout = time.Minute
		require.Equal(t, want, got)
	}

	for section, want := range map[string]string{
		"{from: 'https://example.com/h.tgz'}":            "needs its checksum",
		"{from: 'ftp://example.com/h', sha256: sums}":    "is not a web address",
		"{from: state/workspaces/default/main/holdfast}": "is in a workspace",
		"{from: h, sha256: state/tenants/acme/sums}":     "is in a workspace",
	} {
		_, err := loadUpdate(t, dir, section)
		require.ErrorContains(t, err, want)
	}
}
