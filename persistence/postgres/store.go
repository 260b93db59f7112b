package postgres

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/internal/dirlock"
)

// closePatience is how long Close waits for a database that does not answer.
const closePatience = 3 * time.Second

// Store is a [persistence.Store] and a [persistence.WholeDumper].
type Store struct {
	opening
	db     *database
	lock   *dirlock.Lock
	holder string // a lease with the same is ours, or a dead process's
	format int    // as last read, while it opens

	lease   atomic.Pointer[lease] // the newest
	lookups *queue[*lookup]

	closed   atomic.Bool
	changing sync.Mutex // held to begin a lease, and to close
}

var (
	_ persistence.Store       = (*Store)(nil)
	_ persistence.WholeDumper = (*Store)(nil)
)

// Ready implements [persistence.Store]. Whether a node has a lease is for its cluster to say.
func (s *Store) Ready() error {
	if s.closed.Load() {
		return persistence.ErrClosed
	}
	if s.role == alone {
		if _, err := s.writing(); err != nil {
			return err
		}
	}
	return s.db.ready()
}

// Deposed is closed once a store that has the whole database can never write again. [Store.Ready] says why.
func (s *Store) Deposed() <-chan struct{} {
	if s.role != alone {
		return nil
	}
	return s.lease.Load().Lost()
}

// refusal reports why a call cannot go ahead, given the verdict on its arguments.
func (s *Store) refusal(ctx context.Context, invalid error) error {
	if invalid == nil && s.closed.Load() {
		return persistence.ErrClosed
	}
	return cmp.Or(invalid, ctx.Err())
}

// writing returns the lease that the store holds.
func (s *Store) writing() (*lease, error) {
	switch l := s.lease.Load(); {
	case s.role == reader:
		return nil, errReadOnly
	case l == nil:
		return nil, errNoLease
	case !l.Held():
		return nil, context.Cause(l.life)
	default:
		return l, nil
	}
}

// writable is refusal for a call that needs the lease.
func (s *Store) writable(ctx context.Context, invalid error) (*lease, error) {
	if err := s.refusal(ctx, invalid); err != nil {
		return nil, err
	}
	return s.writing()
}

// Close implements [persistence.Store]. A lease that cannot be ended runs out by itself.
func (s *Store) Close() error {
	first := !s.closed.Swap(true)
	s.changing.Lock()
	defer s.changing.Unlock()
	if !first {
		return nil
	}

	if l := s.lease.Load(); l != nil {
		l.drain()
		ctx, cancel := context.WithTimeout(context.Background(), closePatience)
		defer cancel()
		if err := l.End(ctx); err != nil {
			s.db.log.WithError(err).Warn("could not end the lease on the database; it will run out by itself")
		}
	}
	s.db.close()
	if s.lock == nil {
		return nil
	}
	return s.lock.Release()
}

// Status describes a database.
type Status struct {
	Server string // PostgreSQL's version
	Format int    // the schema's version
	Bytes  int64  // what the tables take on the server's disk
	Empty  bool   // no tenant has anything
	InUse  bool   // a gateway, or a node, other than this store has a lease
}

const statusSQL = `
	SELECT current_setting('server_version'), (SELECT version FROM format),
		(SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class WHERE relnamespace = 'holdfast'::regnamespace AND relkind = 'r'),
		NOT (EXISTS (SELECT FROM records WHERE key > '' AND (expires = 0 OR expires > $1))
			OR EXISTS (SELECT FROM blobs) OR EXISTS (SELECT FROM items) OR EXISTS (SELECT FROM agendas)),
		EXISTS (SELECT FROM leases WHERE expires > clock_timestamp() AND holder <> $2)`

// Status returns the database's.
func (s *Store) Status(ctx context.Context) (Status, error) {
	if err := s.refusal(ctx, nil); err != nil {
		return Status{}, err
	}
	rows, err := query(ctx, s.db, pgx.RowToStructByPos[Status], statusSQL, time.Now().Unix(), s.holder)
	if err != nil {
		return Status{}, err
	}
	return rows[0], nil
}
