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

// cpu returns the time that the gateways and the verbs have run.
func (r *rig) cpu() (time.Duration, error) {
	if r.embedded {
		return gauge.CPU(os.Getpid())
	}
	gateways, err := sumOver(r, gauge.CPU)
	return gateways + r.verbCPU, err
}

func (r *rig) noteMemory(context.Context) error {
	resident, err := sumOver(r, gauge.Memory)
	r.note("memory", float64(resident)/mib, "MiB")
	return err
}

func sumOver[N ~int64](r *rig, read func(pid int) (N, error)) (sum N, _ error) {
	for _, gateway := range r.gateways() {
		n, err := read(gateway.PID())
		if err != nil {
			return 0, err
		}
		sum += n
	}
	return sum, nil
}
