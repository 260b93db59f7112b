package tenants

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// A node that changes a tenant tells the others at once. For any that does not hear, the same
// commit leaves a marker with the record's sum, and each node reads the markers every second.
const (
	markerKind = "tenant-change"
	markerLife = time.Minute
	// markerGapMax is how long a node may go without reading the markers, before it must read
	// all records. The rest of their life is room for clocks that differ.
	markerGapMax = 20 * time.Second
	// sumOfNone stands for a tenant that has no record.
	sumOfNone digest = "none"
	// readersMax is how many records a node that is behind reads at once.
	readersMax = 8
)

func marker(name persistence.Tenant, stored *record, now time.Time) persistence.Record {
	return persistence.Record{Key: persistence.NewKey(markerKind, string(name)), Value: []byte(stored.summed()), Expires: now.Add(markerLife)}
}

// sumOf tells one version of a stored record from another. A gateway that is alone has no need to.
func (r *Registry) sumOf(value []byte) digest {
	if r.runtime.Cluster == nil {
		return ""
	}
	return digestOf(string(value))
}

func (stored *record) summed() digest {
	if stored == nil {
		return sumOfNone
	}
	return stored.sum
}

func (r *Registry) listen() {
	r.news = actors.NewCall(r.runtime, "tenant changed", func(ctx context.Context, name persistence.Tenant) (_ none, err error) {
		r.visit([]persistence.Tenant{name}, func(e *entry) {
			if err = r.reread(ctx, e); err == nil {
				r.follow(e)
			}
		})
		return none{}, err
	})
	r.runtime.OnRefresh(r.refresh)
}

// announce has the other nodes take in a change, and returns the wait for those that can be reached.
func (r *Registry) announce(ctx context.Context, name persistence.Tenant) (wait func()) {
	var telling sync.WaitGroup
	if r.runtime.Cluster != nil {
		telling.Go(func() { r.news.AtOthers(ctx, name) })
	}
	return telling.Wait
}

// refresh reads the records that have changed, and puts their keys into effect. The rest can take
// seconds, and follows in the background, or at the latest when the tenant comes here.
func (r *Registry) refresh(ctx context.Context) error {
	began := time.Now().Round(0) // By the wall clock, as markers expire.
	sums, err := r.storedSums(ctx, began.Sub(r.refreshed).Abs() > markerGapMax)
	if err != nil {
		return fmt.Errorf("read the tenants: %w", err)
	}

	var changed []persistence.Tenant
	var reading errgroup.Group
	reading.SetLimit(readersMax)
	for name, sum := range sums {
		if r.recordOf(name).summed() != sum {
			changed = append(changed, name)
			reading.Go(func() error { return r.rereadKeys(ctx, name) })
		}
	}
	if err = reading.Wait(); err == nil {
		r.refreshed = began
	}
	if len(changed) > 0 {
		go r.visit(changed, r.follow)
	}
	return err
}

// storedSums returns those of the tenants that have changed lately, or of all.
func (r *Registry) storedSums(ctx context.Context, all bool) (map[persistence.Tenant]digest, error) {
	sums, kind := map[persistence.Tenant]digest{}, markerKind
	if all {
		kind = KindName
		for _, name := range r.namesWhere(func(persistence.Tenant) bool { return true }) {
			sums[name] = sumOfNone
		}
	}
	records, err := r.runtime.Store.Scan(ctx, persistence.DefaultTenant, persistence.Range{Prefix: persistence.NewKey(kind)})
	for _, found := range records {
		if name := persistence.Tenant(found.Key.Last()); all {
			sums[name] = r.sumOf(found.Value)
		} else {
			sums[name] = digest(found.Value)
		}
	}
	return sums, err
}

func (r *Registry) rereadKeys(ctx context.Context, name persistence.Tenant) error {
	e := r.hold(name)
	defer r.leave(e)
	err := r.reread(ctx, e)
	r.issuePasses(e)
	return err
}

// reread replaces a tenant's record with the stored one. It never puts an older in the place of a
// newer, since it replaces only the one that was there before it read.
func (r *Registry) reread(ctx context.Context, e *entry) error {
	for {
		before := e.stored.Load()
		values, err := r.runtime.Store.Get(ctx, persistence.DefaultTenant, recordKey(e.name))
		if err != nil {
			return err
		}
		stored := r.decode(values[0])
		unchanged := stored.summed() != "" && stored.summed() == before.summed()
		if unchanged || stored == nil && e.name == persistence.DefaultTenant || e.stored.CompareAndSwap(before, stored) {
			return nil
		}
	}
}

// follow is [Registry.settle], unless only keys have changed since that was last done.
func (r *Registry) follow(e *entry) {
	r.issuePasses(e)
	if !e.stored.Load().runsLike(e.settled.Load()) {
		r.settle(e)
	}
}

func (stored *record) runsLike(other *record) bool {
	return stored != nil && other != nil && stored.State == other.State && bytes.Equal(stored.Settings, other.Settings)
}
