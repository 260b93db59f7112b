package platform

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/sirupsen/logrus"
)

// Crew is goroutines that end together, as soon as one panics, or one of [Crew.Go]'s returns.
type Crew struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	log     logrus.FieldLogger
	running sync.WaitGroup
}

// NewCrew returns a crew that also ends with ctx.
func NewCrew(ctx context.Context, log logrus.FieldLogger) *Crew {
	ctx, cancel := context.WithCancelCause(ctx)
	return &Crew{ctx: ctx, cancel: cancel, log: log}
}

// Context ends with the crew.
func (c *Crew) Context() context.Context { return c.ctx }

// Go adds a goroutine. A panic in it is logged, and becomes its error.
func (c *Crew) Go(work func(context.Context) error) { c.Aside(func() { c.cancel(work(c.ctx)) }) }

// Aside adds a goroutine that ends the crew only if it panics.
func (c *Crew) Aside(task func()) {
	c.running.Go(func() {
		defer func() {
			if reason := recover(); reason != nil {
				c.log.WithField("stack", string(debug.Stack())).Errorf("an adapter panicked: %v", reason)
				c.cancel(fmt.Errorf("the adapter panicked: %v", reason))
			}
		}()
		task()
	})
}

// Stop ends the crew and waits for it. It returns what ended it first, which is never nil.
func (c *Crew) Stop() error {
	c.cancel(nil)
	c.running.Wait()
	return context.Cause(c.ctx)
}
