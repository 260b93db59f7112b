package tenants

import (
	"context"
	"encoding/json"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// State is whether a tenant runs.
type State string

// The states. A tenant that a boot finds in one of the last two is erased.
const (
	Active    State = "active"
	Suspended State = "suspended"
	Importing State = "importing"
	Erasing   State = "erasing"
)

func (s State) transient() bool { return s == Importing || s == Erasing }

// record is what is stored of a tenant. It is never changed once it is shared.
type record struct {
	State    State       `json:"state"`
	Version  int         `json:"version,omitempty"`
	Created  time.Time   `json:"created,omitzero"`
	Updated  time.Time   `json:"updated,omitzero"`
	Settings []byte      `json:"settings,omitempty"` // sealed
	Keys     []storedKey `json:"keys,omitempty"`

	Browsers []storedBrowser `json:"browsers,omitempty"`

	sum digest // of its stored form, in a cluster
}

func (r *Registry) decode(value []byte) *record {
	if value == nil {
		return nil
	}
	stored := &record{}
	if json.Unmarshal(value, stored) != nil {
		stored = &record{State: Suspended} // Its settings then show as unreadable, and its data is kept.
	}
	stored.sum = r.sumOf(value)
	return stored
}

// change replaces a tenant's record, or removes it.
type change struct {
	name   persistence.Tenant
	record *record
	value  []byte // the record, encoded

	// In a cluster it is dropped unless its tenure still lasts: another node may have made a newer one.
	tenure  context.Context
	dropped *bool
}

func recordKey(name persistence.Tenant) persistence.Key {
	return persistence.NewKey(KindName, string(name))
}

func (c change) write(w *actors.Writes) {
	if c.tenure != nil {
		if *c.dropped = c.tenure.Err() != nil; *c.dropped {
			return
		}
		w.Put(marker(c.name, c.record, w.Now))
	}
	if c.record == nil {
		w.Delete(recordKey(c.name))
	} else {
		w.Put(persistence.Record{Key: recordKey(c.name), Value: c.value})
	}
}

// write commits a tenant's next record, or its removal, and has memory follow, on every node. A caller who leaves does not stop it.
func (r *Registry) write(ctx context.Context, e *entry, next *record) error {
	ctx = context.WithoutCancel(ctx)
	before, c := e.stored.Load(), change{name: e.name, record: next, dropped: new(false)}
	if next != nil {
		c.value = actors.Encode(next)
		next.sum = r.sumOf(c.value)
	}
	if r.runtime.Cluster != nil {
		c.tenure = e.tenure
	}
	err := r.scribes.Offer(ctx, persistence.DefaultTenant, string(e.name), c)
	if err == nil && *c.dropped {
		return actors.ErrMoved
	}

	defer r.announce(ctx, e.name)()
	if err != nil || !e.stored.CompareAndSwap(before, next) { // It may be stored all the same, or have been read already.
		if r.reread(ctx, e) != nil {
			return err
		}
	}
	if e.stored.Load().runsLike(before) {
		r.issuePasses(e)
	} else {
		r.settle(e)
	}
	return err
}
