package badger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Prune implements [persistence.Store]. It reads no value unless some blob is old enough.
func (s *Store) Prune(ctx context.Context, tenant persistence.Tenant, putBefore time.Time) error {
	unused, err := s.unusedBlobs(ctx, tenant, putBefore)
	for path := range unused {
		if err == nil {
			err = s.removeBlob(ctx, tenant, path, putBefore)
		}
	}
	if err != nil {
		return fmt.Errorf("prune the blobs of %.64q: %w", tenant, err)
	}
	return nil
}

// unusedBlobs returns paths. It reads as a dump does, at one instant, so an id that
// moves from an item to a record meanwhile is seen in one of them.
func (s *Store) unusedBlobs(ctx context.Context, tenant persistence.Tenant, putBefore time.Time) (map[string]bool, error) {
	folder, unused := s.dir.blobFolder(tenant), map[string]bool{}
	for file, err := range listBlobs(folder) {
		if err != nil {
			return nil, err
		}
		if path := filepath.Join(folder, file.Name()); writtenBefore(path, putBefore) {
			unused[path] = true
		}
	}

	d := &dump{store: s, tenant: tenant, emit: func(entry persistence.Entry) error {
		for id := range persistence.BlobsNamed(entry.Value) {
			delete(unused, s.dir.blobFile(folder, id))
		}
		return ctx.Err()
	}}
	if len(unused) == 0 {
		return nil, d.run(ctx) // It still says why the store would refuse.
	}
	return unused, d.run(ctx, d.records, d.items)
}

// removeBlob spares one that has been put again since it was listed, or that a dump may need.
func (s *Store) removeBlob(ctx context.Context, tenant persistence.Tenant, path string, putBefore time.Time) error {
	s.pruning.Lock()
	defer s.pruning.Unlock()

	dumping := false
	during := func() {
		for d := range s.dumps {
			dumping = dumping || d.covers(tenant)
		}
	}
	return s.read(ctx, during, func(view) error {
		if dumping || !writtenBefore(path, putBefore) {
			return nil
		}
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

func writtenBefore(path string, instant time.Time) bool {
	info, err := os.Lstat(path)
	return err == nil && info.ModTime().Before(instant)
}
