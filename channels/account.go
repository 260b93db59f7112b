package channels

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/config"
)

// account is one channel, as this process has it. It outlives reloads, and
// restarts of its host.
type account struct {
	accountID
	log   logrus.FieldLogger
	pacer pacer

	wiring atomic.Pointer[wiring]   // nil while it is not in the config
	paired atomic.Pointer[[]Paired] // as last committed; nil if that could not be read
	// forced says that the operator has started it in spite of the breaker.
	forced atomic.Bool
	// stale says that it is to reconnect, once sending is zero.
	stale   atomic.Bool
	sending atomic.Int32
	// accepting is held from a batch's dedupe check to its commit.
	accepting chan struct{}

	mu     sync.Mutex
	health Health
	ready  chan struct{} // closed while replies can go out
	// panicked is the method of its adapter that last did.
	panicked   string
	panickedAt time.Time
}

// wiring is a channel's settings, and the adapter that was made for them.
type wiring struct {
	settings config.Channel
	*link
}

// link gives an adapter an identity, whatever its type.
type link struct{ adapter Adapter }

func (s State) sends() bool { return s == Up || s == Degraded }

func (a *account) currentHealth() Health {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.health
}

// report sets the account's health, unless it comes from a listen that was cancelled.
func (a *account) report(ctx context.Context, health Health) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	was := a.health
	a.health = health

	switch {
	case health.State.sends() && !was.State.sends():
		close(a.ready)
	case !health.State.sends() && was.State.sends():
		a.ready = make(chan struct{})
	}
	switch {
	case health.State == was.State:
	case health.State == Up:
		a.log.Info("the channel is up")
	case health.State != Connecting:
		a.log.WithField("detail", health.Detail).Warn("the channel is " + string(health.State))
	}
}

// await returns the account's wiring once replies can go out, or nil if ctx ends first.
func (a *account) await(ctx context.Context) *wiring {
	a.mu.Lock()
	ready := a.ready
	a.mu.Unlock()
	select {
	case <-ready:
		return a.wiring.Load()
	case <-ctx.Done():
		return nil
	}
}
