package bench

import (
	"context"

	"github.com/holdfast-gateway/holdfast/actors/cron/schedule"
	"github.com/holdfast-gateway/holdfast/internal/bench/stock"
)

// The functions here start a gateway that has a past of the rig's size.

const storedMessage = "Draft a friendly reply to the landlord about the lease, and say that the rent will come on Friday."

// storeSessions gives it sessions of a turn each, none of which it has read since it started.
func (r *rig) storeSessions(ctx context.Context) error {
	return inOrder(ctx, r.storeSessionsAndStop, r.start)
}

func (r *rig) storeSessionsAndStop(ctx context.Context) error {
	if err := r.boot(ctx); err != nil {
		return err
	}
	if _, err := r.send(ctx, stock.Session(0), storedMessage); err != nil {
		return err
	}
	if err := r.kill(); err != nil {
		return err
	}
	return stock.CopySession(ctx, r.Path("state"), r.Size)
}

// storeTurns gives it one session, the first stored one, with that many turns.
func (r *rig) storeTurns(ctx context.Context) error {
	r.compactAt(compactWindow) // Each turn would otherwise take longer than the last.
	if err := r.start(ctx); err != nil {
		return err
	}
	return r.talk(ctx, r.Size)
}

func (r *rig) talk(ctx context.Context, turns int) error {
	for range turns {
		answer, err := r.send(ctx, stock.Session(0), storedMessage)
		if err != nil {
			return err
		}
		if err := expect(answer, noted); err != nil {
			return err
		}
	}
	return nil
}

// storeWork gives it jobs, and as many chats that have each had a subagent: tasks, deliveries and audit events.
func (r *rig) storeWork(ctx context.Context) error {
	r.play(delegating(1, harvest, func(*request) {}))
	if err := r.start(ctx); err != nil {
		return err
	}
	answered := r.mail.expectAll(r.Size, allEnded)
	r.sayAll(r.Size, delegate)
	if err := answered(ctx); err != nil {
		return err
	}
	return stock.AddJobs(ctx, r.api, r.Size, schedule.Spec{Every: "30d"})
}

// past is one of those functions, with the sizes at which a case takes it.
type past struct {
	store func(*rig, context.Context) error
	usual int
	unit  string
}

func manySessions() past { return past{(*rig).storeSessions, 1000, "stored sessions"} }
func longSession() past  { return past{(*rig).storeTurns, 100, "stored turns"} }
func muchWork() past     { return past{(*rig).storeWork, 100, "jobs and tasks"} }

// asked returns a case that does something several times to a gateway with the past.
func (p past) asked(name, about, op string, times int, ask func(context.Context, *rig) error) Case {
	return Case{
		Name: name, About: about, Sizes: tenfold(p.usual), Unit: p.unit, Op: op, opGrows: true,
		run: func(ctx context.Context, r *rig) error {
			if err := p.store(r, ctx); err != nil {
				return err
			}
			return r.repeat(ctx, times, 1, func(ctx context.Context) error { return ask(ctx, r) })
		},
	}
}
