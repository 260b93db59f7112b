package badger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/dgraph-io/badger/v4"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// everyTenant stands for all of them in a dump. No tenant has that name.
const everyTenant persistence.Tenant = ""

var _ persistence.WholeDumper = (*Store)(nil)

func (d *dump) covers(tenant persistence.Tenant) bool {
	return d.tenant == tenant || d.tenant == everyTenant
}

// DumpAll implements [persistence.WholeDumper]. It fails if a tenant is erased meanwhile.
func (s *Store) DumpAll(ctx context.Context) iter.Seq2[persistence.Owned, error] {
	return func(yield func(persistence.Owned, error) bool) {
		all := &dump{store: s, tenant: everyTenant}
		err := all.begin(ctx)
		if err == nil {
			err = all.runAll(ctx, yield)
		}
		if err != nil && !errors.Is(err, errEnough) {
			yield(persistence.Owned{}, err)
		}
	}
}

// runAll dumps each tenant at the version that d holds.
func (d *dump) runAll(ctx context.Context, yield func(persistence.Owned, error) bool) (err error) {
	defer func() {
		if whole := d.end(); !whole && err == nil {
			err = fmt.Errorf("%w: a tenant was erased while the store was being read; try again", persistence.ErrInvalid)
		}
	}()

	backlogs, err := d.tenants(ctx)
	if err != nil {
		return err
	}
	for _, tenant := range slices.Sorted(maps.Keys(backlogs)) {
		one := &dump{store: d.store, tenant: tenant, version: d.version, work: backlogs[tenant], emit: func(entry persistence.Entry) error {
			if !yield(persistence.Owned{Tenant: tenant, Entry: entry}, nil) {
				return errEnough
			}
			return ctx.Err()
		}}
		for _, part := range one.parts() {
			if err := part(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// tenants returns all that have a record, a wake or work, each with its share of the backlog.
func (d *dump) tenants(ctx context.Context) (map[persistence.Tenant]map[persistence.Address]work, error) {
	found := map[persistence.Tenant]map[persistence.Address]work{}
	for actor, w := range d.work {
		if found[actor.Tenant] == nil {
			found[actor.Tenant] = map[persistence.Address]work{}
		}
		found[actor.Tenant][actor] = w
	}

	return found, d.store.readAt(ctx, d.version, func(v view) error {
		for _, tenant := range slices.Concat(v.tenantsIn(recordSpace), v.tenantsIn(alarmSpace)) {
			if _, busy := found[tenant]; !busy {
				found[tenant] = nil
			}
		}
		return nil
	})
}

// tenantsIn reads one key of each tenant, and seeks past the rest.
func (v view) tenantsIn(space byte) (tenants []persistence.Tenant) {
	keys := v.NewIterator(badger.IteratorOptions{Prefix: []byte{space}})
	defer keys.Close()

	for keys.Rewind(); keys.Valid(); {
		name, _, _ := bytes.Cut(keys.Item().KeyCopy(nil), []byte{0})
		tenants = append(tenants, persistence.Tenant(name[1:]))
		keys.Seek(append(name, 1))
	}
	return tenants
}
