package backup

import (
	"context"
	"iter"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/restore"
	"github.com/holdfast-gateway/holdfast/internal/stores"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// load fills an empty store with a dump of all tenants, and marks it as restored.
func load(ctx context.Context, store persistence.Store, dump iter.Seq2[persistence.Owned, error], taken time.Time) error {
	return stores.LoadAll(ctx, store, func(yield func(persistence.Owned, error) bool) {
		mark, marked := persistence.Owned{Tenant: persistence.DefaultTenant, Entry: restore.Mark(taken)}, false
		for owned, err := range dump {
			own := owned.Tenant == persistence.DefaultTenant
			if own && !marked && !yield(mark, nil) {
				return
			}
			marked = marked || own
			if earlierMark := own && owned.Key == restore.Key(); !earlierMark && !yield(owned, err) {
				return
			}
		}
		if !marked {
			yield(mark, nil)
		}
	})
}
