package sim

import (
	"cmp"
	"slices"
	"sync"
	"testing/synctest"
	"time"
)

// action is something that could happen next.
type action struct {
	who, what string
	owner     *process // nil for the outside world
	run       func()   // must not block

	due   time.Time
	early func() bool // if set, it may make the action ready before it is due
	// mayLag lets the seed hold it back, as a busy machine or a slow disk would.
	mayLag bool
}

// scheduler runs one action at a time. Goroutines that wake together may add
// theirs in any order, so arrivals are sorted before the seed picks among them.
type scheduler struct {
	dice    dice
	lag     func() time.Duration
	steps   int
	pending []*action
	ready   []int

	mu      sync.Mutex
	arrived []*action
	bell    chan struct{}
}

// add may be called from any goroutine. What a dead process asks for runs
// unscheduled, since it can touch nothing and must only wind down.
func (s *scheduler) add(a *action) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a.owner != nil && a.owner.dead.Load() {
		go a.run()
		return
	}
	s.arrived = append(s.arrived, a)
	select {
	case s.bell <- struct{}{}:
	default:
	}
}

// next returns the action that the seed picks, once the clock has reached one.
func (s *scheduler) next() *action {
	for {
		s.tick()
		s.collect()

		now, soonest := time.Now(), time.Hour
		s.ready = s.ready[:0]
		for i, a := range s.pending {
			if wait := a.due.Sub(now); wait <= 0 || (a.early != nil && a.early()) {
				s.ready = append(s.ready, i)
			} else {
				soonest = min(soonest, wait)
			}
		}
		if len(s.ready) > 0 {
			i := pick(s.dice, s.ready...)
			a := s.pending[i]
			s.pending = slices.Delete(s.pending, i, i+1)
			return a
		}
		select {
		case <-s.bell:
		case <-time.After(soonest):
		}
	}
}

// tick gives each step a nanosecond within the millisecond that is its alone. So
// timers that different steps have set never fire together, in an order that the
// seed would have no say in.
func (s *scheduler) tick() {
	s.steps++
	const period = int64(time.Millisecond)
	time.Sleep(time.Duration((int64(s.steps) + period - time.Now().UnixNano()%period) % period))
	synctest.Wait()
}

func (s *scheduler) collect() {
	s.mu.Lock()
	defer s.mu.Unlock()
	slices.SortStableFunc(s.arrived, func(a, b *action) int {
		return cmp.Or(cmp.Compare(a.who, b.who), cmp.Compare(a.what, b.what))
	})
	for _, a := range s.arrived {
		if a.mayLag {
			a.due = time.Now().Add(s.lag())
		}
	}
	s.pending, s.arrived = append(s.pending, s.arrived...), s.arrived[:0]
	select {
	case <-s.bell:
	default:
	}
}

// perform runs an action, and returns once all that it woke has come to rest.
//
// An effect that a mailbox cancels reports back at once, just before the mailbox
// goes idle or just after. Emptying it again makes the two cases one.
func (s *scheduler) perform(a *action) {
	for a != nil {
		a.run()
		synctest.Wait()
		if a.what != mailbox {
			return
		}
		a = s.takeArrival(a.who, mailbox)
	}
}

func (s *scheduler) takeArrival(who, what string) *action {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.arrived, func(a *action) bool { return a.who == who && a.what == what })
	if i < 0 {
		return nil
	}
	a := s.arrived[i]
	s.arrived = slices.Delete(s.arrived, i, i+1)
	return a
}

// release lets go of all that a dead process had waiting.
func (s *scheduler) release(p *process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	let := func(a *action) bool {
		if a.owner == p {
			go a.run()
		}
		return a.owner == p
	}
	s.pending, s.arrived = slices.DeleteFunc(s.pending, let), slices.DeleteFunc(s.arrived, let)
}

// awaits reports whether an actor has yet to be run, and so may not have heard of its last commit.
func (s *scheduler) awaits(who string) bool {
	return slices.ContainsFunc(s.pending, func(a *action) bool { return a.who == who && a.what == mailbox })
}
