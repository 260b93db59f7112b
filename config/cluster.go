package config

import (
	"path/filepath"
	"time"
)

// Store says where the state is kept.
type Store struct {
	// URL is a PostgreSQL database's. Without one the state is in Badger, in the state directory.
	URL string `mapstructure:"url" holds:"secret"`
}

// Cluster makes the gateway one node of several, which share a database and a state directory.
type Cluster struct {
	// Etcd has the URLs of the servers that keep the membership. Without any there is no cluster.
	Etcd []string `mapstructure:"etcd"`
	// Name tells apart the clusters that use one etcd.
	Name string `mapstructure:"name"`
	// Node is this one's name, which no other has.
	Node string `mapstructure:"node"`

	// Listen is where its peers connect: to that port for actors' messages, and to the next for requests that they pass on.
	Listen string `mapstructure:"listen"`
	// Advertise is Listen as the peers see it.
	Advertise string `mapstructure:"advertise"`

	// CA signs the certificates of all nodes. Cert and Key are this node's.
	CA   string `mapstructure:"ca" holds:"path"`
	Cert string `mapstructure:"cert" holds:"path"`
	Key  string `mapstructure:"key" holds:"path"`
	// EtcdCA signs the certificates of https servers in Etcd, which are shown EtcdCert. They default to the three above.
	EtcdCA   string `mapstructure:"etcd_ca" holds:"path"`
	EtcdCert string `mapstructure:"etcd_cert" holds:"path"`
	EtcdKey  string `mapstructure:"etcd_key" holds:"path"`

	// Lease is how long a node that has gone silent keeps its work.
	Lease time.Duration `mapstructure:"lease"`
}

// Clustered reports whether the gateway is a node of a cluster.
func (c *Config) Clustered() bool { return len(c.Cluster.Etcd) > 0 }

// NodeDir returns the folder for what belongs to one process: its lock, its commands' records and its caches.
func (c *Config) NodeDir() string {
	if !c.Clustered() {
		return c.StateDir
	}
	return filepath.Join(c.StateDir, "nodes", c.Cluster.Node)
}
