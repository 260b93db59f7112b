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

const clustered = local + `
store: {url: "postgres://holdfast:p%40ss-word@db/holdfast?sslkey=/keys/db.key"}
cluster: {etcd: "https://etcd1, https://etcd2:2390/", ca: ca.crt, cert: node.crt, key: node.key}
`

func TestOneFileServesEveryNode(t *testing.T) {
	setup(t, "HOLDFAST_CLUSTER_ADVERTISE=a.internal")
	c := load(t, clustered)
	host, err := os.Hostname()
	require.NoError(t, err)
	beside := func(name string) string { return filepath.Join(filepath.Dir(c.File), name) }

	require.Equal(t, config.Cluster{
		Etcd: []string{"https://etcd1:2379", "https://etcd2:2390"}, Name: "holdfast", Node: strings.ToLower(host),
		Listen: ":18801", Advertise: "a.internal:18801", Lease: 5 * time.Second,
		CA: beside("ca.crt"), Cert: beside("node.crt"), Key: beside("node.key"),
		EtcdCA: beside("ca.crt"), EtcdCert: beside("node.crt"), EtcdKey: beside("node.key"),
	}, c.Cluster)
	again, err := c.Resolve(known())
	require.NoError(t, err)
	require.Equal(t, c.Cluster, again.Cluster)
	require.Subset(t, c.Secrets(), []string{c.Store.URL, "p@ss-word", "p%40ss-word"})

	setup(t, "HOLDFAST_CLUSTER_NODE=节点.B", "HOLDFAST_CLUSTER_LISTEN=[::1]:9000")
	c = load(t, clustered)
	require.Equal(t, "[::1]:9000", c.Cluster.Advertise)
	require.Equal(t, filepath.Join(c.StateDir, "nodes", "节点.b"), c.NodeDir())
	stateOnly, err := config.LoadState(c.File)
	require.NoError(t, err)
	require.Equal(t, c.NodeDir(), stateOnly.NodeDir())
}

func TestABadClusterIsRefusedWithoutItsPassword(t *testing.T) {
	for variable, want := range map[string]string{
		"CLUSTER_ADVERTISE=0.0.0.0":                         "cluster.advertise",
		"CLUSTER_ADVERTISE=18801":                           "cluster.advertise",
		"CLUSTER_LISTEN=:65535":                             "cluster.listen",
		"CLUSTER_LISTEN=:18799":                             "the API listens on one of them",
		"CLUSTER_NODE=../b":                                 "cluster.node",
		"CLUSTER_NODE=.locks":                               "cluster.node",
		"CLUSTER_LEASE=1s":                                  "2s to 1m",
		"CLUSTER_ETCD=etcd1:2379":                           "https://etcd1.internal:2379",
		"CLUSTER_ETCD=http://a,https://b":                   "mixes http and https",
		"CLUSTER_ETCD=https://root:hunter2@a":               "holds a user or a password",
		"CLUSTER_ETCD_KEY=/k":                               "goes together",
		"CLUSTER_KEY=~/.holdfast/workspaces/default/main/k": "where an agent could read it",
		"ENCRYPTION_STORE=true":                             "encrypt the database's disk",
		"STORE_URL=host=db password=hunter2":                "does not start with postgres://",
		"STORE_URL=postgres://u:12/hunter2@db/holdfast":     "%2F",
		"STORE_URL=postgres://u:hunter2%@db/holdfast":       "%25",
	} {
		setup(t, "HOLDFAST_CLUSTER_ADVERTISE=a", "HOLDFAST_"+variable)
		found := problems(t, clustered)
		require.Len(t, found, 1, variable)
		require.Contains(t, found[0], want)
		require.NotContains(t, found[0], "hunter2")
	}

	setup(t)
	require.Len(t, problems(t, local+"cluster: {etcd: [http://a]}"), 5, "the database, an address and three files")
	require.Contains(t, problems(t, local+"cluster: {node: a}")[0], "cluster.etcd")
}

func TestATenantHasItsNodesFolderAndNoSayInIt(t *testing.T) {
	setup(t, "HOLDFAST_CLUSTER_ADVERTISE=a")
	operator := load(t, clustered)
	for _, text := range []string{"store: {url: postgres://db}", "cluster: {node: b}"} {
		_, err := config.ParseTenant([]byte(text))
		require.ErrorContains(t, err, "only the gateway's own config can set this")
	}

	hosted, err := operator.Host("acme", config.Tenant{
		Agents: map[string]config.Agent{"main": {Model: "local/qwen"}}, Grants: config.Grants{Providers: []string{"local"}},
		Quotas: config.Quotas{DailyTokens: 1000},
	}, known())

	require.NoError(t, err)
	require.Equal(t, operator.NodeDir(), hosted.NodeDir())
	require.Equal(t, []string{operator.Cluster.Key}, hosted.KeyFiles())
	require.Contains(t, hosted.Tenancy.Hidden, "/keys/db.key")
	require.Empty(t, hosted.Secrets())
}
