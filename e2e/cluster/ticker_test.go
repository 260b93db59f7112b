//go:build linux

package cluster

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/cron"
	"github.com/holdfast-gateway/holdfast/actors/cron/schedule"
	"github.com/holdfast-gateway/holdfast/api"
)

const (
	ticksFile = "ticks.txt"
	// runsKept is how many runs a job has on record.
	runsKept = 500
)

// startTicker adds a job that writes a line every second.
func (c *trial) startTicker() {
	spec := cron.Spec{Name: "ticker", Spec: schedule.Spec{Every: "1s"}, Command: "echo >> " + ticksFile}
	c.await("the job is added", func(ctx context.Context) bool {
		// An earlier try may have added it.
		jobs, err := c.api.Jobs(ctx)
		if !c.served(err) {
			return false
		}
		if len(jobs) > 0 {
			c.ticker = jobs[0].ID
			return true
		}
		_, err = c.api.AddJob(ctx, api.NewJob{Session: "ticker", Spec: spec})
		c.served(err)
		return false
	})
}

// checkTicks finds each slot on record once, and no more lines than runs that may have written one.
func (c *trial) checkTicks() {
	runs := c.stopTicker()
	slices.SortFunc(runs, func(a, b cron.Run) int { return a.Slot.Compare(b.Slot) })

	outcomes, next := map[cron.Outcome]int{}, runs[0].Slot
	for _, run := range runs {
		assert.WithinDuration(c.t, next, run.Slot, 0, "the slot of run %d", run.Number)
		next = run.Slot.Add(time.Duration(max(1, run.Slots)) * time.Second)
		outcomes[run.Outcome]++
	}
	c.tell("the job's runs: %v", outcomes)
	assert.Len(c.t, runs, outcomes[cron.Silent]+outcomes["interrupted"]+outcomes[cron.Skipped], "some runs ended otherwise")

	written, err := os.ReadFile(c.crowd.Gateway.Path("workspace", ticksFile))
	require.NoError(c.t, err)
	ticks, forgotten := strings.Count(string(written), "\n"), slices.MinFunc(runs, func(a, b cron.Run) int { return a.Number - b.Number }).Number-1
	assert.GreaterOrEqual(c.t, ticks, outcomes[cron.Silent], "runs that did nothing")
	assert.LessOrEqual(c.t, ticks, outcomes[cron.Silent]+outcomes["interrupted"]+forgotten, "runs that happened twice")
}

// stopTicker waits for a run that is due from now on, and returns the record once the job is at rest.
func (c *trial) stopTicker() (runs []cron.Run) {
	read := func(ctx context.Context) bool {
		page, err := c.api.Runs(ctx, c.ticker, runsKept)
		runs = page.Runs
		return c.served(err)
	}
	now := time.Now().Add(-time.Second)
	c.await("the job runs again", func(ctx context.Context) bool {
		return read(ctx) && slices.ContainsFunc(runs, func(r cron.Run) bool { return r.Outcome == cron.Silent && r.Slot.After(now) })
	})
	c.await("the job is at rest", func(ctx context.Context) bool {
		_, err := c.api.OrderJob(ctx, c.ticker, "pause")
		return c.served(err) && read(ctx) && !slices.ContainsFunc(runs, func(r cron.Run) bool { return r.Ended.IsZero() })
	})
	return runs
}
