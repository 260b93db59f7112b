package drill

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

const (
	// Of every hundred lives, these many are killed in the boot or in the recovery after
	// it, are drained, are killed in a drain, or see a `holdfast restart` first.
	bootShare     = 14
	recoveryShare = 14
	drainShare    = 4
	cutDrainShare = 4
	restartShare  = 4

	recoveryTime = 25 * time.Millisecond
	cutDrainTime = 50 * time.Millisecond
	lifeMax      = 300 * time.Millisecond

	exitsMax      = 20
	progressLines = 10
)

// killer ends one life of the gateway after another.
type killer struct {
	*drill
	random   *rand.Rand
	bootTime time.Duration // of the last boot that finished
}

// run begins and ends with the gateway up.
func (k *killer) run(ctx context.Context) error {
	if err := k.killAfter(ctx, lifeMax); err != nil {
		return err
	}
	for {
		last := k.kills.Total == k.Kills
		step := k.live
		if last {
			step = k.start
		}

		// An exit is a fault. The soak goes on, as a supervisor would, so that the
		// other counts still mean something.
		switch err := step(ctx); {
		case errors.Is(err, holdfasttest.ErrProcessEnded) && len(k.exits) < exitsMax:
			k.exits = append(k.exits, err.Error())
			k.tell("gateway", "ended by itself, after kill %d", k.kills.Total)
		case err != nil || last:
			return err
		}
	}
}

// live is one life of the gateway, from its start to its end.
func (k *killer) live(ctx context.Context) error {
	aim, fraction := k.random.IntN(100), k.random.Float64()
	share := func(of time.Duration) time.Duration { return time.Duration(fraction * float64(of)) }
	hits := func(percent int) bool {
		aim -= percent
		return aim < 0
	}

	if hits(bootShare) {
		return k.killInBoot(ctx, share(k.bootTime))
	}
	began := time.Now()
	if err := k.start(ctx); err != nil {
		return err
	}
	k.bootTime = time.Since(began)

	if hits(recoveryShare) {
		k.kills.Recovery++
		return k.killAfter(ctx, share(recoveryTime))
	}
	pause(ctx.Done(), recoveryTime+share(lifeMax-recoveryTime))
	switch {
	case hits(drainShare):
		return k.drain(ctx)
	case hits(cutDrainShare):
		return k.killInDrain(ctx, share(cutDrainTime))
	case hits(restartShare):
		return k.restartThenKill(ctx, share(lifeMax))
	}
	return k.killAfter(ctx, 0)
}

func (k *killer) killAfter(ctx context.Context, delay time.Duration) error {
	if !pause(ctx.Done(), delay) {
		return ctx.Err()
	}
	if err := k.kill(); err != nil {
		return err
	}
	if k.kills.Total%max(1, k.Kills/progressLines) == 0 {
		var jobs int
		k.ledger.write(func() { jobs = len(k.ledger.jobs) })
		k.tell("gateway", "killed %d times, over %d jobs", k.kills.Total, jobs)
	}
	return nil
}

func (k *killer) killInBoot(ctx context.Context, delay time.Duration) error {
	booting, cancel := context.WithTimeout(ctx, delay)
	defer cancel()

	switch err := k.gateway.Start(booting); {
	case err == nil:
		k.kills.Recovery++ // The boot was quicker than the last.
	case errors.Is(err, context.DeadlineExceeded):
		k.kills.Boot++
	default:
		return err
	}
	return k.killAfter(ctx, 0)
}

func (k *killer) drain(ctx context.Context) error {
	if err := k.stop(ctx); err != nil {
		return err
	}
	k.stops.Drains++
	return nil
}

func (k *killer) killInDrain(ctx context.Context, delay time.Duration) error {
	if err := k.gateway.Terminate(); err != nil {
		return fmt.Errorf("stop the gateway: %w", err)
	}
	switch err := k.killAfter(ctx, delay); {
	case err == nil:
		k.kills.Drain++
	case errors.Is(err, holdfasttest.ErrProcessEnded) && k.gateway.Wait(ctx) == nil:
		k.stops.Drains++ // It was quicker than the kill.
	default:
		return err
	}
	return nil
}

func (k *killer) restartThenKill(ctx context.Context, delay time.Duration) error {
	if _, err := k.runVerb(ctx, "restart"); err != nil {
		return err
	}
	k.stops.Restarts++
	return k.killAfter(ctx, delay)
}
