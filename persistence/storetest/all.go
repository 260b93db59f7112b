package storetest

import (
	"slices"

	"github.com/holdfast-gateway/holdfast/persistence"
)

func dumpOfAllIsFromOneInstant(f *fixture) {
	whole, ok := f.store.(persistence.WholeDumper)
	if !ok {
		f.t.Skip("the store has no DumpAll, so `holdfast backup` and `doctor` cannot read it")
	}
	f.populate("a")
	f.populate("ab")
	f.commit(sessionOf("sleeper", "later"), persistence.Commit{Agenda: persistence.Agenda{Wake: year(2100)}})
	f.commit(sessionOf("worker", "busy"), persistence.Commit{Agenda: persistence.Agenda{Busy: true}})
	want := map[persistence.Tenant][]string{}
	for _, tenant := range []persistence.Tenant{"a", "ab", "sleeper", "worker"} {
		want[tenant] = f.dump(tenant)
	}

	got, order := map[persistence.Tenant][]persistence.Entry{}, []persistence.Tenant{}
	for owned, err := range whole.DumpAll(f.t.Context()) {
		f.NoError(err)
		if len(got) == 0 {
			for _, tenant := range []persistence.Tenant{"a", "ab", "sleeper", "worker", "young"} {
				late := sessionOf(tenant, "late")
				f.commit(late, persistence.Commit{Put: []persistence.Record{record("v", "late")}, Send: []persistence.Envelope{to(late, "late")}})
			}
		}
		got[owned.Tenant], order = append(got[owned.Tenant], owned.Entry), append(order, owned.Tenant)
	}

	f.Len(slices.Compact(order), len(want), "each tenant's entries come together")
	for tenant, entries := range got {
		f.Equal(want[tenant], f.describe(func(yield func(persistence.Entry, error) bool) {
			for _, entry := range entries {
				if !yield(entry, nil) {
					return
				}
			}
		}, func() {}), tenant)
	}
}
