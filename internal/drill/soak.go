package drill

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"
)

// The load: a new conversation at every gap, unless too many are under way.
const (
	talkGap      = 20 * time.Millisecond
	talksAtOnce  = 48
	jobsATalkMax = 5
)

// soak kills the gateway at random under load, and then lets it finish. The seed
// fixes the jobs and the delay before each kill; the scheduler does the rest.
func (d *drill) soak(ctx context.Context) error {
	d.tell("", "Kill it %d times under load, with seed %d", d.Kills, d.Seed)
	loading, stopLoad := context.WithCancel(ctx)
	defer stopLoad()
	d.people.Go(func() { d.load(ctx, loading.Done(), talkGap, talksAtOnce, drillDoors) })

	var operator sync.WaitGroup
	operating, dismiss := context.WithCancel(ctx)
	defer operator.Wait()
	defer dismiss()
	operator.Go(func() { d.operate(operating) })

	k := killer{drill: d, random: rand.New(rand.NewPCG(d.Seed, 2))}
	if err := k.run(ctx); err != nil {
		return err
	}
	stopLoad()
	d.tell("gateway", "is left alone to finish")
	return d.settle(ctx)
}

func (d *drill) load(ctx context.Context, stop <-chan struct{}, gap time.Duration, atOnce int, doors door) {
	all, room, random := kinds(), make(chan struct{}, atOnce), rand.New(rand.NewPCG(d.Seed, 1))
	for pause(stop, gap) {
		select {
		case room <- struct{}{}:
		case <-stop:
			return
		}

		by := byTelegram // for over half, since it has the most ways to go wrong
		if random.IntN(2) == 0 {
			by = door(random.IntN(int(doors)))
		}
		var asks []kind
		for want := 1 + random.IntN(jobsATalkMax); len(asks) < want; {
			if ask := all[random.IntN(len(all))]; ask.fits(by) {
				asks = append(asks, ask)
			}
		}
		d.begin(ctx, d.ledger.open(by, asks...), func() { <-room })
	}
}
