package tenants

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// stopPatience is how long the steps in flight of a tenant that is to stop may take to finish.
const stopPatience = 10 * time.Second

// entry is a tenant in memory.
type entry struct {
	name     persistence.Tenant
	stored   atomic.Pointer[record] // nil if there is none
	standing atomic.Pointer[standing]
	settled  atomic.Pointer[record]        // what memory is in line with; nil while that is being done
	claim    atomic.Pointer[config.Tenant] // what the change under way has been cleared to run

	turn     chan struct{}   // holds a token during a change
	tenure   context.Context // of that change
	changes  int             // under way or waiting; guarded by the registry's lock
	passes   []*Pass         // likewise
	browsers []digest        // likewise
	settling chan struct{}   // holds a token while memory follows the record
	running  bool            // guarded by settling
	ahead    *standing       // what the boot has configured, until it is settled
}

// standing is what came of a record.
type standing struct {
	settings config.Tenant
	quotas   config.Quotas
	problem  error // why it cannot run
}

func absent(name persistence.Tenant) error {
	return fmt.Errorf("%w as %q", ErrNoTenant, agent.Clip(string(name), 100))
}

// settle brings a tenant's keys and its place in the host in line with its record.
func (r *Registry) settle(e *entry) {
	e.settling <- struct{}{}
	defer func() { <-e.settling }()

	e.settled.Store(nil)
	stored := e.stored.Load()
	defer e.settled.Store(stored)
	r.issuePasses(e)
	if e.name == persistence.DefaultTenant {
		return
	}
	if stored == nil || stored.State.transient() {
		r.stop(e, 0)
		e.standing.Store(nil)
		return
	}

	here := r.runtime.Holds(actors.Home(e.name))
	if (stored.State != Active || !here) && e.running {
		r.stop(e, stopPatience)
	}
	now := e.ahead
	if e.ahead = nil; now == nil {
		now = r.configure(e, stored)
	}
	e.standing.Store(now)
	switch {
	case now.problem != nil:
		r.log.WithField("tenant", e.name).WithField("reason", now.problem.Error()).Error("a tenant cannot run; its work is kept")
		r.stop(e, stopPatience)
	case stored.State == Active && here:
		r.host.Start(e.name)
		e.running = true
	}
}

func (r *Registry) configure(e *entry, stored *record) *standing {
	settings, err := r.unseal(e.name, stored)
	var cfg config.Config
	if err == nil {
		cfg, err = r.host.Resolve(e.name, settings)
	}
	if err == nil {
		err = r.host.Configure(e.name, cfg)
	}
	if err != nil {
		return &standing{settings: settings, problem: err}
	}
	return &standing{settings: settings, quotas: cfg.Tenancy.Quotas}
}

func (r *Registry) stop(e *entry, patience time.Duration) {
	ctx, cancel := context.WithTimeout(r.life, min(patience, r.host.Operator().Recovery.Drain))
	defer cancel()
	r.host.Stop(ctx, e.name)
	e.running = false
}

// errUnreadable marks settings that are stored and cannot be opened.
var errUnreadable = errors.New("its settings cannot be read")

func sealLabel(name persistence.Tenant) string { return "tenant " + string(name) }

func (r *Registry) unseal(name persistence.Tenant, stored *record) (config.Tenant, error) {
	text, err := r.keyring.Unseal(sealLabel(name), stored.Settings)
	if err != nil {
		return config.Tenant{}, fmt.Errorf("%w: %w", errUnreadable, err)
	}
	return config.ParseTenant(text)
}
