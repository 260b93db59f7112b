package postgres

import (
	"bytes"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// A batch passes these only if it is one commit, whose items still fit in a block.
const (
	batchBytesMax  = 8 << 20
	batchWritesMax = blockSize
)

// Items are consumed before any is added, so that no id can be consumed ahead of its item.
const (
	consumeSQL = `DELETE FROM items WHERE ctid = ANY (ARRAY(
		SELECT (SELECT ctid FROM items WHERE actor = c.actor AND id = c.id) FROM unnest($1::bytea[], $2::bigint[]) c (actor, id)))`
	sendSQL = `INSERT INTO items (id, actor, body)
		SELECT (SELECT currval('blocks')) + n - 1, actor, body FROM unnest($1::bytea[], $2::bytea[]) WITH ORDINALITY s (actor, body, n)`

	deleteSQL = `DELETE FROM records WHERE key = ANY ($1)`
	putSQL    = `INSERT INTO records (key, value, expires) SELECT unnest($1::bytea[]), unnest($2::bytea[]), unnest($3::bigint[])
		ON CONFLICT (key) DO UPDATE SET value = excluded.value, expires = excluded.expires`

	restSQL = `DELETE FROM agendas WHERE actor = ANY ($1)`
	planSQL = `INSERT INTO agendas (actor, busy, wake, nanos)
		SELECT unnest($1::bytea[]), unnest($2::boolean[]), unnest($3::bigint[]), unnest($4::integer[])
		ON CONFLICT (actor) DO UPDATE SET busy = excluded.busy, wake = excluded.wake, nanos = excluded.nanos`
)

// batchLength returns how many of those that wait go in the next transaction. A change has its own.
func batchLength(waiting []*pending) int {
	size, writes := 0, 0
	for n, p := range waiting {
		if p.change != nil {
			return max(n, 1)
		}
		if c := p.commit; c != nil {
			size, writes = size+weight(c), writes+1+len(c.Consume)+len(c.Send)+len(c.Delete)+len(c.Put)
		}
		if size > batchBytesMax || writes > batchWritesMax {
			return max(n, 1)
		}
	}
	return len(waiting)
}

func weight(c *persistence.Commit) int {
	size := len(c.Snapshot)
	for _, envelope := range c.Send {
		size += len(envelope.Name) + len(envelope.Body)
	}
	for _, record := range c.Put {
		size += len(record.Key) + len(record.Value)
	}
	return size
}

// merged is some commits as one.
type merged []*persistence.Commit

func merge(batch []*pending) *change {
	m, size := make(merged, 0, len(batch)), 0
	for _, p := range batch {
		if p.commit != nil {
			m, size = append(m, p.commit), size+weight(p.commit)
		}
	}
	return &change{bytes: size, landed: m.number, statements: func(batch *pgx.Batch) {
		m.items(batch)
		m.agendas(batch)
		m.records(batch)
	}}
}

func (m merged) number(block uint64) {
	for _, c := range m {
		for i := range c.Send {
			c.Send[i].ID = persistence.ItemID(block)
			block++
		}
	}
}

func (m merged) items(batch *pgx.Batch) {
	var consumers, receivers, bodies [][]byte
	var ids []int64
	for _, c := range m {
		for _, id := range c.Consume {
			consumers, ids = append(consumers, actorKey(c.Actor)), append(ids, int64(min(id, math.MaxInt64)))
		}
		for _, envelope := range c.Send {
			receivers, bodies = append(receivers, actorKey(c.Receiver(envelope))), append(bodies, envelope.Body)
		}
	}
	queueIfAny(batch, consumeSQL, consumers, ids)
	queueIfAny(batch, sendSQL, receivers, bodies)
}

func (m merged) agendas(batch *pgx.Batch) {
	writes := make([]keyed[persistence.Agenda], len(m))
	for i, c := range m {
		writes[i] = keyed[persistence.Agenda]{actorKey(c.Actor), c.Agenda}
	}

	var resting, actors [][]byte
	var busy []bool
	var wakes []int64
	var nanos []int32
	for _, w := range lastOfEach(writes) {
		if idle(w.value) {
			resting = append(resting, w.key)
			continue
		}
		actors, busy = append(actors, w.key), append(busy, w.value.Busy)
		wakes, nanos = append(wakes, w.value.Wake.Unix()), append(nanos, int32(w.value.Wake.Nanosecond()))
	}
	queueIfAny(batch, restSQL, resting)
	queueIfAny(batch, planSQL, actors, busy, wakes, nanos)
}

// stored is a record's value, or nil to delete it.
type stored struct {
	value   []byte
	expires int64
}

func (m merged) records(batch *pgx.Batch) {
	writes := make([]keyed[stored], 0, 4*len(m))
	for _, c := range m {
		writes = append(writes, keyed[stored]{snapshotKey(c.Actor), stored{c.Snapshot, expiry(c.Expires)}})
		for _, key := range c.Delete {
			writes = append(writes, keyed[stored]{key: recordKey(c.Actor.Tenant, key)})
		}
		for _, record := range c.Put {
			writes = append(writes, keyed[stored]{recordKey(c.Actor.Tenant, record.Key), stored{record.Value, expiry(record.Expires)}})
		}
	}

	var deleted, keys, values [][]byte
	var expiries []int64
	for _, w := range lastOfEach(writes) {
		if w.value.value == nil {
			deleted = append(deleted, w.key)
			continue
		}
		keys, values, expiries = append(keys, w.key), append(values, w.value.value), append(expiries, w.value.expires)
	}
	queueIfAny(batch, deleteSQL, deleted)
	queueIfAny(batch, putSQL, keys, values, expiries)
}

type keyed[V any] struct {
	key   []byte
	value V
}

// lastOfEach keeps the last write of each key, since a statement can change a row only once.
// It sorts them, so that all nodes lock rows in one order.
func lastOfEach[V any](writes []keyed[V]) []keyed[V] {
	slices.Reverse(writes)
	slices.SortStableFunc(writes, func(a, b keyed[V]) int { return bytes.Compare(a.key, b.key) })
	return slices.CompactFunc(writes, func(a, b keyed[V]) bool { return bytes.Equal(a.key, b.key) })
}

func queueIfAny(batch *pgx.Batch, sql string, keys [][]byte, columns ...any) {
	if len(keys) > 0 {
		batch.Queue(sql, append([]any{keys}, columns...)...)
	}
}
