package postgres

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/holdfast-gateway/holdfast/persistence"
)

const occupiedSQL = `SELECT EXISTS (SELECT ` + liveSQL + `) OR EXISTS (SELECT FROM blobs WHERE key > $1 AND key < $2)
	OR EXISTS (SELECT FROM items WHERE actor > $1 AND actor < $2) OR EXISTS (SELECT FROM agendas WHERE actor > $1 AND actor < $2)`

// Load implements [persistence.Store]. It copies in steps, between which other tenants commit.
func (s *Store) Load(ctx context.Context, tenant persistence.Tenant, entries iter.Seq2[persistence.Entry, error]) error {
	l, err := s.writable(ctx, tenant.Validate())
	if err != nil {
		return err
	}
	if err := l.await(ctx, l.home(tenant), nil); err != nil { // Commits under way count as data.
		return fmt.Errorf("load %.64q: %w", tenant, err)
	}
	keys := under(tenant, "")
	occupied, err := value[bool](ctx, s.db, occupiedSQL, keys.above, keys.below, time.Now().Unix())
	if err != nil {
		return err
	}
	if occupied {
		return fmt.Errorf("load %.64q: %w; erase it first", tenant, persistence.ErrNotEmpty)
	}
	if err := l.erase(ctx, tenant); err != nil { // It fences, and drops what has expired.
		return err
	}

	step := &cargo{tenant: tenant}
	for entry, err := range entries {
		if err == nil {
			err = step.add(entry)
		}
		if err == nil && step.full() {
			err, step = l.unload(ctx, step), &cargo{tenant: tenant}
		}
		if err != nil {
			return err
		}
	}
	return l.unload(ctx, step)
}

func (l *lease) unload(ctx context.Context, c *cargo) error {
	// It owns the values until the writer is done with them, so it does not return when ctx ends.
	err := ctx.Err()
	if err == nil {
		err = l.await(context.WithoutCancel(ctx), l.home(c.tenant), &change{statements: c.putBlobs, copy: c.copy, bytes: c.bytes})
	}
	if sqlState(err) == "23505" {
		return fmt.Errorf("%w: %.64q has a record or an agenda twice; load only what Dump has returned", persistence.ErrInvalid, c.tenant)
	}
	return err
}

// cargo is the rows of one step of a load.
type cargo struct {
	tenant                         persistence.Tenant
	records, items, agendas, blobs [][]any
	entries, bytes                 int
}

func (c *cargo) full() bool { return c.entries == blockSize || c.bytes >= batchBytesMax }

func (c *cargo) add(entry persistence.Entry) error {
	actor := entry.Actor(c.tenant)
	if err := cmp.Or(entry.Validate(c.tenant), fits(c.tenant, entry.Key), actorFits(actor)); err != nil {
		return err
	}
	c.entries, c.bytes = c.entries+1, c.bytes+len(entry.Key)+len(entry.Value)

	switch agenda := entry.Agenda; entry.Sort {
	case persistence.RecordEntry:
		c.records = append(c.records, []any{recordKey(c.tenant, entry.Key), entry.Value, expiry(entry.Expires)})
	case persistence.ItemEntry:
		c.items = append(c.items, []any{nil, actorKey(actor), entry.Value})
	case persistence.AgendaEntry:
		if !idle(agenda) {
			c.agendas = append(c.agendas, []any{actorKey(actor), agenda.Busy, agenda.Wake.Unix(), agenda.Wake.Nanosecond()})
		}
	case persistence.BlobEntry:
		id, err := persistence.NewBlobID(entry.Value)
		c.blobs = append(c.blobs, []any{blobKey(c.tenant, id), entry.Value, time.Now()})
		return err
	}
	return nil
}

func (c *cargo) putBlobs(batch *pgx.Batch) {
	for _, blob := range c.blobs {
		batch.Queue(putBlobSQL, blob...)
	}
}

func (c *cargo) copy(ctx context.Context, conn *pgx.Conn, block uint64) (err error) {
	for i, item := range c.items {
		item[0] = int64(block) + int64(i)
	}
	into := func(table string, rows [][]any, columns ...string) {
		if err == nil && len(rows) > 0 {
			_, err = conn.CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromRows(rows))
		}
	}
	into("records", c.records, "key", "value", "expires")
	into("items", c.items, "id", "actor", "body")
	into("agendas", c.agendas, "actor", "busy", "wake", "nanos")
	return err
}
