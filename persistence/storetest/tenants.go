package storetest

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

func tenantsAreIsolated(f *fixture) {
	ctx, note := f.t.Context(), persistence.NewKey("note")
	tenants := []persistence.Tenant{"a", "ab", "A", "a/b", "a\x01", "a\xff", "..", "anote", "租户"}
	ann := func(tenant persistence.Tenant) persistence.Address {
		return persistence.Address{Tenant: tenant, Kind: "session", Name: "ann"}
	}

	items, blobs := map[persistence.Tenant]persistence.ItemID{}, map[persistence.Tenant]persistence.BlobID{}
	for _, tenant := range tenants {
		items[tenant] = f.commit(ann(tenant), persistence.Commit{
			Snapshot: []byte(tenant),
			Send:     []persistence.Envelope{to(ann(tenant), string(tenant))},
			Put:      []persistence.Record{record(string(tenant), "note")},
		})[0]

		id, err := f.store.PutBlob(ctx, tenant, []byte(tenant))
		f.NoError(err)
		blobs[tenant] = id
	}

	// One more tenant removes all that it can name, and tries a claim of its own on another.
	f.commit(ann("an"), persistence.Commit{Consume: slices.Collect(maps.Values(items)), Delete: []persistence.Key{note}})
	theirs, ours := f.claim(ann("a")).Epoch, f.claim(ann("an")).Epoch
	f.ErrorIs(f.try(persistence.Commit{Actor: ann("ab"), Epoch: ours}), persistence.ErrFenced)
	f.store.Release(ann("an"), theirs)
	f.NoError(f.try(persistence.Commit{Actor: ann("a"), Epoch: theirs, Snapshot: []byte("a")}))

	f.nowAndAfterReopen(func() {
		f.Empty(f.scan("an", persistence.Range{}))
		f.Len(f.unfinished(time.Now()), len(tenants))

		for _, tenant := range tenants {
			own := []byte(tenant)
			f.Equal(own, f.claim(ann(tenant)).Snapshot)
			f.Equal([]persistence.Item{{ID: items[tenant], Body: own}}, f.inbox(ann(tenant)))
			f.Equal(own, f.get(tenant, note))
			f.Contains(f.unfinished(time.Now()), ann(tenant))

			records := []persistence.Record{{Key: snapshotKey(ann(tenant)), Value: own}, {Key: note, Value: own}}
			f.Equal(records, f.scan(tenant, persistence.Range{}))
			slices.Reverse(records)
			f.Equal(records, f.scan(tenant, persistence.Range{Reverse: true}))

			for owner, id := range blobs {
				_, err := f.store.Blob(ctx, tenant, id)
				f.Equal(owner != tenant, errors.Is(err, persistence.ErrNoBlob), "%q read the blob of %q: %v", tenant, owner, err)
			}
		}
	})
}

func badNamesAreRefused(f *fixture) {
	ctx := f.t.Context()
	for _, tenant := range []persistence.Tenant{"", "a\x00b"} {
		actor := persistence.Address{Tenant: tenant, Kind: "session", Name: "ann"}
		f.everyReadFails(ctx, actor, persistence.ErrInvalid)
		f.ErrorIs(f.try(persistence.Commit{Actor: actor, Epoch: 1}), persistence.ErrInvalid)
	}
	for _, actor := range []persistence.Address{session(""), session("a\x00"), {Tenant: acme, Name: "ann"}} {
		_, err := f.store.Claim(ctx, actor)
		f.ErrorIs(err, persistence.ErrInvalid)
	}
	for _, r := range []persistence.Range{{Prefix: "raw"}, {Limit: -1}} {
		_, err := f.store.Scan(ctx, acme, r)
		f.ErrorIs(err, persistence.ErrInvalid)
	}

	f.allRefused(persistence.ErrInvalid,
		persistence.Commit{Snapshot: []byte{}},
		persistence.Commit{Send: []persistence.Envelope{to(session(""), "body")}},
		persistence.Commit{Put: []persistence.Record{record("", "empty")}},
		persistence.Commit{Put: []persistence.Record{{Key: "raw", Value: []byte("v")}}},
		persistence.Commit{Put: []persistence.Record{{Key: snapshotKey(session("bob")), Value: []byte("v")}}},
		persistence.Commit{Delete: []persistence.Key{snapshotKey(session("bob"))}},
		persistence.Commit{Delete: []persistence.Key{""}},
	)
}
