package bench

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-gateway/holdfast/internal/bench/gauge"
)

// The figures that targets are set on.
const (
	shareOfRelay = "share of the relay's rate"
	overRelay    = "p50 over the relay's"
	shareOfUsual = "share of the usual size's rate"
)

// load is conversations side by side, in which each person writes again as soon as they have an answer.
type load struct {
	sessions, turns, chunks int
	// waves is how often new people do so, which makes a short load long enough to time.
	waves int
}

func (l load) total() int { return l.waves * l.sessions * l.turns }

// pace is how a load went.
type pace struct {
	rate     float64 // turns a second
	p50, p99 time.Duration
}

// warm takes a turn, so that what happens only once is not measured.
func (r *rig) warm(ctx context.Context, by door) error { return r.ask(ctx, by, r.newID(), 1) }

func (r *rig) drive(ctx context.Context, by door, l load) (pace, error) {
	took, began := make([]time.Duration, l.total()), time.Now()
	for wave := range l.waves {
		people, ctx := errgroup.WithContext(ctx)
		for s := range l.sessions {
			person, own := r.newID(), took[(wave*l.sessions+s)*l.turns:][:l.turns]
			people.Go(func() error {
				for turn := range own {
					asked := time.Now()
					if err := r.ask(ctx, by, person, l.chunks); err != nil {
						return err
					}
					own[turn] = time.Since(asked)
				}
				return nil
			})
		}
		if err := people.Wait(); err != nil {
			return pace{}, err
		}
	}
	return pace{float64(len(took)) / time.Since(began).Seconds(), gauge.Quantile(took, 0.5), gauge.Quantile(took, 0.99)}, nil
}

// measureLoad drives a gateway that is running.
func (r *rig) measureLoad(ctx context.Context, by door, l load) (p pace, err error) {
	if err := r.warm(ctx, by); err != nil {
		return p, err
	}
	err = r.measure(ctx, l.total(), func(ctx context.Context) (err error) {
		p, err = r.drive(ctx, by, l)
		return err
	})
	r.note("rate", p.rate, "turns/s")
	r.noteTime("p50", p.p50)
	r.noteTime("p99", p.p99)
	if len(r.smaller) > 0 && l.sessions == r.Size {
		usual, _ := r.smaller[0].figure("rate")
		r.note(shareOfUsual, 100*p.rate/usual.Value, "%")
	}
	return p, err
}

// measureStarted starts gateways with the quick model, and drives them.
func (r *rig) measureStarted(ctx context.Context, start func(context.Context) error, by door, l load) (pace, error) {
	if err := needConnections(3 * l.sessions); err != nil {
		return pace{}, err
	}
	if err := r.useQuickModel(); err != nil {
		return pace{}, err
	}
	if err := start(ctx); err != nil {
		return pace{}, err
	}
	p, err := r.measureLoad(ctx, by, l)
	return p, errors.Join(err, r.noteMemory(ctx))
}

// besideRelay measures a gateway, and then the relay under the same load.
func (r *rig) besideRelay(ctx context.Context, by door, l load) error {
	p, err := r.measureStarted(ctx, r.start, by, l)
	if err != nil {
		return err
	}
	if err := r.kill(); err != nil { // It may be compacting.
		return err
	}
	relay, err := r.bench.baseline(ctx, l)
	if err != nil {
		return fmt.Errorf("the relay: %w", err)
	}

	r.note("the relay's rate", relay.rate, "turns/s")
	if l.sessions == 1 {
		r.note(overRelay, float64(p.p50)/float64(relay.p50), "x")
	} else {
		r.note(shareOfRelay, 100*p.rate/relay.rate, "%")
	}
	return nil
}

func needConnections(count int) error {
	const others = 200
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	if uint64(count+others) > limit.Cur {
		return cannot(fmt.Sprintf("it takes %d open files, and the limit is %d; raise it with `ulimit -n`", count+others, limit.Cur))
	}
	return nil
}
