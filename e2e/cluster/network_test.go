//go:build linux

package cluster

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/cluster/etcdtest"
)

// socketLookups is how often a socket is looked for. A table that changes while it is read can lack a line.
const socketLookups = 5

// wire puts a link that can be cut on each of the nodes' connections, and gives each node a way of its own to Telegram.
func (c *cluster) wire() {
	for i, n := range c.nodes {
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
	toItself := newLink(c.t)
	choose := func(conn *net.TCPConn) *link {
		dialler := c.dialler(conn)
		if dialler == n {
			return toItself
		}
		return n.toPeers[dialler]
	}

	port := etcdtest.FreePorts(c.t)
	for _, port := range []int{port, port + 1} {
		proxy(c.t, fmt.Sprintf(outer, port), fmt.Sprintf(inner, port), choose)
	}
	return fmt.Sprintf(inner, port), fmt.Sprintf(outer, port)
}

// dialler returns the node at the other end of a connection, or nil if it has hung up.
func (c *cluster) dialler(conn *net.TCPConn) *node {
	for range socketLookups {
		socket := socketOf(conn.RemoteAddr().(*net.TCPAddr).Port, conn.LocalAddr().(*net.TCPAddr).Port)
		if i := slices.IndexFunc(c.nodes, func(n *node) bool { return hasOpen(n.pid.Load(), socket) }); i >= 0 {
			return c.nodes[i]
		}
	}
	return nil
}

// socketOf returns the name that a process's descriptor has for the connection between two ports.
func socketOf(from, to int) string {
	const local, remote, inode = 1, 2, 9
	table, _ := os.ReadFile("/proc/net/tcp") // Without it no peers connect, and the test says so.
	source, target := fmt.Sprintf(":%04X", from), fmt.Sprintf(":%04X", to)
	for line := range strings.Lines(string(table)) {
		if row := strings.Fields(line); strings.HasSuffix(row[local], source) && strings.HasSuffix(row[remote], target) {
			return "socket:[" + row[inode] + "]"
		}
	}
	return "none"
}

func hasOpen(pid int64, file string) bool {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid)) // The pattern is sound.
	return slices.ContainsFunc(descriptors, func(descriptor string) bool {
		target, _ := os.Readlink(descriptor) // It may have been closed since.
		return target == file
	})
}

// serveAt serves at a URL until the end of the test.
func (c *cluster) serveAt(address string, handler http.Handler) {
	listener, err := net.Listen("tcp", strings.TrimPrefix(address, "http://"))
	require.NoError(c.t, err)
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	c.t.Cleanup(func() { _ = server.Close() })
}
