package backup

import (
	"context"
	"iter"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/restore"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// load fills an empty store with a dump of all tenants, and marks it as restored.
func load(ctx context.Context, store persistence.Store, dump iter.Seq2[persistence.Owned, error], taken time.Time) error {
	next, stop := iter.Pull2(dump)
	defer stop()

	marked := false
	owned, err, more := next()
	for more || !marked {
		if err != nil {
			return err
		}
		tenant := persistence.DefaultTenant
		if more {
			tenant = owned.Tenant
		}

		own := tenant == persistence.DefaultTenant
		marked = marked || own
		if err := store.Load(ctx, tenant, func(yield func(persistence.Entry, error) bool) {
			if own && !yield(restore.Mark(taken), nil) {
				return
			}
			for ; more && err == nil && owned.Tenant == tenant; owned, err, more = next() {
				if earlierMark := own && owned.Key == restore.Key(); !earlierMark && !yield(owned.Entry, nil) {
					return
				}
			}
		}); err != nil {
			return err
		}
	}
	return nil
}
