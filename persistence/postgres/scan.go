package postgres

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	// liveSQL is the records between $1 and $2 that have not expired at $3.
	liveSQL = `FROM records WHERE key > $1 AND key < $2 AND (expires = 0 OR expires > $3)`

	unfinishedSQL = `
		SELECT actor FROM (SELECT actor FROM agendas WHERE due <= $1 AND (busy OR (wake, nanos) <= ($1, $2)) ORDER BY due OFFSET 0) a
		UNION (SELECT DISTINCT actor FROM items ORDER BY actor)`
)

// Scan implements [persistence.Store].
func (s *Store) Scan(ctx context.Context, tenant persistence.Tenant, r persistence.Range) ([]persistence.Record, error) {
	if err := s.refusal(ctx, cmp.Or(tenant.Validate(), r.Validate())); err != nil {
		return nil, err
	}
	keys := under(tenant, r.Prefix)
	switch after := recordKey(tenant, r.After); {
	case r.After == "":
	case r.Reverse && bytes.Compare(after, keys.below) < 0:
		keys.below = after
	case !r.Reverse && bytes.Compare(after, keys.above) > 0:
		keys.above = after
	}

	args := []any{keys.above, keys.below, time.Now().Unix(), cmp.Or(r.Limit, math.MaxInt)}
	if r.Bytes > 0 {
		args = append(args, r.Bytes)
	}
	return query(ctx, s.db, func(row pgx.CollectableRow) (record persistence.Record, _ error) {
		var key []byte
		err := row.Scan(&key, &record.Value)
		record.Key = persistence.Key(withoutTenant(key))
		return record, err
	}, scanSQL(r), args...)
}

// scanSQL goes from record to record if the range is bounded in bytes, since a running sum would read it all.
func scanSQL(r persistence.Range) string {
	order, beyond := ` ORDER BY key`, `key > walk.key AND key < $2`
	if r.Reverse {
		order, beyond = ` ORDER BY key DESC`, `key < walk.key AND key > $1`
	}
	if r.Bytes <= 0 {
		return `SELECT key, value ` + liveSQL + order + ` LIMIT $4`
	}
	return `WITH RECURSIVE walk AS (
		(SELECT key, value, 1::bigint AS n, length(value)::bigint AS size ` + liveSQL + order + ` LIMIT 1)
		UNION ALL
		SELECT next.key, next.value, n + 1, size + length(next.value) FROM walk,
			LATERAL (SELECT key, value FROM records WHERE ` + beyond + ` AND (expires = 0 OR expires > $3)` + order + ` LIMIT 1) next
		WHERE n < $4 AND size < $5
	) SELECT key, value FROM walk ORDER BY n`
}

// Unfinished implements [persistence.Store].
func (s *Store) Unfinished(ctx context.Context, due time.Time) ([]persistence.Address, error) {
	if err := s.refusal(ctx, nil); err != nil {
		return nil, err
	}
	return query(ctx, s.db, func(row pgx.CollectableRow) (persistence.Address, error) {
		actor, err := pgx.RowTo[[]byte](row)
		return parseActor(actor), err
	}, unfinishedSQL, due.Unix(), due.Nanosecond())
}

const sizeSQL = `SELECT (SELECT coalesce(sum(length(key) + length(value)), 0) ` + liveSQL + `)
	+ (SELECT coalesce(sum(length(value)), 0) FROM blobs WHERE key > $1 AND key < $2)`

// Size implements [persistence.Store].
func (s *Store) Size(ctx context.Context, tenant persistence.Tenant) (int64, error) {
	if err := s.refusal(ctx, tenant.Validate()); err != nil {
		return 0, err
	}
	keys := under(tenant, "")
	return value[int64](ctx, s.db, sizeSQL, keys.above, keys.below, time.Now().Unix())
}
