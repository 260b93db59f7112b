package config

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"
)

const (
	shortestLease = 2 * time.Second
	longestLease  = time.Minute
	// nodeBytesMax leaves room for any host name that Linux allows, and most that macOS does.
	nodeBytesMax = 128
)

// Cluster makes the gateway one node of several, which share a database and a state directory.
type Cluster struct {
	// The URLs of etcd, which keeps the membership: all `https` or all `http`. The port defaults to 2379.
	// Default: none: no cluster
	Etcd []string `mapstructure:"etcd"`
	// Tells apart the clusters that use one etcd.
	Name string `mapstructure:"name"`
	// This node's name, which no other has: up to 128 bytes of letters, digits, `.`, `-` and `_`.
	// Default: the host's name
	Node string `mapstructure:"node"`

	// Where the other nodes connect: to this port for actors' messages, and to the next for requests that they pass on.
	// Default: all interfaces, or loopback if that is advertised; port 18801
	Listen string `mapstructure:"listen"`
	// The host, and any other port, at which they reach this node. Its certificate must name the host.
	// Default: `cluster.listen`, if that names a host
	Advertise string `mapstructure:"advertise"`

	// The PEM file of the authority that signs all nodes' certificates.
	CA string `mapstructure:"ca" holds:"path"`
	// That of this node's certificate.
	Cert string `mapstructure:"cert" holds:"path"`
	// That of its key.
	Key string `mapstructure:"key" holds:"path"`
	// The authority of etcd's servers, over `https`.
	// Default: `cluster.ca`
	EtcdCA string `mapstructure:"etcd_ca" holds:"path"`
	// The certificate that they are shown.
	// Default: `cluster.cert`
	EtcdCert string `mapstructure:"etcd_cert" holds:"path"`
	// Its key.
	// Default: `cluster.key`
	EtcdKey string `mapstructure:"etcd_key" holds:"path"`

	// How long a node that has gone silent keeps its work: `2s` to `1m`.
	Lease time.Duration `mapstructure:"lease"`
}

// Clustered reports whether the gateway is a node of a cluster.
func (c *Config) Clustered() bool { return len(c.Cluster.Etcd) > 0 }

// NodeDir returns the folder for what belongs to one process: its lock, its commands' records and its caches.
func (c *Config) NodeDir() string {
	if !c.Clustered() {
		return c.StateDir
	}
	return filepath.Join(c.NodesDir(), c.Cluster.Node)
}

// NodesDir returns the folder that holds each node's. A name in it that starts with a dot is no node's.
func (c *Config) NodesDir() string { return filepath.Join(c.StateDir, "nodes") }

// KeyFiles returns the files with which the gateway proves itself to its peers, to etcd and to its database.
func (c *Config) KeyFiles() []string {
	files := append([]string{c.Cluster.Key, c.Cluster.EtcdKey}, c.Store.keyFiles()...)
	return slices.Compact(slices.DeleteFunc(files, isBlank))
}

// resolveCluster needs c's listen resolved.
func resolveCluster(c Config, r *report) Cluster {
	at, v := key{"cluster"}, c.Cluster
	if len(v.Etcd) == 0 {
		if v.Etcd = nil; !reflect.ValueOf(v).IsZero() {
			r.add(at.child("etcd"), "is missing, so the other keys of cluster would do nothing", "list etcd's URLs, or remove them all to run alone")
		}
		return v
	}
	if c.Store.URL == "" {
		r.add(key{"store", "url"}, "is missing, and the nodes of a cluster share a database", "write it like "+databaseExample)
	}

	v.Etcd, v.Node = r.etcd(v.Etcd), r.node(v.Node)
	v.Name = strings.ToLower(cmp.Or(v.Name, "holdfast"))
	if cause := checkID(v.Name); cause != "" {
		r.add(at.child("name"), cause, idRemedy)
	}
	v.Listen, v.Advertise = r.peerAddresses(v.Listen, v.Advertise, c.Listen)
	if v.Lease = cmp.Or(v.Lease, 5*time.Second); v.Lease < shortestLease || v.Lease > longestLease {
		r.add(at.child("lease"), "is out of range", "write 2s to 1m")
	}
	return v.withCertificates(r)
}

func (v Cluster) withCertificates(r *report) Cluster {
	at := key{"cluster"}
	file := func(name, path, otherwise string) string {
		if path == "" && otherwise == "" && !strings.HasPrefix(name, "etcd") {
			r.add(at.child(name), "is missing, and nodes know each other by their certificates", "name a PEM file")
		}
		if path == "" {
			return otherwise
		}
		return r.path(at.child(name), path)
	}
	if (v.EtcdCert == "") != (v.EtcdKey == "") {
		r.add(at.child("etcd_cert"), "goes together with cluster.etcd_key", "set both, or neither to show etcd the node's own")
	}
	v.CA, v.Cert, v.Key = file("ca", v.CA, ""), file("cert", v.Cert, ""), file("key", v.Key, "")
	v.EtcdCA, v.EtcdCert, v.EtcdKey = file("etcd_ca", v.EtcdCA, v.CA), file("etcd_cert", v.EtcdCert, v.Cert), file("etcd_key", v.EtcdKey, v.Key)
	return v
}

func (r *report) etcd(servers []string) (resolved []string) {
	at, schemes := key{"cluster", "etcd"}, map[string]bool{}
	for _, server := range servers {
		switch u, err := url.Parse(server); {
		case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || strings.Trim(u.Path, "/") != "":
			r.add(at, "an item is not the URL of a server", "write it like https://etcd1.internal:2379")
		case u.User != nil:
			r.add(at, "an item holds a user or a password", "leave it out; etcd knows a node by cluster.etcd_cert")
		default:
			resolved, schemes[u.Scheme] = append(resolved, u.Scheme+"://"+net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "2379"))), true
		}
	}
	if len(schemes) > 1 {
		r.add(at, "mixes http and https", "use one for all")
	}
	return resolved
}

// node lowers the name's case, since a volume may take two that differ in that for one folder.
func (r *report) node(name string) string {
	const remedy = "give each node its own, of up to 128 bytes of letters, digits, ., - and _"

	cause := "cannot be a folder's name"
	if name == "" {
		name, _ = os.Hostname() // An empty one is refused below.
		cause = "is missing, and the host's name " + cause
	}
	name = strings.ToLower(name)
	if len(name) > nodeBytesMax || slices.ContainsFunc(strings.Split(name, "."), func(label string) bool { return checkID(label) != "" }) {
		r.add(key{"cluster", "node"}, cause, remedy)
	}
	return name
}
