//go:build linux

package cluster

import (
	"context"
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/api"
)

// Each of these faults begins and ends with a settled cluster.

func (c *trial) kill(n *node) {
	c.oust(n, "is killed", func() {
		require.NoError(c.t, n.Kill())
	}, func() {
		c.start(n)
	})
}

func (c *trial) pause(n *node) {
	c.oust(n, "is paused", func() {
		require.NoError(c.t, syscall.Kill(n.PID(), syscall.SIGSTOP))
	}, func() {
		require.NoError(c.t, syscall.Kill(n.PID(), syscall.SIGCONT))
	})
}

func (c *trial) cutFromDatabase(n *node, how cut) { c.cutFrom(n, "PostgreSQL", n.toDatabase, how) }
func (c *trial) cutFromEtcd(n *node, how cut)     { c.cutFrom(n, "etcd", n.toEtcd, how) }

func (c *trial) cutFrom(n *node, server string, way *link, how cut) {
	c.oust(n, "is cut from "+server+" by "+how.String(), func() {
		way.set(how)
		c.requireRefusal(n)
	}, func() {
		way.set(whole)
	})
}

// oust harms a node until the others have all its work and do it, and then has it come back as a new member.
func (c *trial) oust(n *node, what string, harm, mend func()) {
	before := c.settle()
	c.tell("%s %s", n.name, what)
	harm()
	c.awaitRoster("the others have taken over", func(r roster) bool { return r.complete() && r.shardsOf(n) == 0 })
	c.tell("the others have taken over")
	require.NoError(c.t, c.crowd.Chat(c.t.Context()))

	mend()
	c.requireRejoined(before, n)
}

// cutFromPeers leaves a node its lease. Chats go on meanwhile, through the database alone.
func (c *trial) cutFromPeers(n *node, how cut) {
	c.settle()
	c.tell("%s is cut from its peers by %s", n.name, how)
	for _, way := range n.toPeers {
		way.set(how)
	}
	time.Sleep(shortLease)
	require.NoError(c.t, c.crowd.Chat(c.t.Context()))

	for _, way := range n.toPeers {
		way.set(whole)
	}
	c.recovered()
}

func (c *trial) stopEtcd() {
	c.outage("etcd", c.etcd.Stop, c.etcd.Start)
}

func (c *trial) stopDatabase() {
	c.outage("PostgreSQL", func() {
		c.database.Stop(c.t)
		time.Sleep(shortLease)
	}, func() {
		c.database.Start(c.t)
	})
}

func (c *trial) outage(server string, stop, start func()) {
	before := c.settle()
	c.tell("%s is stopped", server)
	stop()
	for _, n := range c.nodes {
		c.requireRefusal(n)
	}
	start()
	c.requireRejoined(before, c.nodes...)
}

// crashDatabase starts it again at once, so leases may or may not outlast it.
func (c *trial) crashDatabase() {
	c.settle()
	c.tell("PostgreSQL crashes")
	c.database.Crash(c.t)
	c.database.Start(c.t)
	c.recovered()
}

func (c *trial) restart(n *node) {
	c.oust(n, "is restarted", func() { c.stop(n) }, func() { c.start(n) })
}

func (c *trial) requireRejoined(before roster, nodes ...*node) {
	after := c.recovered()
	for _, n := range nodes {
		require.Greater(c.t, after.leaseOf(n).ID, before.leaseOf(n).ID, "the lease of %s", n.name)
		require.NotEqual(c.t, before.leaseOf(n).Identity, after.leaseOf(n).Identity, "the identity of %s", n.name)
	}
}

func (c *trial) recovered() roster {
	c.tell("it is mended")
	c.settle()
	c.round()
	c.tell("all is well again")
	return c.settle()
}

// requireRefusal waits until a node says that it is not ready, and has it refuse a message.
func (c *trial) requireRefusal(n *node) {
	c.await(n.name+" is not ready", func(ctx context.Context) bool { return n.readiness(ctx) == http.StatusServiceUnavailable })

	key := rand.Text()
	header := http.Header{"Authorization": {"Bearer " + n.Token()}, "Content-Type": {"application/json"}, "Idempotency-Key": {key}}
	code, body, err := n.Request(c.patient(), http.MethodPost, api.Prefix+"/sessions/"+key+"/messages", header, []byte(`{"text":"Anyone there?"}`))
	require.NoError(c.t, err)
	require.Equal(c.t, http.StatusServiceUnavailable, code, "%s answered %s", n.name, body)
	c.turned = append(c.turned, key)
}

// checkTurnedAway finds that nothing came of the messages that were refused.
func (c *trial) checkTurnedAway() {
	front := c.crowd.Gateway
	for _, key := range c.turned {
		var code int
		c.await("a receipt is looked up", func(ctx context.Context) bool {
			code, _, _ = front.Request(ctx, http.MethodGet, api.Prefix+"/receipts/"+key, http.Header{"Authorization": {"Bearer " + front.Token()}}, nil)
			return code != 0 && code != http.StatusServiceUnavailable
		})
		assert.Equal(c.t, http.StatusNotFound, code, "a message that was refused has a receipt")
	}
}

// The faults below do not wait for the cluster, so they can find it at any point of a takeover or a return.

// bounce starts a killed node again while its last lease still runs.
func (c *trial) bounce(n *node) {
	c.tell("%s is killed, and started at once", n.name)
	require.NoError(c.t, n.Kill())
	c.start(n)
}

func (c *trial) stutter(n *node, length time.Duration) {
	c.tell("%s is paused for %s", n.name, length)
	require.NoError(c.t, syscall.Kill(n.PID(), syscall.SIGSTOP))
	time.Sleep(length)
	require.NoError(c.t, syscall.Kill(n.PID(), syscall.SIGCONT))
}

func (c *trial) flicker(n *node, how cut, length time.Duration) {
	c.tell("%s is cut from everything by %s, for %s", n.name, how, length)
	ways := append(slices.Collect(maps.Values(n.toPeers)), n.toEtcd, n.toDatabase)
	for _, way := range ways {
		way.set(how)
	}
	time.Sleep(length)
	for _, way := range ways {
		way.set(whole)
	}
}
