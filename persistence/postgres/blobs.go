package postgres

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// blobsPerStep is how many are deleted in one transaction. Each may be large.
const blobsPerStep = 32

const putBlobSQL = `INSERT INTO blobs (key, value, put) VALUES ($1, coalesce($2::bytea, ''), $3)
	ON CONFLICT (key) DO UPDATE SET put = greatest(blobs.put, excluded.put)`

// PutBlob implements [persistence.Store]. It needs no shard, and delays no commit.
func (s *Store) PutBlob(ctx context.Context, tenant persistence.Tenant, data []byte) (persistence.BlobID, error) {
	if _, err := s.writable(ctx, tenant.Validate()); err != nil {
		return "", err
	}
	id, err := persistence.NewBlobID(data)
	if err != nil {
		return "", err
	}
	if _, err := s.db.exec(ctx, putBlobSQL, blobKey(tenant, id), data, time.Now()); err != nil {
		return "", err
	}
	return id, nil
}

// Blob implements [persistence.Store].
func (s *Store) Blob(ctx context.Context, tenant persistence.Tenant, id persistence.BlobID) ([]byte, error) {
	if err := s.refusal(ctx, tenant.Validate()); err != nil {
		return nil, err
	}
	found, err := query(ctx, s.db, pgx.RowTo[[]byte], `SELECT value FROM blobs WHERE key = $1`, blobKey(tenant, id))
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%w: %.80q", persistence.ErrNoBlob, id)
	}
	return found[0], nil
}

// Prune implements [persistence.Store]. A dump keeps its blobs in its snapshot.
func (s *Store) Prune(ctx context.Context, tenant persistence.Tenant, putBefore time.Time) error {
	if _, err := s.writable(ctx, tenant.Validate()); err != nil {
		return err
	}
	unused, err := s.unusedBlobs(ctx, tenant, putBefore)
	for keys := range slices.Chunk(unused, blobsPerStep) {
		if err == nil { // One that has been put again since is spared.
			_, err = s.db.exec(ctx, `DELETE FROM blobs WHERE key = ANY ($1) AND put < $2`, keys, putBefore)
		}
	}
	if err != nil {
		return fmt.Errorf("prune the blobs of %.64q: %w", tenant, err)
	}
	return nil
}

// unusedBlobs returns keys. It reads no value unless some blob is old enough.
func (s *Store) unusedBlobs(ctx context.Context, tenant persistence.Tenant, putBefore time.Time) ([][]byte, error) {
	keys := under(tenant, "")
	old, err := query(ctx, s.db, pgx.RowTo[[]byte], `SELECT key FROM blobs WHERE key > $1 AND key < $2 AND put < $3`, keys.above, keys.below, putBefore)
	if err != nil || len(old) == 0 {
		return nil, err
	}
	unused := make(map[persistence.BlobID][]byte, len(old))
	for _, key := range old {
		unused[persistence.BlobID(withoutTenant(key))] = key
	}

	err = s.view(ctx, func(v *view) error {
		return v.entries(tenant, func(entry persistence.Entry) bool {
			for id := range persistence.BlobsNamed(entry.Value) {
				delete(unused, id)
			}
			return true
		}, persistence.RecordEntry, persistence.ItemEntry)
	})
	return slices.Collect(maps.Values(unused)), err
}
