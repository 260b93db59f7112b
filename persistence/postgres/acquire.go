package postgres

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	contendGap = 50 * time.Millisecond

	// rivalsSQL is the leases that keep out holder $1 under the name $2. No name asks for the whole database.
	rivalsSQL = `FROM leases WHERE holder = $1 OR $2 = '' OR alone OR name = $2`

	beginLeaseSQL = `
		WITH begun AS (
			INSERT INTO leases (holder, name, alone, address, version, identity, session, expires)
			SELECT $1::text, $2::text, $2 = '', $3, $4, $5, $6, clock_timestamp() + $7::interval
			WHERE NOT EXISTS (SELECT ` + rivalsSQL + `) AND (SELECT version FROM format) = $8
			RETURNING id
		), writer AS (INSERT INTO writers (lease) SELECT id FROM begun)
		SELECT coalesce((SELECT id FROM begun), 0), version FROM format`
)

// acquire begins a lease. One without a name has the whole database.
func (s *Store) acquire(ctx context.Context, self persistence.Member, term time.Duration, shardOf shardFunc) (*lease, error) {
	var (
		id     persistence.NodeID
		format int
		sent   time.Time
	)
	err := s.contend(ctx, self.Name, term, func() (bool, error) {
		err := s.db.call(ctx, func(ctx context.Context, conn *pgx.Conn) error {
			batch := &pgx.Batch{}
			batch.Queue(doorSQL)
			batch.Queue(beginLeaseSQL, s.holder, self.Name, self.Address, self.Version, self.Identity, s.db.session, term, len(s.migrations)).
				QueryRow(func(row pgx.Row) error { return row.Scan(&id, &format) })
			sent = time.Now()
			return conn.SendBatch(ctx, batch).Close()
		})
		if err == nil {
			err = cmp.Or(s.knows(format), s.current(format))
		}
		return id != 0, err
	})
	if err != nil {
		return nil, err
	}

	l := newLease(s, id, term, sent, shardOf)
	s.lease.Store(l)
	return l, nil
}

// rival is a lease that is in the way.
type rival struct {
	ID      persistence.NodeID
	Name    string
	Expires time.Time
}

// contend repeats an attempt while the leases that are in its way run out. It gives up as soon as
// one of them is renewed, or after a term.
func (s *Store) contend(ctx context.Context, name string, term time.Duration, attempt func() (bool, error)) error {
	seen := map[persistence.NodeID]time.Time{}
	for began := time.Now(); ; {
		if done, err := attempt(); done || err != nil {
			return err
		}

		late := time.Since(began) > term
		if err := s.endLeases(ctx, `(expires <= clock_timestamp() OR holder = $1)`, s.holder); err != nil {
			return err
		}
		rivals, err := query(ctx, s.db, pgx.RowToStructByPos[rival], `SELECT id, name, expires `+rivalsSQL, s.holder, name)
		if err = s.refusal(ctx, err); err != nil {
			return err
		}
		for _, r := range rivals {
			if before, known := seen[r.ID]; known && (late || r.Expires.After(before)) {
				return r.refusal(name)
			}
			seen[r.ID] = r.Expires
		}
		if len(rivals) > 0 {
			pause(ctx, contendGap)
		}
	}
}

func (r rival) refusal(name string) error {
	switch {
	case r.Name == "":
		return fmt.Errorf("%w (one that is no node of a cluster); stop it, or give this one another store.url", persistence.ErrLocked)
	case name == "":
		return fmt.Errorf("%w (the node %q of a cluster); stop every node first", persistence.ErrLocked, r.Name)
	}
	return fmt.Errorf("%w (another node is named %q); stop it, or give this one another cluster.node", persistence.ErrLocked, r.Name)
}

// endLeases deletes leases, with their shards, once nothing that they have sent can land any more.
//
// A holder that is frozen or cut off may have sent half a transaction, whose locks would last
// as long as its connection. So the sessions in which it writes are ended first.
func (s *Store) endLeases(ctx context.Context, which string, args ...any) error {
	return s.db.call(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		batch := &pgx.Batch{}
		batch.Queue(`SELECT pg_terminate_backend(pid) FROM leases JOIN pg_stat_activity ON starts_with(application_name, session)
			WHERE backend_xid IS NOT NULL AND usename = session_user AND pid <> pg_backend_pid() AND `+which, args...)
		batch.Queue(`DELETE FROM leases WHERE `+which, args...)
		return conn.SendBatch(ctx, batch).Close()
	})
}
