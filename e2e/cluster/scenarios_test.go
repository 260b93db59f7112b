//go:build linux

package cluster

import (
	"context"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/internal/drill"
	"github.com/holdfast-gateway/holdfast/persistence"
)

func TestNodesAreKilledPausedAndCutFromTheirPeers(t *testing.T) {
	c := newTrial(t, shortLease)

	for _, n := range c.nodes {
		c.kill(n)
	}
	c.pause(c.host(persistence.DefaultTenant))
	c.cutFromPeers(c.host(persistence.DefaultTenant), bySilence)

	c.finish()
}

func TestNodesLoseEtcdAndPostgreSQL(t *testing.T) {
	c := newTrial(t, shortLease)

	c.cutFromDatabase(c.host(persistence.DefaultTenant), bySilence)
	c.cutFromEtcd(c.host(drill.CrowdTenant), bySilence)
	c.stopEtcd()
	c.stopDatabase()

	c.finish()
}

func TestARollingRestartChargesAndInterruptsNothing(t *testing.T) {
	// No busy machine outlasts this lease, and no hand-over may wait for it.
	c := newTrial(t, time.Minute)

	for _, n := range c.nodes {
		c.restart(n)
	}

	report := c.finish(func() {
		for _, found := range append(c.cases(""), c.cases(drill.CrowdTenant)...) {
			assert.Equal(t, "parked", found.During, "%+v", found)
			assert.Zero(t, found.Attempts, "%+v", found)
		}
	})
	require.Zero(t, report.Resends)
	require.Zero(t, report.ApprovedRepeats)
	require.Equal(t, drill.Tasks{Total: report.Subagents.Total, Finished: report.Subagents.Total}, report.Subagents)
	require.Equal(t, drill.Tasks{Total: report.JobRuns.Total, Finished: report.JobRuns.Total}, report.JobRuns)
	require.Equal(t, report.Scripts.Total, report.Scripts.Finished)
}

// cases returns what all boots found cut short of a tenant's.
func (c *trial) cases(tenant string) (cases []api.Recovered) {
	for boot := 1; boot <= 2*len(c.nodes); boot++ {
		c.await("the cases are listed", func(ctx context.Context) bool {
			page, err := c.api.In(tenant).Recovery(ctx, boot)
			cases = append(cases, page.Cases...)
			return c.served(err)
		})
	}
	return cases
}

func TestASoakOfRandomFaults(t *testing.T) {
	if *soakTime == 0 {
		t.Skip("it runs with -soak 5m, say")
	}
	c := newTrial(t, shortLease)
	c.tell("the seed is %d", c.seed)

	random := rand.New(rand.NewPCG(c.seed, 2))
	anyNode := func() *node { return c.nodes[random.IntN(len(c.nodes))] }
	anyCut := func() cut { return byReset + cut(random.IntN(2)) }
	upTo := func(limit time.Duration) time.Duration { return time.Duration(random.Int64N(int64(limit))) }
	faults := []func(){
		func() { c.kill(anyNode()) },
		func() { c.pause(anyNode()) },
		func() { c.restart(anyNode()) },
		func() { c.cutFromPeers(anyNode(), anyCut()) },
		func() { c.cutFromEtcd(anyNode(), anyCut()) },
		func() { c.cutFromDatabase(anyNode(), anyCut()) },
		c.stopEtcd,
		c.stopDatabase,
		c.crashDatabase,
		func() { c.bounce(anyNode()) },
		func() { c.stutter(anyNode(), upTo(2*shortLease)) },
		func() { c.flicker(anyNode(), anyCut(), upTo(2*shortLease)) },
	}

	count := 0
	for end := time.Now().Add(*soakTime); time.Now().Before(end); count++ {
		faults[random.IntN(len(faults))]()
		time.Sleep(upTo(time.Second))
	}
	c.recovered()
	c.tell("%d faults", count)

	c.finish()
}
