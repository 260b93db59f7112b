//go:build linux

package cluster

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/cluster/etcdtest"
)

// wire puts a link that can be cut on each of the nodes' connections, and gives each node a way of its own to Telegram.
func (c *cluster) wire() {
	for i, n := range c.nodes {
		n.credentials = c.readCredentials(n)
		for _, other := range c.nodes[:i] {
			between := newLink(c.t)
			n.toPeers[other], other.toPeers[n] = between, between
		}
	}
	for _, n := range c.nodes {
		n.toEtcd, n.toDatabase = newLink(c.t), newLink(c.t)
		database, err := url.Parse(c.databaseURL)
		require.NoError(c.t, err)
		database.Host = n.toDatabase.front(c.t, database.Host)
		database.RawQuery += "&witness.node=" + n.name // by which the witness knows who writes

		telegram := httptest.NewServer(c.polls.noting(n.name, n.Telegram))
		c.t.Cleanup(func() { _ = telegram.Config.Close() })

		listen, advertise := c.interpose(n)
		n.Env = append(n.Env,
			"HOLDFAST_STORE_URL="+database.String(),
			"HOLDFAST_CLUSTER_ETCD=http://"+n.toEtcd.front(c.t, strings.TrimPrefix(c.etcd.URL, "http://")),
			"HOLDFAST_CLUSTER_LISTEN="+listen,
			"HOLDFAST_CLUSTER_ADVERTISE="+advertise,
			"HOLDFAST_CHANNELS_TELEGRAM_API_URL="+telegram.URL,
		)
	}
}

// interpose puts proxies before a node's two ports. The node has the same ports on another
// loopback address, where nobody takes them while it is down.
func (c *cluster) interpose(n *node) (listen, advertise string) {
	const inner, outer = "127.0.0.2:%d", "127.0.0.1:%d"
	port := etcdtest.FreePorts(c.t)
	for _, port := range []int{port, port + 1} {
		accept(c.t, fmt.Sprintf(outer, port), func(conn net.Conn) { c.passOn(conn, n, fmt.Sprintf(inner, port)) })
	}
	return fmt.Sprintf(inner, port), fmt.Sprintf(outer, port)
}

// passOn carries a connection to a node over the link from the peer that has dialled. All peers dial
// one address, so it plays each end's part in TLS, and knows the peer by its certificate.
func (c *cluster) passOn(conn net.Conn, to *node, address string) {
	near := tls.Server(conn, to.credentials)
	if near.HandshakeContext(c.t.Context()) != nil {
		reset(conn)
		return
	}
	name := near.ConnectionState().PeerCertificates[0].Subject.CommonName
	from := c.nodes[slices.IndexFunc(c.nodes, func(n *node) bool { return n.name == name })]
	way := to.toPeers[from]
	if from == to { // It has yet to see that its last lease has ended.
		way = &link{open: map[net.Conn]bool{}}
	}
	way.carry(near, func() (net.Conn, error) {
		far, err := net.Dial("tcp", address)
		if err != nil {
			return nil, err
		}
		return tls.Client(far, from.credentials), nil
	})
}

func (c *cluster) readCredentials(n *node) *tls.Config {
	own, err := tls.LoadX509KeyPair(n.certificates.Cert, n.certificates.Key)
	require.NoError(c.t, err)
	authority, err := os.ReadFile(n.certificates.CA)
	require.NoError(c.t, err)
	roots := x509.NewCertPool()
	require.True(c.t, roots.AppendCertsFromPEM(authority))

	return &tls.Config{
		Certificates: []tls.Certificate{own}, NextProtos: []string{"h2"},
		RootCAs: roots, ServerName: "127.0.0.1", ClientCAs: roots, ClientAuth: tls.RequireAndVerifyClientCert,
	}
}

// serveAt serves at a URL until the end of the test.
func (c *cluster) serveAt(address string, handler http.Handler) {
	listener, err := net.Listen("tcp", strings.TrimPrefix(address, "http://"))
	require.NoError(c.t, err)
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	c.t.Cleanup(func() { _ = server.Close() })
}
