package actors

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// shell is one incarnation of an actor on Proto.Actor. It drives a core, and
// hands everything that waits to other goroutines, which report back with a signal.
type shell[M, E, F, R any] struct {
	group *Group[M, E, F, R]
	cell  *cell[M]
	pid   *actor.PID

	core    *core[M, E, F, R] // nil until the claim is in, and after the end
	worker  Worker[E, F, R]
	effects effects
	running int     // effects that have not reported back
	storing bool    // a claim, read or commit is under way
	queued  Backlog // its share of the counts
	sound   bool    // it has taken a step, so its earlier faults are mended

	timer    *time.Timer
	timerDue time.Time // zero if the timer is not set
	lastStep time.Time
}

// look tells an actor that its cell has mail.
type look struct{}

// signal is work for one incarnation. A later one drops it.
type signal[M, E, F, R any] struct {
	to  *shell[M, E, F, R]
	run func()
}

// Receive implements actor.Actor. It never waits on the disk or the network.
func (s *shell[M, E, F, R]) Receive(ctx actor.Context) {
	defer s.escalate()

	switch message := ctx.Message().(type) {
	case *actor.Started:
		s.pid = ctx.Self()
		s.claim()
	case *actor.Stopping:
		s.end(cmp.Or(s.cell.reason, ErrStopped))
		s.effects.afterEnd(s.leave)
	case look:
		s.proceed()
	case signal[M, E, F, R]:
		if message.to == s {
			message.run()
			s.proceed()
		}
	}
}

// leave runs once the actor has stopped and its effects have ended.
func (s *shell[M, E, F, R]) leave() {
	if s.cell.evicted(s.cell.address.Tenant) {
		s.group.runtime.Store.Release(s.cell.address, s.cell.epoch)
	}
	s.cell.vacate()
}

// signal has f run on the actor.
func (s *shell[M, E, F, R]) signal(f func()) {
	s.group.runtime.root.Send(s.pid, signal[M, E, F, R]{to: s, run: f})
}

func (s *shell[M, E, F, R]) spawn(f func()) { s.group.runtime.Scheduler.Go(s.cell.address, f) }

func (s *shell[M, E, F, R]) now() time.Time { return s.group.runtime.Scheduler.Now() }

func (s *shell[M, E, F, R]) claim() {
	s.storing = true
	runtime, address := s.group.runtime, s.cell.address
	s.group.forgetReread(s.cell)
	s.spawn(func() {
		runtime.claims <- struct{}{}
		claim, err := runtime.Store.Claim(context.Background(), address)
		<-runtime.claims
		s.signal(func() { s.claimed(claim, err) })
	})
}

func (s *shell[M, E, F, R]) claimed(claim persistence.Claim, err error) {
	s.storing = false
	check("claim", err)

	address := s.cell.address
	s.cell.epoch = claim.Epoch
	s.core, err = newCore(s.group.kind, incarnation{
		Address: address,
		Claim:   claim,
		Legacy:  &s.cell.legacy,
		NewID:   s.group.runtime.Scheduler.NewID,
		Granted: func() { s.signal(s.wake) },

		DoubtBefore: s.group.runtime.pause.cutoff(),
		Retention:   s.group.runtime.Retention,
	})
	check("restore", err)
	s.worker = s.group.kind.Worker(address)
}

func (s *shell[M, E, F, R]) wake() { s.core.Wake() }

// proceed takes steps until one needs the store, or nothing is left to do.
func (s *shell[M, E, F, R]) proceed() {
	for s.core != nil && !s.storing {
		mail := s.group.collect(s.cell)
		for _, m := range mail.letters {
			if m.answer != nil {
				s.core.Offer(m.offer, m.answer)
			} else {
				s.core.Hint(m.item)
			}
		}
		if mail.wake {
			s.timerDue = time.Time{} // The timer may have stood still while the machine slept.
			s.core.Wake()
		}

		switch {
		case mail.reread:
			s.reread()
		case s.core.Due():
			s.step()
		default:
			s.rest()
			return
		}
	}
}

// reread looks for inbox items whose hint was lost.
func (s *shell[M, E, F, R]) reread() {
	s.storing = true
	s.spawn(func() {
		items, err := s.group.runtime.Store.Inbox(context.Background(), s.cell.address)
		s.signal(func() {
			s.storing = false
			check("read its inbox", err)
			s.core.Merge(items)
		})
	})
}

func (s *shell[M, E, F, R]) step() {
	runtime := s.group.runtime
	s.lastStep = s.now()
	step := s.core.Step(s.lastStep, s.cell.phase())
	s.countQueued(s.core.inbox.backlog(s.group.kind.Counted)) // Before its offers are answered, so that the next is weighed with them.
	if step.Commit == nil {
		step.Done(nil)
		s.act(step)
		return
	}

	s.storing = true
	runtime.Store.Commit(step.Commit, func(err error) {
		// This part runs even if the actor has died meanwhile.
		for _, sent := range step.Sent() {
			runtime.notify(step.Commit.Receiver(sent), persistence.Item{ID: sent.ID, Body: sent.Body}, err)
		}
		step.Done(err)
		s.signal(func() {
			s.storing = false
			check("commit", err)
			s.cell.failures = 0
			s.group.commitSeconds.Observe(s.now().Sub(s.lastStep).Seconds())
			s.act(step)
		})
	})
}

// act does what a committed step owes.
func (s *shell[M, E, F, R]) act(step *step[E, F]) {
	if fault := s.core.inbox.fault(); !s.sound || fault != nil {
		s.group.runtime.faults.set(s.cell.address, fault)
		s.sound = true
	}
	if step.Cancel {
		s.effects.cancel()
	}
	for _, fact := range step.Facts {
		s.worker.Observe(fact)
	}
	for _, effect := range step.Effects {
		s.running++
		s.effects.start(s.spawn, func(ctx context.Context) { s.run(ctx, effect, step.Generation) })
	}
}

func (s *shell[M, E, F, R]) countQueued(queued Backlog) {
	if queued == s.queued {
		return
	}
	more := Backlog{Messages: queued.Messages - s.queued.Messages, Bytes: queued.Bytes - s.queued.Bytes}
	s.queued = queued
	if s.group.queued.Add(float64(more.Messages)); s.group.kind.Counted {
		s.cell.lodger.backlog.add(more)
		s.group.runtime.backlog.add(more)
	}
}

// run is the goroutine of one effect.
func (s *shell[M, E, F, R]) run(ctx context.Context, effect E, generation generation) {
	var result R
	var returned bool
	defer func() {
		var failed *failure
		if reason := recover(); reason != nil {
			failed = &failure{err: fmt.Errorf("panic in an effect: %v", reason), stack: debug.Stack()}
		}
		s.signal(func() {
			s.running--
			if failed != nil {
				panic(failed)
			}
			if returned {
				s.core.Return(generation, result)
			}
		})
	}()
	if ctx.Err() == nil && s.group.runtime.CheckLease() == nil {
		result, returned = s.worker.Run(ctx, effect), true
	}
}

// end stops all that the incarnation has going. It may be called twice.
func (s *shell[M, E, F, R]) end(err error) {
	s.effects.cancel()
	s.countQueued(Backlog{})
	if s.timer != nil {
		s.timer.Stop()
	}
	if s.core != nil {
		s.core.Abandon(err)
		s.core = nil
	}
}
