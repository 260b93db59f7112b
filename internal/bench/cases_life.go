package bench

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
	"github.com/holdfast-gateway/holdfast/internal/bench/gauge"
)

const (
	firstPoll = "p50 to the first poll"
	allDone   = "all answered"
	written   = "written for each turn"

	// loneGap keeps a turn's commits from sharing a sync with the next one's.
	loneGap = 20 * time.Millisecond
)

func lifeCases() []Case {
	return []Case{
		{
			Name: "restart/kill", About: "A start after SIGKILL, until Telegram is polled",
			Sizes: tenfold(1000), Unit: "stored sessions", Op: "start", opGrows: true,
			targets: atMost(firstPoll, 100, 1000, 10_000), run: restart,
		},
		{
			Name: "restart/interrupted", About: "Chats that wait on the model at a kill, from the next start until all are answered",
			Sizes: tenfold(1000), Unit: "turns", Op: "turn", targets: atMost(allDone, 1500, 1000), run: resumeTurns,
		},
		{
			Name: "idle", About: "A gateway that polls Telegram, and has nothing to do for 3 s",
			Sizes: tenfold(100), Unit: "stored sessions", Op: "second", opGrows: true,
			targets: atMost("memory", 30, 100), run: idle,
		},
		loneCase("disk/http", "the native API", func(r *rig) door { return r.native }),
		loneCase("disk/telegram", "Telegram", func(r *rig) door { return r.telegram }),
	}
}

func restart(ctx context.Context, r *rig) error {
	if err := r.storeSessions(ctx); err != nil {
		return err
	}
	took := make([]time.Duration, r.times(7))
	for i := range took {
		// The turn leaves something to recover, and time for the gateway's poll to arrive before the kill.
		if err := errors.Join(r.talk(ctx, 1), pause(ctx, loneGap), r.kill()); err != nil {
			return err
		}
		err := r.measure(ctx, 1, func(ctx context.Context) (err error) {
			took[i], err = r.bootAndPoll(ctx)
			return err
		})
		if err != nil {
			return err
		}
	}
	r.noteTime(firstPoll, gauge.Quantile(took, 0.5))
	return nil
}

func (r *rig) bootAndPoll(ctx context.Context) (time.Duration, error) {
	began, polled := time.Now(), make(chan time.Duration, 1)
	r.Telegram.Before(func(call holdfasttest.TelegramCall) *holdfasttest.TelegramRefusal {
		if call.Method == "getUpdates" {
			r.Telegram.Before(nil)
			polled <- time.Since(began)
		}
		return nil
	})
	if err := r.boot(ctx); err != nil {
		return 0, err
	}
	select {
	case took := <-polled:
		return took, nil
	case <-ctx.Done():
		return 0, fmt.Errorf("wait for the first poll: %w", ctx.Err())
	}
}

func resumeTurns(ctx context.Context, r *rig) error {
	if err := needConnections(r.Size + r.Size/10); err != nil {
		return err
	}
	asked := newCountdown(r.Size, "model requests")
	r.play(func(waiting *request) response {
		asked.hold(waiting)
		return response{Text: "Too late."}
	})
	r.sayAll(r.Size, "Hello")
	if err := inOrder(ctx, r.boot, asked.await, r.noteMemory); err != nil {
		return err
	}
	if err := r.kill(); err != nil {
		return err
	}
	r.play(answering)
	return r.measureRecovery(ctx, r.Size, noted, r.boot)
}

// measureRecovery lets the work go on after a kill, and waits for each of the rig's chats to get an answer, once.
func (r *rig) measureRecovery(ctx context.Context, ops int, answer string, goOn func(context.Context) error) error {
	answered := r.mail.expectAll(r.Size, answer)
	if err := r.measure(ctx, ops, func(ctx context.Context) error { return inOrder(ctx, goOn, answered) }); err != nil {
		return err
	}
	r.noteWhole(allDone)
	for chat := range int64(r.Size) {
		if heard := strings.Join(r.Telegram.Texts(chat+1), "\n"); strings.Count(heard, answer) != 1 {
			return fmt.Errorf("a chat was answered more than once: %q", heard)
		}
	}
	return nil
}

func idle(ctx context.Context, r *rig) error {
	if err := inOrder(ctx, r.storeSessionsAndStop, r.boot); err != nil { // Asking for its status would be work.
		return err
	}
	seconds := r.times(3)
	err := r.measure(ctx, seconds, func(ctx context.Context) error { return pause(ctx, time.Duration(seconds)*time.Second) })
	// It must still be fit for work, and the turn must come after the reading.
	return errors.Join(err, r.noteMemory(ctx), r.warm(ctx, r.telegram))
}

func loneCase(name, over string, open func(*rig) door) Case {
	return Case{
		Name: name, About: "Lone turns in a session over " + over + ", and what each writes to disk",
		Sizes: tenfold(10), Unit: "words an answer", Op: "turn", opGrows: true, targets: atMost(written, 64, 10),
		run: func(ctx context.Context, r *rig) error {
			by, person := open(r), r.newID()
			turn := func(ctx context.Context) error {
				return errors.Join(r.ask(ctx, by, person, r.Size), pause(ctx, loneGap))
			}
			if err := inOrder(ctx, r.start, turn); err != nil {
				return err
			}
			return r.measureWritten(ctx, turn)
		},
	}
}

func (r *rig) measureWritten(ctx context.Context, turn func(context.Context) error) error {
	turns := r.times(20)
	return r.measure(ctx, turns, func(ctx context.Context) error {
		before, err := gauge.Written(r.PID())
		if err != nil {
			return cannot(err.Error())
		}
		for range turns {
			if err := turn(ctx); err != nil {
				return err
			}
		}
		after, err := gauge.Written(r.PID())
		if err == nil && after == before {
			return cannot("the system counts no writes to the temporary folder; set TMPDIR to one on a disk")
		}
		r.note(written, float64(after-before)/1000/float64(turns), "KB")
		return err
	})
}
