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

// State is whether a tenant runs.
type State string

// The states. A tenant that a boot finds in one of the last two is erased.
const (
	Active    State = "active"
	Suspended State = "suspended"
	Importing State = "importing"
	Erasing   State = "erasing"
)

func (s State) transient() bool { return s == Importing || s == Erasing }

// record is what is stored of a tenant. It is never changed once it is shared.
type record struct {
	State    State       `json:"state"`
	Version  int         `json:"version,omitempty"`
	Created  time.Time   `json:"created,omitzero"`
	Updated  time.Time   `json:"updated,omitzero"`
	Settings []byte      `json:"settings,omitempty"` // sealed
	Keys     []storedKey `json:"keys,omitempty"`

	Browsers []storedBrowser `json:"browsers,omitempty"`
}

// change replaces a tenant's record, or removes it.
type change struct {
	name   persistence.Tenant
	record *record
}

func recordKey(name persistence.Tenant) persistence.Key {
	return persistence.NewKey(KindName, string(name))
}

func (c change) write(w *actors.Writes) {
	if c.record == nil {
		w.Delete(recordKey(c.name))
	} else {
		w.Put(persistence.Record{Key: recordKey(c.name), Value: actors.Encode(c.record)})
	}
}

// entry is a tenant in memory.
type entry struct {
	name     persistence.Tenant
	stored   atomic.Pointer[record] // nil if there is none
	standing atomic.Pointer[standing]
	claim    atomic.Pointer[config.Tenant] // what the change under way has been cleared to run

	turn     chan struct{} // holds a token during a change
	changes  int           // under way or waiting; guarded by the registry's lock
	passes   []*Pass       // likewise
	browsers []digest      // likewise
	settling chan struct{} // holds a token while memory follows the record
	running  bool          // guarded by settling
	ahead    *standing     // what the boot has configured, until it is settled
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

// change runs do as the only change to a tenant, which need not be stored yet if create is set.
func (r *Registry) change(ctx context.Context, name persistence.Tenant, create bool, do func(context.Context, *entry) error) error {
	r.working.RLock()
	defer r.working.RUnlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.life, cancel)()

	e, err := r.enter(name)
	if err != nil {
		return err
	}
	defer r.leave(e)
	select {
	case <-r.started:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}

	if !create && e.stored.Load() == nil {
		return absent(name)
	}
	defer e.claim.Store(nil)
	return do(ctx, e)
}

func (r *Registry) enter(name persistence.Tenant) (*entry, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.life.Err() != nil:
		return nil, actors.ErrStopped
	case r.entries[name] == nil && len(r.entries) > tenantsMax:
		return nil, fmt.Errorf("%w: the gateway has %d tenants, which is the limit", ErrConflict, tenantsMax)
	}
	e := r.add(name)
	e.changes++
	return e, nil
}

func (r *Registry) leave(e *entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e.changes--; e.changes == 0 && e.stored.Load() == nil {
		delete(r.entries, e.name)
	}
}

// write commits a tenant's next record, or its removal, and has memory follow. A caller who leaves does not stop it.
func (r *Registry) write(ctx context.Context, e *entry, next *record) error {
	ctx = context.WithoutCancel(ctx)
	err := r.scribes.Offer(ctx, persistence.DefaultTenant, string(e.name), change{e.name, next})
	if err != nil { // It may be stored all the same.
		next = &record{}
		found, readErr := actors.Read(ctx, r.runtime.Store, persistence.DefaultTenant, recordKey(e.name), next)
		if readErr != nil || !found && e.name == persistence.DefaultTenant {
			return err
		} else if !found {
			next = nil
		}
	}
	before := e.stored.Swap(next)
	if before != nil && next != nil && before.State == next.State && before.Version == next.Version {
		r.issuePasses(e)
	} else {
		r.settle(e)
	}
	return err
}

// settle brings a tenant's keys and its place in the host in line with its record.
func (r *Registry) settle(e *entry) {
	e.settling <- struct{}{}
	defer func() { <-e.settling }()

	r.issuePasses(e)
	stored := e.stored.Load()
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
