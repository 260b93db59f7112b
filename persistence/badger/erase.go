package badger

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Erase implements [persistence.Store]. The tenant's spill files and blobs are gone
// when it returns. Its keys stay in Badger's tables, dead, until those are compacted.
func (s *Store) Erase(ctx context.Context, tenant persistence.Tenant) error {
	err := s.changeTenant(ctx, tenant, func(b *bulk) error {
		for _, part := range []func(context.Context) error{b.eraseQueue, b.eraseWakes, b.eraseRecords} {
			if err := part(ctx); err != nil {
				return err
			}
			if err := b.sync(ctx); err != nil {
				return err
			}
		}

		// Counting as a writer keeps Close from giving up the directory meanwhile.
		if err := s.read(ctx, func() { s.writers.Add(1) }, func(view) error { return nil }); err != nil {
			return err
		}
		defer s.writers.Done()

		if err := b.eraseBlobs(); err != nil {
			return err
		}
		return s.sweep()
	})
	if err != nil {
		return fmt.Errorf("erase the tenant %.64q: %w", tenant, err)
	}
	return nil
}

// eraseQueue removes items and busy marks. It hides each wake from the committer,
// which so leaves it on the disk for eraseWakes.
func (b *bulk) eraseQueue(ctx context.Context) error {
	b.store.mu.Lock()
	actors := b.store.backlog.of(b.tenant)
	b.store.mu.Unlock()

	for actor, w := range actors {
		if err := b.add(ctx, persistence.Commit{Actor: actor}, agenda{busy: w.busy}); err != nil {
			return err
		}
		for ids := range slices.Chunk(w.items, pageKeysMax) {
			if err := b.add(ctx, persistence.Commit{Actor: actor, Consume: ids}, agenda{}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bulk) eraseWakes(ctx context.Context) error {
	for alarms, err := range b.store.pages(ctx, b.store.published, alarmsKey(b.tenant)) {
		if err != nil {
			return err
		}
		for _, alarm := range alarms {
			_, actor, err := splitKey(alarm.key, 0)
			if err != nil {
				return damaged(err)
			}
			if err := b.add(ctx, persistence.Commit{Actor: actor}, agenda{wake: instant(alarm.value)}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bulk) eraseRecords(ctx context.Context) error {
	for page, err := range b.store.pages(ctx, b.store.published, recordKey(b.tenant, "")) {
		if err != nil {
			return err
		}
		for i, w := range page {
			page[i] = write{key: w.key, remove: true}
		}
		if err := b.add(ctx, persistence.Commit{}, agenda{}, page...); err != nil {
			return err
		}
	}
	return nil
}

// eraseBlobs spoils the tenant's dumps, since blobs have no versions.
func (b *bulk) eraseBlobs() error {
	s := b.store
	s.mu.Lock()
	for d := range s.dumps {
		if d.covers(b.tenant) {
			s.dumps[d] = false
		}
	}
	s.mu.Unlock()

	folder := s.dir.blobFolder(b.tenant)
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	return syncDir(filepath.Dir(folder))
}
