package tenants

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Application is settings that someone wants a tenant to have.
type Application struct {
	// Settings replace those that it has. A secret that is [config.Kept] stays as it is.
	Settings config.Tenant
	// ByTenant says that they come from its own admin, so its quotas and grants stay.
	ByTenant bool
	// DryRun has them checked, and changes nothing.
	DryRun bool
}

// Outcome is what an [Application] did, or would do.
type Outcome string

// The outcomes.
const (
	Created   Outcome = "created"
	Changed   Outcome = "changed"
	Unchanged Outcome = "unchanged"
)

// hosted returns a name in its usual form, unless it is no name or the operator's own.
func hosted(name persistence.Tenant) (persistence.Tenant, error) {
	usual, err := config.TenantName(string(name))
	if usual == config.OperatorTenant {
		err = fmt.Errorf("%w: the tenant %s is the operator's own, and the config file defines it", ErrConflict, usual)
	}
	return persistence.Tenant(usual), err
}

// manage is change for a hosted tenant.
func (r *Registry) manage(ctx context.Context, name persistence.Tenant, create bool, do func(context.Context, *entry) error) error {
	name, err := hosted(name)
	if err != nil {
		return err
	}
	return r.change(ctx, name, create, do)
}

// Apply creates a tenant or changes its settings, and returns once they are on disk and in
// effect. Settings that are refused, with a [*config.Error], change nothing.
func (r *Registry) Apply(ctx context.Context, name persistence.Tenant, a Application) (Outcome, error) {
	return r.applyOrder(ctx, name, application{Settings: settingsText{settings: a.Settings}, ByTenant: a.ByTenant, DryRun: a.DryRun})
}

func (r *Registry) apply(ctx context.Context, name persistence.Tenant, a application) (Outcome, error) {
	if a.Settings.invalid != nil {
		return "", a.Settings.invalid
	}
	var outcome Outcome
	err := r.manage(ctx, name, !a.ByTenant, func(ctx context.Context, e *entry) error {
		now := r.runtime.Scheduler.Now()
		next, earlier := record{State: Active, Created: now}, &standing{}
		outcome = Created
		if stored := e.stored.Load(); stored != nil {
			if err := stored.idle(); err != nil {
				return err
			}
			next, earlier, outcome = *stored, e.standing.Load(), Changed
		}

		settings, err := a.merged(earlier)
		if err == nil {
			err = r.check(e, settings, next.State)
		}
		text := settings.Text()
		if outcome == Changed && earlier.problem == nil && bytes.Equal(text, earlier.settings.Text()) {
			outcome = Unchanged
		}
		if err != nil || a.DryRun || outcome == Unchanged {
			return err
		}

		next.Version, next.Updated = next.Version+1, now
		if next.Settings, err = r.keyring.Seal(sealLabel(e.name), text); err != nil {
			return err
		}
		return r.write(ctx, e, &next)
	})
	return outcome, err
}

// merged returns the settings with what they keep of the earlier ones.
func (a application) merged(earlier *standing) (config.Tenant, error) {
	settings, err := a.Settings.settings.Keeping(earlier.settings)
	switch was := earlier.settings; {
	case err != nil, !a.ByTenant:
	case errors.Is(earlier.problem, errUnreadable):
		err = fmt.Errorf("%w: its settings cannot be read, and the operator must apply them again", ErrConflict)
	case settings.Quotas != config.Quotas{} && settings.Quotas != was.Quotas,
		!reflect.ValueOf(settings.Grants).IsZero() && !reflect.DeepEqual(settings.Grants, was.Grants):
		err = ErrOperatorOnly
	default:
		settings.Quotas, settings.Grants = was.Quotas, was.Grants
	}
	return settings, err
}

// check returns why a tenant could not be in a state with some settings, or nil. It is part of a change.
func (r *Registry) check(e *entry, settings config.Tenant, state State) error {
	cfg, err := r.host.Resolve(e.name, settings)
	if err == nil {
		err = r.host.Try(e.name, cfg)
	}
	if err != nil || state != Active {
		return err
	}

	r.claiming.Lock()
	defer r.claiming.Unlock()
	if err = cfg.CheckBeside(r.beside(e)); err == nil {
		e.claim.Store(&settings)
	}
	return err
}

// beside returns the settings under which the other tenants run, or are about to.
func (r *Registry) beside(own *entry) []config.Tenant {
	others := []config.Tenant{{Channels: r.host.Operator().Channels}}
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, e := range r.entries {
		if e == own {
			continue
		}
		if claim := e.claim.Load(); claim != nil { // First, since it is dropped only once it is in effect.
			others = append(others, *claim)
		}
		if now, stored := e.standing.Load(), e.stored.Load(); now != nil && stored != nil && stored.State == Active {
			others = append(others, now.settings)
		}
	}
	return others
}

func (stored *record) idle() error {
	if stored.State.transient() {
		return fmt.Errorf("%w: the tenant is half erased or half imported; erase it first", ErrConflict)
	}
	return nil
}

// Suspend returns once a tenant has stopped. Its keys are refused, its channels and jobs rest,
// and all of its work waits, as it does between a stop of the gateway and the next start.
func (r *Registry) Suspend(ctx context.Context, name persistence.Tenant) error {
	_, err := r.stateOrder(ctx, name, Suspended)
	return err
}

// Resume has a tenant that is suspended run again.
func (r *Registry) Resume(ctx context.Context, name persistence.Tenant) error {
	_, err := r.stateOrder(ctx, name, Active)
	return err
}

// bring takes a tenant to a state, or through [Erasing] to none.
func (r *Registry) bring(ctx context.Context, name persistence.Tenant, state State) error {
	return r.manage(ctx, name, false, func(ctx context.Context, e *entry) error {
		if state == Erasing {
			return r.erase(e)
		}
		if now := e.standing.Load(); now != nil && state == Active {
			if err := cmp.Or(now.problem, r.check(e, now.settings, Active)); err != nil {
				return err
			}
		}
		return r.move(ctx, e, state)
	})
}

func (r *Registry) move(ctx context.Context, e *entry, state State) error {
	next := *e.stored.Load()
	if err := next.idle(); err != nil || next.State == state {
		return err
	}
	next.State, next.Updated = state, r.runtime.Scheduler.Now()
	return r.write(ctx, e, &next)
}
