package actors

import (
	"runtime"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Scheduler is where actors get their goroutines, their time and their ids. A
// simulation supplies its own, to run one thing at a time in an order that a seed
// decides.
type Scheduler interface {
	// Go runs f, for an actor, on a goroutine of its own. It must not wait for f.
	Go(actor persistence.Address, f func())
	Now() time.Time
	// NewID is as the function [NewID].
	NewID(now time.Time) string
}

// GoScheduler is the real [Scheduler].
type GoScheduler struct{}

// Go implements [Scheduler].
func (GoScheduler) Go(_ persistence.Address, f func()) {
	go func() {
		growStack()
		f()
	}()
}

// growStack takes a new goroutine's stack to 16 KiB while there is nothing on it to
// move. A step or an effect needs that much, and growing midway took a tenth of the CPU.
//
//go:noinline
func growStack() {
	var frame [10 << 10]byte
	runtime.KeepAlive(&frame)
}

// Now implements [Scheduler].
func (GoScheduler) Now() time.Time { return time.Now() }

// NewID implements [Scheduler].
func (GoScheduler) NewID(now time.Time) string { return NewID(now) }

// dispatcher has Proto.Actor empty one actor's mailbox through a [Scheduler].
type dispatcher struct {
	scheduler Scheduler
	address   persistence.Address
}

func (d dispatcher) Schedule(f func()) { d.scheduler.Go(d.address, f) }

// Throughput is how many messages an actor handles before it yields its thread.
func (dispatcher) Throughput() int { return 300 }
