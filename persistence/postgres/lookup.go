package postgres

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// lookupHeadStart is how long a query has the lookups to itself. One that is slow, as with a big value, then delays no others.
const lookupHeadStart = 20 * time.Millisecond

// lookupSQL returns records with no id, and items. OFFSET keeps the planner from turning the loops inside out.
const lookupSQL = `
	SELECT n, 0::bigint, value FROM unnest($1::bytea[]) WITH ORDINALITY k (key, n),
		LATERAL (SELECT value FROM records WHERE key = k.key AND (expires = 0 OR expires > $3) OFFSET 0) r
	UNION ALL
	SELECT n, id, body FROM unnest($2::bytea[]) WITH ORDINALITY a (actor, n),
		LATERAL (SELECT id, body FROM items WHERE actor = a.actor OFFSET 0) i`

// lookup is a read of some records, an inbox, or both, at one instant.
type lookup struct {
	keys  [][]byte
	actor []byte

	values   [][]byte
	items    []persistence.Item
	err      error
	answered chan struct{}
}

// Get implements [persistence.Store].
func (s *Store) Get(ctx context.Context, tenant persistence.Tenant, keys ...persistence.Key) ([][]byte, error) {
	if err := s.refusal(ctx, tenant.Validate()); err != nil {
		return nil, err
	}
	l := &lookup{keys: make([][]byte, len(keys))}
	for i, key := range keys {
		l.keys[i] = recordKey(tenant, key)
	}
	if err := s.look(ctx, l); err != nil {
		return nil, err
	}
	return l.values, nil
}

// Inbox implements [persistence.Store].
func (s *Store) Inbox(ctx context.Context, actor persistence.Address) ([]persistence.Item, error) {
	if err := s.refusal(ctx, actor.Validate()); err != nil {
		return nil, err
	}
	l := &lookup{actor: actorKey(actor)}
	if err := s.look(ctx, l); err != nil {
		return nil, err
	}
	return l.items, nil
}

func (s *Store) look(ctx context.Context, l *lookup) error {
	l.answered = make(chan struct{})
	s.lookups.add(l)
	select {
	case <-l.answered:
		slices.SortFunc(l.items, func(a, b persistence.Item) int { return cmp.Compare(a.ID, b.ID) })
		return l.err
	case <-ctx.Done():
		return ctx.Err()
	case <-s.db.life.Done():
		return persistence.ErrClosed
	}
}

// runLookups merges the lookups that come while a query runs into the next.
func (s *Store) runLookups() {
	for {
		select {
		case <-s.lookups.filled:
		case <-s.db.life.Done():
			return
		}
		batch := s.lookups.take()
		if len(batch) == 0 {
			continue
		}

		overdue := time.AfterFunc(lookupHeadStart, s.runLookups)
		err := s.db.callOn(s.db.life, s.db.lookups, func(ctx context.Context, conn *pgx.Conn) error { return answer(ctx, conn, batch) })
		relieved := !overdue.Stop()
		for _, l := range batch {
			l.err = cmp.Or(context.Cause(s.db.life), err)
			close(l.answered)
		}
		if relieved {
			return
		}
	}
}

func answer(ctx context.Context, conn *pgx.Conn, batch []*lookup) error {
	var keys, actors [][]byte
	var values []*[]byte
	var inboxes []*[]persistence.Item
	for _, l := range batch {
		l.values, l.items = make([][]byte, len(l.keys)), nil
		for i, key := range l.keys {
			keys, values = append(keys, key), append(values, &l.values[i])
		}
		if l.actor != nil {
			actors, inboxes = append(actors, l.actor), append(inboxes, &l.items)
		}
	}

	rows, err := conn.Query(ctx, lookupSQL, pgx.QueryResultFormats{pgx.BinaryFormatCode}, keys, actors, time.Now().Unix())
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		row := rows.RawValues()
		n, id, value := binary.BigEndian.Uint64(row[0])-1, binary.BigEndian.Uint64(row[1]), append([]byte(nil), row[2]...)
		if id == 0 {
			*values[n] = value
		} else {
			*inboxes[n] = append(*inboxes[n], persistence.Item{ID: persistence.ItemID(id), Body: value})
		}
	}
	return rows.Err()
}
