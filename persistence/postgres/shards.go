package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Take implements [persistence.Lease]. Like Give it goes through the writer, so that one which
// is held up in the network cannot land after a later one.
func (l *lease) Take(ctx context.Context, shards []persistence.Shard) ([]persistence.Shard, error) {
	wanted, err := numbered(shards)
	if err != nil {
		return nil, err
	}
	if !l.Held() {
		return nil, context.Cause(l.life)
	}
	if err := l.store.endLeases(ctx, `NOT alone AND expires <= clock_timestamp()`); err != nil {
		return nil, err
	}

	var held []persistence.Shard
	err = l.await(ctx, persistence.OwnShard, &change{
		repeatable: true,
		statements: func(batch *pgx.Batch) {
			batch.Queue(`INSERT INTO shards SELECT unnest($1::integer[]), $2 ON CONFLICT DO NOTHING`, wanted, l.id)
			batch.Queue(`SELECT shard FROM shards WHERE shard = ANY ($1) AND lease = $2 ORDER BY shard`, wanted, l.id).
				Query(func(rows pgx.Rows) (err error) {
					held, err = pgx.CollectRows(rows, pgx.RowTo[persistence.Shard])
					return err
				})
		},
		landed: func(block uint64) {
			for _, shard := range held {
				if l.since[shard] == 0 {
					l.since[shard] = persistence.Epoch(block)
				}
			}
		},
	})
	if err != nil {
		return nil, err
	}
	if slices.Contains(shards, persistence.OwnShard) {
		held = append(held, persistence.OwnShard)
	}
	return held, nil
}

// Give implements [persistence.Lease]. Whatever comes of it, the shards' claims are fenced.
func (l *lease) Give(ctx context.Context, shards []persistence.Shard) error {
	given, err := numbered(shards)
	if err != nil {
		return err
	}
	fence := func(uint64) {
		for _, shard := range given {
			l.since[shard] = 0
		}
	}
	l.mu.Lock()
	fence(0)
	l.mu.Unlock()

	return l.await(ctx, persistence.OwnShard, &change{
		repeatable: true,
		statements: func(batch *pgx.Batch) {
			batch.Queue(`DELETE FROM shards WHERE shard = ANY ($1) AND lease = $2`, given, l.id)
		},
		landed: fence, // A Take may have been ahead of it in the queue.
	})
}

// numbered returns shards as the database has them: once each, in the order in which
// all nodes lock them, and without the one that comes with a lease.
func numbered(shards []persistence.Shard) ([]int32, error) {
	numbers := make([]int32, 0, len(shards))
	for _, shard := range shards {
		if shard < 0 || shard > persistence.OwnShard {
			return nil, fmt.Errorf("%w: there is no shard %d", persistence.ErrInvalid, shard)
		}
		if shard != persistence.OwnShard {
			numbers = append(numbers, int32(shard))
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers), nil
}
