//go:build linux

package cluster

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/drill"
	"github.com/holdfast-gateway/holdfast/internal/race"
)

const (
	// A conversation of about three messages begins at every gap, unless too many are under way.
	talkGap     = 250 * time.Millisecond
	talksAtOnce = 12
	logLines    = 40

	tenantSettings = `{agents: {main: {model: scripted/model}}, grants: {providers: [scripted]}, quotas: {requests_per_minute: 100000}}`
)

// trial is three nodes under a crowd's load, whose links can be cut.
type trial struct {
	*cluster
	crowd  *drill.Crowd
	api    *client.Client // through the balancer
	seed   uint64
	began  time.Time
	ticker string   // the id of a job that runs every second
	turned []string // the keys of messages that a node refused
}

// newTrial returns once every kind of conversation has been answered.
func newTrial(t *testing.T, lease time.Duration) *trial {
	race.SkipBulk(t)
	t.Parallel()
	c := &trial{cluster: newCluster(t), seed: cmp.Or(*seed, rand.Uint64())}
	c.gather()
	knownRaces, err := filepath.Abs("testdata/races.txt")
	require.NoError(t, err)
	c.crowd.Gateway.Env = append(c.crowd.Gateway.Env,
		fmt.Sprintf("GORACE=suppressions=%q", knownRaces),
		"HOLDFAST_CLUSTER_LEASE="+lease.String(),
		"HOLDFAST_RECOVERY_ATTEMPTS=100", // So that no tombstone excuses a message.
	)
	c.enrol(c.crowd.Gateway, 3)
	c.wire()
	c.serveAt(c.crowd.Gateway.URL, newBalancer(t.Context(), c.nodes))
	c.installWitness()
	t.Cleanup(c.crowd.Close) // ahead of the links, so that the logs end where the test did

	for _, n := range c.nodes {
		c.start(n)
	}
	c.settle()
	c.api = client.New(config.Client{URL: c.crowd.Gateway.URL, Token: c.crowd.Gateway.Token()})
	c.await("the tenant is applied", func(ctx context.Context) bool {
		_, err := c.api.ApplyTenant(ctx, drill.CrowdTenant, []byte(tenantSettings), false)
		return c.served(err)
	})
	c.startTicker()
	c.crowd.Arrive(t.Context(), talkGap, talksAtOnce)
	c.round()
	return c
}

// gather makes the crowd, in a directory that outlasts the test if it is to be kept.
func (c *trial) gather() {
	binary, err := build()
	require.NoError(c.t, err)
	dir, err := os.MkdirTemp("", "holdfast-trial-")
	require.NoError(c.t, err)
	timeline, err := os.Create(dir + "/timeline.log")
	require.NoError(c.t, err)

	c.began = time.Now()
	c.crowd, err = drill.NewCrowd(drill.Options{Program: []string{binary}, Dir: dir, Seed: c.seed, Patience: *patience, Tell: func(e drill.Event) {
		_, _ = fmt.Fprintf(timeline, "%s %s: %s\n", time.Now().Format("15:04:05.000"), e.Who, e.Text) // It is only an aid.
	}})
	require.NoError(c.t, err)

	c.t.Cleanup(func() {
		c.crowd.Close()
		assert.NoError(c.t, timeline.Close())
		c.readLogs()
		if c.t.Failed() && *keep {
			c.dumpDatabase(dir)
			c.t.Log("kept in", dir)
		} else {
			assert.NoError(c.t, os.RemoveAll(dir))
		}
	})
}

func (c *trial) readLogs() {
	crash := regexp.MustCompile(`(?s)(DATA RACE|panic|fatal error).{0,1000}`)
	for _, n := range c.nodes {
		assert.Empty(c.t, crash.FindString(n.Log()), "in the log of %s", n.name)
	}
	if !c.t.Failed() {
		return
	}
	c.t.Log("the seed was", c.seed)
	for _, n := range c.nodes {
		lines := strings.Split(n.Log(), "\n")
		c.t.Logf("the log of %s ends:\n%s", n.name, strings.Join(lines[max(0, len(lines)-logLines):], "\n"))
	}
}

func (c *trial) tell(format string, args ...any) {
	c.t.Helper()
	c.t.Logf("%s (%.1f s) %s", time.Now().Format("15:04:05.000"), time.Since(c.began).Seconds(), fmt.Sprintf(format, args...))
}

// served reports whether a call succeeded, and fails the test unless it may be repeated.
func (c *trial) served(err error) bool {
	c.t.Helper()
	if !client.Temporary(err) {
		require.NoError(c.t, err)
	}
	return err == nil
}

// round returns once a new conversation of every kind has been answered.
func (c *trial) round() {
	c.t.Helper()
	require.NoError(c.t, c.crowd.Round(c.t.Context()))
}

// finish ends the load, stops the nodes, and holds them to all their promises.
func (c *trial) finish() drill.Report {
	c.t.Helper()
	defer func() { c.checkPolls(c.checkWrites()) }() // It may explain why another check has failed.
	c.tell("the load ends")
	assert.NoError(c.t, c.crowd.Finish(c.t.Context()))
	c.checkTicks()
	c.checkTurnedAway()
	for _, n := range c.nodes {
		c.stop(n)
	}

	report, err := c.crowd.Report()
	require.NoError(c.t, err)
	c.tell("%d messages answered, with %d side effects, %d subagents, %d scripts and %d resends",
		report.Answered, report.Effects, report.Subagents.Total, report.Scripts.Total, report.Resends)
	assert.Empty(c.t, report.Faults)
	assert.Equal(c.t, report.Jobs, report.Answered)
	assert.Positive(c.t, report.Effects)
	return report
}
