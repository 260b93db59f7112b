package bench

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/holdfast-gateway/holdfast/internal/bench/gauge"
)

const mib = 1 << 20

// measure adds some work to the sample. The work may start the gateway, and must not end it.
func (r *rig) measure(ctx context.Context, ops int, work func(context.Context) error) error {
	keepProfiles, err := r.beginProfiles(ctx)
	if err != nil {
		return err
	}
	before, errBefore := r.cpu()
	began := time.Now()
	err = work(ctx)
	took := time.Since(began)
	after, errAfter := r.cpu()

	r.Ops, r.Seconds, r.spent = r.Ops+ops, r.Seconds+took.Seconds(), r.spent+after-before
	r.CPU = r.spent.Seconds() * 1000 / float64(r.Ops)
	return errors.Join(err, errBefore, errAfter, keepProfiles())
}

// repeat measures a step of some operations several times, and notes how long it takes.
func (r *rig) repeat(ctx context.Context, times, ops int, step func(context.Context) error) error {
	took := make([]time.Duration, r.times(times))
	return r.measure(ctx, len(took)*ops, func(ctx context.Context) error {
		for i := range took {
			began := time.Now()
			if err := step(ctx); err != nil {
				return err
			}
			took[i] = time.Since(began)
		}
		r.noteTime("first", took[0])
		r.noteTime("p50", gauge.Quantile(took, 0.5))
		return nil
	})
}

// cpu returns the time that the gateway and the verbs have run.
func (r *rig) cpu() (gateway time.Duration, err error) {
	switch {
	case r.embedded:
		gateway, err = gauge.CPU(os.Getpid())
	case r.up:
		gateway, err = gauge.CPU(r.PID())
	}
	return gateway + r.verbCPU, err
}

func (r *rig) noteMemory(context.Context) error {
	resident, err := gauge.Memory(r.PID())
	r.note("memory", float64(resident)/mib, "MiB")
	return err
}
