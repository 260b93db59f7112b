package actors

import (
	"context"
	"sync"
	"time"
)

// cancelGrace is how long a cancelled effect may hold up its successors. One
// that ignores its context must not wedge the actor, and its result is dropped
// whenever it comes.
const cancelGrace = 5 * time.Second

// effects runs the effects of one incarnation, each on its own goroutine.
type effects struct {
	current *cohort
	// ended is closed once the effects cancelled so far have returned or used up
	// their grace. It is nil if there were none.
	ended <-chan struct{}
}

// cohort is the effects started between two cancellations.
type cohort struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func (e *effects) start(spawn func(func()), run func(context.Context)) {
	if e.current == nil {
		e.current = &cohort{}
		e.current.ctx, e.current.cancel = context.WithCancel(context.Background())
	}
	current, predecessors := e.current, e.ended
	current.running.Add(1)
	spawn(func() {
		defer current.running.Done()
		if predecessors != nil {
			<-predecessors
		}
		run(current.ctx)
	})
}

func (e *effects) cancel() {
	old := e.current
	if old == nil {
		return
	}
	old.cancel()

	ended := make(chan struct{})
	end := sync.OnceFunc(func() { close(ended) })
	e.current, e.ended = nil, ended
	go func() {
		grace := time.AfterFunc(cancelGrace, end)
		defer grace.Stop()
		old.running.Wait()
		end()
	}()
}

// afterEnd calls f, on another goroutine if it must wait, once every cancelled
// effect has ended.
func (e *effects) afterEnd(f func()) {
	ended := e.ended
	if ended == nil {
		f()
		return
	}
	go func() {
		<-ended
		f()
	}()
}
