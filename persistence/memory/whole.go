package memory

import (
	"bytes"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// DumpAll implements [persistence.WholeDumper].
func (s *Store) DumpAll(ctx context.Context) iter.Seq2[persistence.Owned, error] {
	return func(yield func(persistence.Owned, error) bool) {
		all, err := s.allEntries(ctx)
		if err != nil {
			yield(persistence.Owned{}, err)
		}
		for _, owned := range all {
			if owned.Value = bytes.Clone(owned.Value); !yield(owned, nil) {
				return
			}
		}
	}
}

func (s *Store) allEntries(ctx context.Context) (all []persistence.Owned, _ error) {
	d := s.disk
	d.mu.Lock()
	defer d.mu.Unlock()

	if err := s.refusal(ctx, nil); err != nil {
		return nil, err
	}
	tenants := slices.Collect(maps.Keys(d.records))
	for _, actor := range slices.AppendSeq(slices.Collect(maps.Keys(d.agendas)), maps.Keys(d.inboxes)) {
		tenants = append(tenants, actor.Tenant)
	}
	slices.Sort(tenants)

	for _, tenant := range slices.Compact(tenants) {
		for _, entry := range slices.Concat(d.recordEntries(tenant), d.blobEntries(tenant), d.workEntries(tenant)) {
			all = append(all, persistence.Owned{Tenant: tenant, Entry: entry})
		}
	}
	return all, nil
}
