package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/holdfast-gateway/holdfast/persistence"
)

const rowsPerStep = 2000

// eraseSQL deletes the first rows of a span, and returns the key from which to go on. That is
// the last which it chose, since a sweep may have deleted them all first.
const eraseSQL = `
	WITH chosen AS (SELECT ctid, %[2]s AS key FROM %[1]s WHERE %[2]s >= $1 AND %[2]s < $2 ORDER BY %[2]s LIMIT %[3]d),
		gone AS (DELETE FROM %[1]s WHERE ctid = ANY (ARRAY(SELECT ctid FROM chosen)))
	SELECT (SELECT key FROM chosen ORDER BY key DESC LIMIT 1)`

// Erase implements [persistence.Store].
func (s *Store) Erase(ctx context.Context, tenant persistence.Tenant) error {
	l, err := s.writable(ctx, tenant.Validate())
	if err != nil {
		return err
	}
	return l.erase(ctx, tenant)
}

// home is the shard that a change to a whole tenant needs.
func (l *lease) home(tenant persistence.Tenant) persistence.Shard {
	return l.shardOf(persistence.Address{Tenant: tenant})
}

func (l *lease) erase(ctx context.Context, tenant persistence.Tenant) error {
	l.fenceTenant(tenant)
	for _, table := range []struct {
		name, key string
		step      int
	}{{"items", "actor", rowsPerStep}, {"agendas", "actor", rowsPerStep}, {"records", "key", rowsPerStep}, {"blobs", "key", blobsPerStep}} {
		sql := fmt.Sprintf(eraseSQL, table.name, table.key, table.step)
		for keys := under(tenant, ""); keys.above != nil; {
			var next []byte
			err := l.await(ctx, l.home(tenant), &change{repeatable: true, statements: func(batch *pgx.Batch) {
				batch.Queue(sql, keys.above, keys.below).QueryRow(func(row pgx.Row) error { return row.Scan(&next) })
			}})
			if err != nil {
				return fmt.Errorf("erase %.64q: %w", tenant, err)
			}
			keys.above = next
		}
	}
	return nil
}
