// Package cluster tests the Compose example as far as that goes without a container engine.
package cluster

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/holdfast-gateway/holdfast/actors/cluster"
	"github.com/holdfast-gateway/holdfast/config"
)

func TestEachNodesConfigLoadsAndNamesItsCertificates(t *testing.T) {
	text, err := os.ReadFile("compose.yaml")
	require.NoError(t, err)
	var compose struct {
		Services map[string]struct{ Environment map[string]string }
	}
	require.NoError(t, yaml.Unmarshal(text, &compose))

	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(".")))
	fromTheShell := regexp.MustCompile(`\$\{.*?\}`)

	for _, node := range []string{"node1", "node2", "node3"} {
		for name, value := range compose.Services[node].Environment {
			t.Setenv(name, fromTheShell.ReplaceAllString(value, "0123456789abcdef"))
		}
		cfg, err := config.Load(filepath.Join(dir, "holdfast.yaml"), config.Known{APIs: []string{"anthropic"}})
		require.NoError(t, err)
		require.Equal(t, node, cfg.Cluster.Node)
		require.Equal(t, node+":18801", cfg.Cluster.Advertise)

		made, err := cluster.Certify(filepath.Join(dir, "certs"), node)
		require.NoError(t, err)
		require.Equal(t, made, cluster.Certificates{CA: cfg.Cluster.CA, Cert: cfg.Cluster.Cert, Key: cfg.Cluster.Key})
	}
}
