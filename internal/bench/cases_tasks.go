package bench

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/cron/schedule"
	"github.com/holdfast-gateway/holdfast/internal/bench/stock"
)

const (
	children = 5

	// What a person, a parent and a subagent say.
	delegate = "Please delegate."
	toil     = "Bring in the crop."
	harvest  = "It is in the barn."
	allEnded = "They have all ended."
)

func taskCases() []Case {
	return []Case{
		{
			Name: "subagents/spawn", About: "Chats that each wait for 5 subagents, until all are answered",
			Sizes: tenfold(20), Unit: "parents", Op: "subagent", run: spawnSubagents,
		},
		{
			Name: "subagents/killed", About: "The same, killed while the subagents work, from the next start",
			Sizes: tenfold(50), Unit: "parents", Op: "subagent", run: killSubagents,
		},
		{
			Name: "cron/due", About: "Jobs that are due at once, from then until the last has ended",
			Sizes: tenfold(100), Unit: "jobs", Op: "run", run: runDueJobs,
		},
	}
}

// delegating is a model whose parents say so once they have heard of an outcome for each subagent.
func delegating(subagents int, outcome string, work func(*request)) script {
	spawns := slices.Repeat([]response{calling("sessions_spawn", `{"task":%q}`, toil)}, subagents)
	return func(r *request) response {
		switch {
		case strings.HasSuffix(r.Last().Text, delegate):
			return atOnce(atOnce(spawns...), calling("sessions_yield", "{}"))
		case news(r, outcome) >= subagents:
			return response{Text: allEnded}
		}
		work(r)
		return response{Text: harvest}
	}
}

func spawnSubagents(ctx context.Context, r *rig) error {
	r.play(delegating(children, harvest, func(*request) {}))
	if err := r.start(ctx); err != nil {
		return err
	}
	answered := r.mail.expectAll(r.Size, allEnded)
	defer r.noteWhole(allDone)
	return r.measure(ctx, r.Size*children, func(ctx context.Context) error {
		r.sayAll(r.Size, delegate)
		return answered(ctx)
	})
}

func killSubagents(ctx context.Context, r *rig) error {
	if err := needConnections(r.Size * (children + 1)); err != nil {
		return err
	}
	working := newCountdown(r.Size*children, "subagents")
	r.play(delegating(children, "interrupted", working.hold))
	yielded := r.mail.expectAll(r.Size, "will be back")
	r.sayAll(r.Size, delegate)
	if err := inOrder(ctx, r.boot, working.await, yielded); err != nil {
		return err
	}
	if err := r.kill(); err != nil {
		return err
	}
	return r.measureRecovery(ctx, r.Size*children, allEnded, r.boot)
}

func runDueJobs(ctx context.Context, r *rig) error {
	started := newCountdown(r.Size, "jobs")
	r.play(func(*request) response {
		started.count()
		return response{Text: noted}
	})
	due, err := r.addDueJobs(ctx)
	if err != nil {
		return err
	}
	if err := pause(ctx, time.Until(due)-50*time.Millisecond); err != nil {
		return err
	}
	return r.measure(ctx, r.Size, func(ctx context.Context) error {
		if err := started.await(ctx); err != nil {
			return err
		}
		r.noteTime("all started", time.Since(due))
		defer func() { r.noteTime("all ended", time.Since(due)) }()
		return until(ctx, "the runs to end", func() (bool, error) {
			open, err := r.api.Tasks(ctx, true, "", 1)
			return len(open.Tasks) == 0, err
		})
	})
}

// addDueJobs starts a gateway with jobs that are soon due, and none of them in memory.
func (r *rig) addDueJobs(ctx context.Context) (due time.Time, err error) {
	began := time.Now()
	if err := r.boot(ctx); err != nil {
		return due, err
	}
	// The boot has shown how busy the machine is.
	lead := time.Since(began) * time.Duration(5+r.Size/15)
	due = time.Now().Add(lead + time.Second).Truncate(time.Second)

	err = stock.AddJobs(ctx, r.api, r.Size, schedule.Spec{At: due.Format(time.RFC3339)})
	if err == nil {
		err = r.kill()
	}
	if err == nil {
		err = r.start(ctx)
	}
	if time.Now().After(due) {
		return due, cannot("the machine is too busy to add the jobs before they are due")
	}
	return due, err
}
