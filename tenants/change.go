package tenants

import (
	"context"
	"fmt"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// change runs do as the only change to a tenant, which need not be stored yet if create is set.
func (r *Registry) change(ctx context.Context, name persistence.Tenant, create bool, do func(context.Context, *entry) error) error {
	r.working.RLock()
	defer r.working.RUnlock()
	tenure, err := r.tenureOf(name)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(tenure, cancel)()

	e, err := r.enter(name)
	if err != nil {
		return err
	}
	defer r.leave(e)
	if err := r.takeTurn(ctx, e); err != nil {
		return r.whyEnded(tenure, err)
	}
	defer func() { <-e.turn }()

	if e.tenure = tenure; r.runtime.Cluster != nil { // It builds on what is stored, even if this node has missed that.
		if err := r.reread(ctx, e); err != nil {
			return r.whyEnded(tenure, err)
		}
		r.follow(e)
	}
	if !create && e.stored.Load() == nil {
		return absent(name)
	}
	defer e.claim.Store(nil)
	return do(ctx, e)
}

func (r *Registry) takeTurn(ctx context.Context, e *entry) error {
	select {
	case <-r.started:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case e.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// whyEnded returns the error of a change that has not begun.
func (r *Registry) whyEnded(tenure context.Context, err error) error {
	if tenure.Err() != nil && r.life.Err() == nil {
		return actors.ErrMoved
	}
	return err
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

// hold is [Registry.enter] for what follows a change, and so cannot be refused.
func (r *Registry) hold(name persistence.Tenant) *entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.add(name)
	e.changes++
	return e
}

func (r *Registry) leave(e *entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e.changes--; e.changes == 0 && e.stored.Load() == nil {
		delete(r.entries, e.name)
	}
}
