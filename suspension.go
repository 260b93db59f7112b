package holdfast

import (
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/internal/service"
)

// lease is how long the gateway is suspended. It is kept in memory, so that a restart ends it.
type lease struct {
	mu    sync.Mutex
	until time.Time // on the wall clock, which goes on while the machine sleeps; zero if there is none
	timer *time.Timer
}

// operations is the gateway as [api.Operations].
type operations struct{ *Gateway }

func (o operations) Suspend(length time.Duration) (until time.Time, _ error) {
	o.lease.mu.Lock()
	defer o.lease.mu.Unlock()
	if !o.runtime.Hold(true) {
		return time.Time{}, actors.ErrStopped
	}
	o.lease.until = time.Now().Add(length).Round(0)
	o.log.WithField("until", o.lease.until.Format(time.RFC3339)).Info("suspended: new work and recovery are held")
	o.timeLease()
	return o.lease.until, nil
}

func (o operations) Resume() {
	o.lease.mu.Lock()
	defer o.lease.mu.Unlock()
	o.endLease("on request")
}

func (o operations) Describe() api.Operation {
	o.lease.mu.Lock()
	until := o.lease.until
	o.lease.mu.Unlock()
	return api.Operation{
		StopBudget: o.stopBudget(), Working: o.runtime.Working(), SuspendedUntil: until, LastFreeze: o.freeze.Load(),
		Custody: service.InCustody(o.home.current.Load().Config.NodeDir()),
	}
}

// reviewLease ends a lease that has run out, and otherwise times it anew.
func (g *Gateway) reviewLease() {
	g.lease.mu.Lock()
	defer g.lease.mu.Unlock()
	if time.Now().Before(g.lease.until) {
		g.timeLease()
	} else {
		g.endLease("the lease ran out")
	}
}

// timeLease and endLease need the lease's lock.
func (g *Gateway) timeLease() {
	if g.lease.timer == nil {
		g.lease.timer = time.AfterFunc(time.Until(g.lease.until), g.reviewLease)
	} else {
		g.lease.timer.Reset(time.Until(g.lease.until))
	}
}

func (g *Gateway) endLease(why string) {
	if g.lease.until.IsZero() {
		return
	}
	g.lease.until = time.Time{}
	g.lease.timer.Stop()
	if g.runtime.Hold(false) {
		g.log.WithField("reason", why).Info("resumed")
	}
}

// thaw catches up after a freeze, through which timers stood still and connections died unheard.
func (g *Gateway) thaw(freeze service.Freeze) {
	g.freeze.Store(&freeze)
	g.log.WithField("for", freeze.Lasted.Duration().String()).Warn("the gateway was frozen; it reads its schedules again, and reconnects its channels")
	g.reviewLease()
	g.hosts.Reconnect()
	g.guardian.Sweep()
	g.runtime.WakeAll()
}
