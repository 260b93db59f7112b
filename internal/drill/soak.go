package drill

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

const (
	// The load: a new conversation at every gap, unless too many are under way.
	talkGap      = 20 * time.Millisecond
	talksAtOnce  = 48
	jobsATalkMax = 5

	// Of every hundred kills, these many aim at a boot, and at the recovery after it.
	bootShare     = 15
	recoveryShare = 15
	recoveryTime  = 25 * time.Millisecond
	lifeMax       = 300 * time.Millisecond

	exitsMax      = 20
	progressLines = 10
)

// soak kills the gateway at random under load, and then lets it finish. The seed
// fixes the jobs and the delay before each kill; the scheduler does the rest.
func (d *drill) soak(ctx context.Context) error {
	d.tell("", "Kill it %d times under load, with seed %d", d.Kills, d.Seed)
	loading, stopLoad := context.WithCancel(ctx)
	defer stopLoad()
	d.people.Go(func() { d.load(ctx, loading.Done(), rand.New(rand.NewPCG(d.Seed, 1))) })

	k := killer{drill: d, random: rand.New(rand.NewPCG(d.Seed, 2))}
	if err := k.run(ctx); err != nil {
		return err
	}
	stopLoad()
	d.tell("gateway", "is left alone to finish")
	return d.settle(ctx)
}

func (d *drill) load(ctx context.Context, stop <-chan struct{}, random *rand.Rand) {
	all, room := kinds(), make(chan struct{}, talksAtOnce)
	for pause(stop, talkGap) {
		select {
		case room <- struct{}{}:
		case <-stop:
			return
		}

		asks := make([]kind, 1+random.IntN(jobsATalkMax))
		for i := range asks {
			asks[i] = all[random.IntN(len(all))]
		}
		by := byTelegram // for over half, since it has the most ways to go wrong
		if random.IntN(2) == 0 {
			by = door(random.IntN(int(doors)))
		}
		d.begin(ctx, d.ledger.open(by, asks...), func() { <-room })
	}
}

// killer ends one life of the gateway after another.
type killer struct {
	*drill
	random   *rand.Rand
	bootTime time.Duration // of the last boot that finished
}

// run begins and ends with the gateway up.
func (k *killer) run(ctx context.Context) error {
	pause(ctx.Done(), lifeMax)
	if err := k.kill(); err != nil {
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

// live is one life of the gateway, from its start to its kill.
func (k *killer) live(ctx context.Context) error {
	if err := errors.Join(k.awaitMoment(ctx), ctx.Err()); err != nil {
		return err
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

// awaitMoment starts the gateway, and returns at the moment for its kill.
func (k *killer) awaitMoment(ctx context.Context) error {
	aim, fraction := k.random.IntN(100), k.random.Float64()
	share := func(of time.Duration) time.Duration { return time.Duration(fraction * float64(of)) }

	if aim < bootShare {
		booting, cancel := context.WithTimeout(ctx, share(k.bootTime))
		defer cancel()
		if err := k.gateway.Start(booting); err != nil {
			if !errors.Is(err, context.DeadlineExceeded) {
				return err
			}
			k.kills.Boot++
			return nil
		}
		k.kills.Recovery++ // The boot was quicker than the last.
		return nil
	}

	began := time.Now()
	if err := k.start(ctx); err != nil {
		return err
	}
	k.bootTime = time.Since(began)

	if aim < bootShare+recoveryShare {
		k.kills.Recovery++
		pause(ctx.Done(), share(recoveryTime))
	} else {
		pause(ctx.Done(), recoveryTime+share(lifeMax-recoveryTime))
	}
	return nil
}
