package cluster

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
)

func TestCertificatesShareOneCAAndArePrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "certs")
	first, err := Certify(dir, "a.example", "10.0.0.1", "::1")
	require.NoError(t, err)
	_, err = Certify(dir, "b.example")
	require.NoError(t, err)

	for _, host := range []string{"A.example", "10.0.0.1", "::1"} {
		_, err = peerCredentials(config.Cluster{CA: first.CA, Cert: first.Cert, Key: first.Key}, host)
		require.NoError(t, err, host)
	}
	for _, path := range []string{dir, first.Key, filepath.Join(dir, "ca.key")} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.Zero(t, info.Mode().Perm()&0o077, path)
	}

	for _, host := range []string{"", "a.example:7400", "../a", "a/b", "节点"} {
		_, err = Certify(dir, host)
		require.ErrorContains(t, err, "is not a host", host)
	}
	require.NoError(t, os.Remove(filepath.Join(dir, "ca.key")))
	_, err = Certify(dir, "c.example")
	require.ErrorContains(t, err, "put its ca.key there")
}

func TestSettingsThatCannotWorkAreRefusedWithTheirCause(t *testing.T) {
	own, foreign := certify(t), certify(t)
	for want, change := range map[string]func(*config.Cluster){
		"cluster.key: open":                     func(c *config.Cluster) { c.Key += ".missing" },
		"holds no PEM certificate":              func(c *config.Cluster) { c.CA = own.Key },
		"are not a certificate and its key":     func(c *config.Cluster) { c.Key = foreign.Key },
		"must be current, signed by cluster.ca": func(c *config.Cluster) { c.CA = foreign.CA },
		"does not name the host":                func(c *config.Cluster) { c.Advertise = "a.example:7400" },
		"cluster.etcd_ca: open":                 func(c *config.Cluster) { c.Etcd, c.EtcdCA = []string{"https://a.example"}, "missing" },
	} {
		cfg := config.Config{Cluster: config.Cluster{Listen: "127.0.0.1:7400", Advertise: "127.0.0.1:7400", CA: own.CA, Cert: own.Cert, Key: own.Key}}
		change(&cfg.Cluster)
		_, err := New(cfg, nil, "v1", logrus.New())
		require.ErrorContains(t, err, want)
	}
}
