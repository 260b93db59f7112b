package tenants

import (
	"context"
	"errors"
	"fmt"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/internal/archive"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// errHandedOver ends an erasure or an import on a node that has lost the tenant. It must not be begun again unasked.
var errHandedOver = fmt.Errorf("%w: the tenant has moved to another node, which erases what is left of it", actors.ErrUnanswered)

// Erase stops a tenant at once, and returns when all that it had is gone. Once it has
// begun, it goes on without its caller, and after a crash.
func (r *Registry) Erase(ctx context.Context, name persistence.Tenant) error {
	_, err := r.stateOrder(ctx, name, Erasing)
	return err
}

func (r *Registry) erase(e *entry) error {
	if stored := e.stored.Load(); stored != nil && stored.State != Erasing {
		if err := r.write(r.life, e, &record{State: Erasing, Created: stored.Created, Updated: r.runtime.Scheduler.Now()}); err != nil {
			return err
		}
	}
	err := r.runtime.Store.Erase(e.tenure, e.name)
	// Nothing fences files, and on another node the name may be a new tenant's by now.
	if r.deposed(e) {
		return errHandedOver
	}
	if err := errors.Join(err, archive.Remove(r.dirOf(e))); err != nil {
		return fmt.Errorf("erase the tenant: %w; erase it again", err)
	}
	if err = r.write(r.life, e, nil); errors.Is(err, actors.ErrMoved) {
		return errHandedOver
	}
	return err
}

// finishLeftover has a tenant erased that was found half erased or half imported, if that is this node's to do.
func (r *Registry) finishLeftover(e *entry) {
	if stored := e.stored.Load(); stored != nil && stored.State.transient() && r.runtime.Holds(actors.Home(e.name)) {
		r.runtime.Scheduler.Go(persistence.Address{Tenant: e.name}, func() { r.clearAway(e.name) })
	}
}

func (r *Registry) clearAway(name persistence.Tenant) {
	err := r.change(r.life, name, true, func(_ context.Context, e *entry) error {
		if stored := e.stored.Load(); stored != nil && stored.State.transient() {
			return r.erase(e)
		}
		return nil
	})
	if err != nil && r.life.Err() == nil && r.runtime.Holds(actors.Home(name)) {
		r.log.WithField("tenant", name).WithError(err).Error("could not finish erasing a tenant")
	}
}

func (r *Registry) dirOf(e *entry) string { return r.host.Operator().TenantDir(string(e.name)) }
