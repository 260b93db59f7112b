package badger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// dump is a tenant at one version. While it is among the store's dumps, neither a
// compaction nor a sweep takes what that version needs.
type dump struct {
	store   *Store
	tenant  persistence.Tenant
	version uint64
	work    map[persistence.Address]work
	emit    func(persistence.Entry) error
}

var errEnough = errors.New("the loop has ended")

// Dump implements [persistence.Store]. It fails if the tenant is erased meanwhile.
func (s *Store) Dump(ctx context.Context, tenant persistence.Tenant) iter.Seq2[persistence.Entry, error] {
	return func(yield func(persistence.Entry, error) bool) {
		d := &dump{store: s, tenant: tenant, emit: func(entry persistence.Entry) error {
			if !yield(entry, nil) {
				return errEnough
			}
			return ctx.Err()
		}}
		if err := d.run(ctx, d.parts()...); err != nil && !errors.Is(err, errEnough) {
			yield(persistence.Entry{}, err)
		}
	}
}

// parts has work last, so that a load wakes no actor before its records are there.
func (d *dump) parts() []func(context.Context) error {
	return []func(context.Context) error{d.records, d.blobs, d.agendas, d.items}
}

func (d *dump) run(ctx context.Context, parts ...func(context.Context) error) (err error) {
	if err := d.tenant.Validate(); err != nil {
		return err
	}
	if err := d.begin(ctx); err != nil {
		return err
	}
	defer func() {
		if whole := d.end(); !whole && err == nil {
			err = fmt.Errorf("%w: the tenant %q was erased during its dump", persistence.ErrInvalid, d.tenant)
		}
	}()

	for _, part := range parts {
		if err := part(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *dump) begin(ctx context.Context) error {
	s := d.store
	s.mu.Lock()
	defer s.mu.Unlock()

	if err := s.refusal(ctx); err != nil {
		return err
	}
	d.version, d.work, s.dumps[d] = s.version, s.backlog.of(d.tenant), true
	return nil
}

func (d *dump) end() (whole bool) {
	d.store.mu.Lock()
	defer d.store.mu.Unlock()

	whole = d.store.dumps[d]
	delete(d.store.dumps, d)
	return whole
}

// pointsInto reports whether the dump's version needs a spill file.
func (d *dump) pointsInto(id spillID) (bool, error) {
	v := d.store.db.viewAt(d.version)
	defer v.Discard()

	used, _, err := v.pointsInto(id)
	return used, err
}

func (d *dump) each(ctx context.Context, prefix []byte, visit func(write) error) error {
	for page, err := range d.store.pages(ctx, func() uint64 { return d.version }, prefix) {
		if err != nil {
			return err
		}
		for _, w := range page {
			if err := visit(w); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *dump) records(ctx context.Context) error {
	prefix := recordKey(d.tenant, "")
	return d.each(ctx, prefix, func(w write) (err error) {
		entry := persistence.Entry{Sort: persistence.RecordEntry, Key: persistence.Key(w.key[len(prefix):])}
		if w.expires != 0 {
			entry.Expires = time.Unix(int64(w.expires), 0)
		}
		if entry.Value, err = d.store.dir.unspill(w); err != nil {
			if !entry.Expires.IsZero() && !entry.Expires.After(time.Now()) {
				return nil // It has expired since its page was read, and was swept.
			}
			return err
		}
		return d.emit(entry)
	})
}

func (d *dump) blobs(context.Context) error {
	folder := d.store.dir.blobFolder(d.tenant)
	for file, err := range listBlobs(folder) {
		if err != nil {
			return err
		}
		_, data, err := d.store.dir.readBlobFile(filepath.Join(folder, file.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue // It was being pruned as the dump began.
		} else if err != nil {
			return err
		}
		if err := d.emit(persistence.Entry{Sort: persistence.BlobEntry, Value: data}); err != nil {
			return err
		}
	}
	return nil
}

// agendas takes the wakes from the disk, as the backlog has only the near ones.
func (d *dump) agendas(ctx context.Context) error {
	emit := func(actor persistence.Address, wake instant) error {
		agenda := persistence.Agenda{Busy: d.work[actor].busy != 0, Wake: wake.time()}
		if agenda.Busy {
			d.work[actor] = work{items: d.work[actor].items} // It has had its turn.
		}
		return d.emit(persistence.Entry{Sort: persistence.AgendaEntry, Kind: actor.Kind, Name: actor.Name, Agenda: agenda})
	}

	err := d.each(ctx, alarmsKey(d.tenant), func(alarm write) error {
		_, actor, err := splitKey(alarm.key, 0)
		if err != nil {
			return damaged(err)
		}
		return emit(actor, instant(alarm.value))
	})
	for actor, w := range d.work {
		if err == nil && w.busy != 0 {
			err = emit(actor, never)
		}
	}
	return err
}

func (d *dump) items(ctx context.Context) error {
	for actor, w := range d.work {
		for _, id := range w.items {
			entry := persistence.Entry{Sort: persistence.ItemEntry, Kind: actor.Kind, Name: actor.Name}
			err := d.store.readAt(ctx, d.version, func(v view) (err error) {
				entry.Value, err = d.store.value(v, queueKey(uint64(id), actor))
				return err
			})
			if err == nil {
				err = d.emit(entry)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
