package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	// A call's first try is short, since its connection may be dead. Each further one has five times as long.
	callPatience = 5 * time.Second
	callTries    = 3
	lockPatience = 15 * time.Second
)

// database is the connections to one database. Everything that uses them has a deadline.
type database struct {
	log     logrus.FieldLogger
	config  *pgxpool.Config
	session string // how the application_name of each connection begins

	// Each job has connections of its own, so that none waits for another's.
	calls, lookups, writes, renewals, pings *pgxpool.Pool

	life    context.Context
	end     context.CancelCauseFunc
	workers sync.WaitGroup

	reach   atomic.Pointer[reach]
	waiting atomic.Pointer[time.Time] // since when a ping has been unanswered
}

// work is what is done on one connection.
type work func(ctx context.Context, conn *pgx.Conn) error

func newDatabase(url string, readOnly bool, log logrus.FieldLogger) (*database, error) {
	config, err := parseURL(url, readOnly)
	if err != nil {
		return nil, err
	}
	d := &database{log: log, config: config, session: "holdfast " + rand.Text()}
	d.life, d.end = context.WithCancelCause(context.Background())
	d.reach.Store(newReach(d.life))

	d.calls, d.lookups = d.newPool("calls", 6), d.newPool("lookups", 4)
	// These use one. A second can be made while the attempt at a first still hangs.
	d.writes, d.renewals, d.pings = d.newPool("writes", 2), d.newPool("renewals", 2), d.newPool("pings", 2)
	return d, nil
}

func (d *database) newPool(job string, size int32) *pgxpool.Pool {
	config := d.config.Copy()
	config.MaxConns, config.MinConns, config.MinIdleConns = size, 0, 0
	config.ConnConfig.RuntimeParams["application_name"] = d.session + " " + job
	pool, err := pgxpool.NewWithConfig(d.life, config)
	if err != nil {
		panic(err) // It refuses nothing but a size below one.
	}
	return pool
}

func (d *database) pools() []*pgxpool.Pool {
	return []*pgxpool.Pool{d.calls, d.lookups, d.writes, d.renewals, d.pings}
}

func (d *database) close() {
	d.end(persistence.ErrClosed)
	d.workers.Wait()
	for _, pool := range d.pools() {
		pool.Close()
	}
}

// call does work that can be repeated, and repeats it after a broken connection or another's lock.
func (d *database) call(ctx context.Context, do work) error { return d.callOn(ctx, d.calls, do) }

func (d *database) callOn(ctx context.Context, pool *pgxpool.Pool, do work) error {
	began := time.Now()
	for tries, patience := 1, callPatience; ; {
		err := d.try(ctx, pool, patience, do)
		switch {
		case contended(err) && time.Since(began) < lockPatience:
		case errors.Is(err, persistence.ErrUnavailable) && tries < callTries:
			tries, patience = tries+1, 5*patience
		default:
			return err
		}
	}
}

// exec is call for one statement. It returns how many rows that has affected.
func (d *database) exec(ctx context.Context, sql string, args ...any) (rows int64, _ error) {
	err := d.call(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		tag, err := conn.Exec(ctx, sql, args...)
		rows = tag.RowsAffected()
		return err
	})
	return rows, err
}

// query is call for one statement that returns rows.
func query[T any](ctx context.Context, d *database, scan pgx.RowToFunc[T], sql string, args ...any) (all []T, _ error) {
	err := d.call(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		rows, err := conn.Query(ctx, sql, args...)
		if err == nil {
			all, err = pgx.AppendRows([]T(nil), rows, scan)
		}
		return err
	})
	return all, err
}

// value is query for a statement that returns one value. With no row, that is zero.
func value[T any](ctx context.Context, d *database, sql string, args ...any) (one T, _ error) {
	all, err := query(ctx, d, pgx.RowTo[T], sql, args...)
	if err != nil || len(all) == 0 {
		return one, err
	}
	return all[0], nil
}

// try does work once.
func (d *database) try(ctx context.Context, pool *pgxpool.Pool, patience time.Duration, do work) error {
	return d.whileReachable(ctx, func(ctx context.Context) error { return use(ctx, pool, patience, do) })
}

// whileReachable ends do as soon as the database is known to be away, and explains its error.
func (d *database) whileReachable(ctx context.Context, do func(context.Context) error) error {
	reach := d.reach.Load()
	if reach.Err() != nil {
		return context.Cause(reach)
	}
	inner, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(reach.Context, cancel)()

	switch err := do(inner); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case reach.Err() != nil:
		return context.Cause(reach)
	default:
		return explain(err)
	}
}

func use(ctx context.Context, pool *pgxpool.Pool, patience time.Duration, do work) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()

	if err = do(ctx, conn.Conn()); conn.Conn().IsClosed() {
		conn.Hijack() // Otherwise it keeps its place in the pool while pgx waits for the server's goodbye.
		if !errors.Is(ctx.Err(), context.Canceled) {
			pool.Reset() // What broke this connection has likely broken the idle ones.
		}
	}
	return err
}

// pause waits, and reports whether ctx has lasted.
func pause(ctx context.Context, gap time.Duration) bool {
	select {
	case <-time.After(gap):
		return true
	case <-ctx.Done():
		return false
	}
}
