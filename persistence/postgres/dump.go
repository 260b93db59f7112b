package postgres

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// rowPatience is how long a dump waits for the server's next row.
const rowPatience = time.Minute

var errEnough = errors.New("the loop has ended")

// Dump implements [persistence.Store].
func (s *Store) Dump(ctx context.Context, tenant persistence.Tenant) iter.Seq2[persistence.Entry, error] {
	return func(yield func(persistence.Entry, error) bool) {
		err := s.refusal(ctx, tenant.Validate())
		if err == nil {
			err = s.view(ctx, func(v *view) error {
				return v.everything(tenant, func(entry persistence.Entry) bool { return yield(entry, nil) })
			})
		}
		if err != nil {
			yield(persistence.Entry{}, err)
		}
	}
}

// DumpAll implements [persistence.WholeDumper].
func (s *Store) DumpAll(ctx context.Context) iter.Seq2[persistence.Owned, error] {
	return func(yield func(persistence.Owned, error) bool) {
		err := s.view(ctx, func(v *view) error {
			tenant, err := v.tenantAfter("")
			for tenant != "" && err == nil {
				err = v.everything(tenant, func(entry persistence.Entry) bool { return yield(persistence.Owned{Tenant: tenant, Entry: entry}, nil) })
				if err == nil {
					tenant, err = v.tenantAfter(tenant)
				}
			}
			return err
		})
		if err != nil {
			yield(persistence.Owned{}, err)
		}
	}
}

// view is the database at one instant. It has a connection of its own, since its reader may be slow.
type view struct {
	ctx     context.Context
	conn    *pgx.Conn
	now     int64
	silence *time.Timer // ends ctx; it runs except while the reader has an entry
}

func (s *Store) view(ctx context.Context, read func(*view) error) error {
	if err := s.refusal(ctx, nil); err != nil {
		return err
	}
	pool := s.db.newPool("dump", 1)
	defer pool.Close()

	var enough bool
	err := s.db.whileReachable(ctx, func(ctx context.Context) error {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		silence := time.AfterFunc(rowPatience, func() { cancel(context.DeadlineExceeded) })
		defer silence.Stop()

		pooled, err := pool.Acquire(ctx)
		if err != nil {
			return err
		}
		conn := pooled.Hijack()
		defer conn.Close(ctx)

		_, err = conn.Exec(ctx, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL idle_in_transaction_session_timeout = 0`)
		if err == nil {
			err = read(&view{ctx: ctx, conn: conn, now: time.Now().Unix(), silence: silence})
		}
		if enough = errors.Is(err, errEnough); err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	})
	if enough {
		return nil
	}
	return err
}

const nextTenantSQL = `SELECT least(
	(SELECT key FROM records WHERE key > $1 ORDER BY key LIMIT 1), (SELECT key FROM blobs WHERE key > $1 ORDER BY key LIMIT 1),
	(SELECT actor FROM items WHERE actor > $1 ORDER BY actor LIMIT 1), (SELECT actor FROM agendas WHERE actor > $1 ORDER BY actor LIMIT 1))`

// tenantAfter returns no name after the last.
func (v *view) tenantAfter(tenant persistence.Tenant) (persistence.Tenant, error) {
	v.silence.Reset(rowPatience)
	var key []byte
	err := v.conn.QueryRow(v.ctx, nextTenantSQL, under(tenant, "").below).Scan(&key)
	return parseActor(key).Tenant, err
}

func (v *view) everything(tenant persistence.Tenant, emit func(persistence.Entry) bool) error {
	return v.entries(tenant, emit, persistence.RecordEntry, persistence.BlobEntry, persistence.AgendaEntry, persistence.ItemEntry)
}

func (v *view) entries(tenant persistence.Tenant, emit func(persistence.Entry) bool, sorts ...persistence.EntrySort) error {
	for _, sort := range sorts {
		rows, err := v.rows(sort, under(tenant, ""))
		if err != nil {
			return err
		}
		// Closing the rows would read them to their end. The connection is closed instead.
		for rows.Next() {
			entry, err := scanEntry(sort, rows)
			if err != nil {
				return err
			}
			v.silence.Stop()
			if !emit(entry) {
				return errEnough
			}
			v.silence.Reset(rowPatience)
		}
		if err := rows.Err(); err != nil {
			return err
		}
	}
	return nil
}

// rows have a key, a value, a time in seconds and nanoseconds, and whether the actor is busy.
func (v *view) rows(sort persistence.EntrySort, keys span) (pgx.Rows, error) {
	sql, args := `SELECT key, value, expires, 0, false `+liveSQL+` ORDER BY key`, []any{keys.above, keys.below}
	switch sort {
	case persistence.BlobEntry:
		sql = `SELECT key, value, 0, 0, false FROM blobs WHERE key > $1 AND key < $2 ORDER BY key`
	case persistence.AgendaEntry:
		sql = `SELECT actor, NULL::bytea, wake, nanos, busy FROM agendas WHERE actor > $1 AND actor < $2 ORDER BY actor`
	case persistence.ItemEntry:
		sql = `SELECT actor, nullif(body, ''), 0, 0, false FROM items WHERE actor > $1 AND actor < $2 ORDER BY actor, id`
	default:
		args = append(args, v.now)
	}
	return v.conn.Query(v.ctx, sql, args...)
}

func scanEntry(sort persistence.EntrySort, row pgx.Rows) (persistence.Entry, error) {
	entry := persistence.Entry{Sort: sort}
	var key []byte
	var seconds, nanos int64
	if err := row.Scan(&key, &entry.Value, &seconds, &nanos, &entry.Agenda.Busy); err != nil {
		return entry, err
	}

	switch sort {
	case persistence.RecordEntry:
		if entry.Key = persistence.Key(withoutTenant(key)); seconds != 0 {
			entry.Expires = time.Unix(seconds, 0)
		}
	case persistence.AgendaEntry, persistence.ItemEntry:
		actor := parseActor(key)
		entry.Kind, entry.Name = actor.Kind, actor.Name
		if wake := time.Unix(seconds, nanos); sort == persistence.AgendaEntry && !wake.IsZero() {
			entry.Agenda.Wake = wake
		}
	}
	return entry, nil
}
