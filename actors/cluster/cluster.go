// Package cluster makes a gateway one node of several.
//
// Proto.Actor's etcd provider says who the members are, its rendezvous hash which of them should hold a
// shard, and its remoting carries their messages. None of that is trusted with safety: who does hold a
// shard is settled by the leases of a [persistence.Shared].
//
// A node goes through lives. Each has an actor system, an identity and a lease of its own, and nothing that
// was meant for one reaches the next.
//
// Proto.Actor's remoting turns off gRPC's log for the whole process whenever a life begins.
package cluster

import (
	"crypto/tls"
	"fmt"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

type node struct {
	cfg     config.Cluster
	drain   time.Duration
	version string
	store   persistence.Shared
	log     logrus.FieldLogger

	listen           address
	peerTLS, etcdTLS *tls.Config

	leaving   atomic.Bool
	answering sync.WaitGroup

	publishing sync.Mutex
	view       atomic.Pointer[view]
}

// New returns a node that joins its cluster when it runs. It takes a resolved config, reads the
// certificates, and does no network I/O.
func New(cfg config.Config, store persistence.Shared, version string, log logrus.FieldLogger) (actors.Cluster, error) {
	n := &node{cfg: cfg.Cluster, drain: cfg.Recovery.Drain, version: version, store: store, log: log.WithField("subsystem", "cluster")}
	n.view.Store(&view{outside: outside(errNotJoined), changed: make(chan struct{})})

	var err error
	if n.listen, err = parseAddress(n.cfg.Listen); err != nil {
		return nil, fmt.Errorf("cluster.listen: %w", err)
	}
	advertised, err := parseAddress(n.cfg.Advertise)
	if err != nil {
		return nil, fmt.Errorf("cluster.advertise: %w", err)
	}
	if n.peerTLS, err = peerCredentials(n.cfg, advertised.host); err != nil {
		return nil, err
	}
	if n.etcdTLS, err = etcdCredentials(n.cfg); err != nil {
		return nil, err
	}
	return n, nil
}

// storePatience bounds a call to the database, so that one on a dead connection is tried again.
func (n *node) storePatience() time.Duration { return max(n.cfg.Lease, 2*time.Second) }

// address is where a node takes messages.
type address struct {
	host string
	port int
}

func parseAddress(text string) (address, error) {
	host, digits, err := net.SplitHostPort(text)
	if err != nil {
		return address{}, err
	}
	port, err := strconv.Atoi(digits)
	return address{host, port}, err
}

func (a address) String() string { return net.JoinHostPort(a.host, strconv.Itoa(a.port)) }

// next is where the same node takes forwarded requests.
func (a address) next() address { return address{a.host, a.port + 1} }
