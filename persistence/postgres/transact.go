package postgres

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// blockSize is the step of the sequence blocks.
const blockSize = 8192

// change is one transaction under a lease.
type change struct {
	// statements go in the round trip that checks the lease.
	statements func(*pgx.Batch)
	// copy, if set, follows them.
	copy func(ctx context.Context, conn *pgx.Conn, block uint64) error
	// landed, if set, is called under the lease's mutex.
	landed func(block uint64)

	bytes int // about how many it sends
	// repeatable has it made again if its answer is lost, for a change whose rows are needed.
	repeatable bool
}

// progress is the writer's side of its row.
type progress struct {
	attempt int64  // the last one sent
	landed  int64  // the last one known to have taken effect
	block   uint64 // what that one drew
	doubt   bool   // the last attempt may land yet

	failing time.Time // since when nothing has come of any attempt
}

// transact makes a change exactly once, or fails. With [persistence.ErrUnavailable], or
// once the lease is lost, the outcome is unknown.
func (l *lease) transact(c *change, shards []persistence.Shard) error {
	needed, err := numbered(shards)
	if err != nil {
		return err
	}
	if l.store.db.ready() == nil {
		l.failing = time.Time{} // Otherwise the outage that failed the last change goes on.
	}

	for patience := callPatience + time.Duration(c.bytes>>20)*time.Second; ; {
		if err := l.settle(); err != nil {
			return l.giveUp(err)
		}
		failure := l.send(c, needed, patience)
		if failure != nil {
			if err := l.settle(); err != nil {
				return l.giveUp(err)
			}
		}

		switch landed := l.landed == l.attempt; {
		case failure == nil, landed && !c.repeatable:
			l.publish(c)
			return nil
		case !landed && refused(failure):
			return failure
		case !l.persists():
			return l.giveUp(failure)
		case errors.Is(failure, context.DeadlineExceeded):
			patience *= 2
		}
	}
}

// refused reports whether sending the same again would be of no use.
func refused(err error) bool { return !errors.Is(err, persistence.ErrUnavailable) }

func (l *lease) send(c *change, needed []int32, patience time.Duration) error {
	l.attempt++
	var block uint64
	batch := &pgx.Batch{}
	if c.copy != nil {
		batch.Queue(`BEGIN`)
	}
	batch.Queue(`SELECT admit($1, $2, $3, $4)`, int64(l.id), l.landed, l.attempt, needed).
		QueryRow(func(row pgx.Row) error { return row.Scan(&block) })
	if c.statements != nil {
		c.statements(batch)
	}

	db := l.store.db
	err := db.try(l.life, db.writes, patience, func(ctx context.Context, conn *pgx.Conn) error {
		err := conn.SendBatch(ctx, batch).Close()
		if err != nil || c.copy == nil {
			return err
		}
		if err = c.copy(ctx, conn, block); err == nil {
			_, err = conn.Exec(ctx, `COMMIT`)
		}
		return err
	})
	if l.doubt = err != nil; !l.doubt {
		l.landed, l.block = l.attempt, block
	}
	return err
}

// settle bars an attempt that is in doubt, and learns whether it has landed.
func (l *lease) settle() error {
	for db := l.store.db; l.doubt; {
		err := db.try(l.life, db.writes, callPatience, l.bar)
		if err != nil && !l.persists() {
			return err
		}
	}
	return context.Cause(l.life)
}

// bar first ends the session of the attempt, which holds the row for as long as the server waits for the rest of it.
func (l *lease) bar(ctx context.Context, conn *pgx.Conn) error {
	var landed int64
	var block uint64
	batch := &pgx.Batch{}
	batch.Queue(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid() AND backend_xid IS NOT NULL`)
	batch.Queue(`UPDATE writers SET barred = greatest(barred, $2) WHERE lease = $1 RETURNING landed, block`, l.id, l.attempt).
		QueryRow(func(row pgx.Row) error { return row.Scan(&landed, &block) })

	switch err := conn.SendBatch(ctx, batch).Close(); {
	case errors.Is(err, pgx.ErrNoRows):
		l.forfeit(errEnded)
	case err != nil:
		return err
	case landed != l.landed && landed != l.attempt:
		l.forfeit(errWentBack)
	}
	l.landed, l.block, l.doubt = landed, block, false
	return nil
}

// persists waits a moment after a failure, and reports whether to try again. The moment
// varies, so that two nodes which have blocked each other do not meet again.
func (l *lease) persists() bool {
	if l.failing.IsZero() {
		l.failing = time.Now()
	}
	return time.Since(l.failing) < l.store.patience && pause(l.life, rand.N(retryGap)) && l.Held()
}

func (l *lease) giveUp(err error) error {
	l.mu.Lock()
	l.unsure = l.doubt
	l.mu.Unlock()

	if !l.Held() {
		return context.Cause(l.life)
	}
	if refused(err) {
		return fmt.Errorf("%w: %w", persistence.ErrUnavailable, err)
	}
	return err
}

func (l *lease) publish(c *change) {
	l.failing = time.Time{}
	l.mu.Lock()
	defer l.mu.Unlock()

	l.unsure = false
	l.nextEpoch, l.endEpoch = persistence.Epoch(l.block), persistence.Epoch(l.block+blockSize)
	if c.landed != nil {
		c.landed(l.block)
	}
}
