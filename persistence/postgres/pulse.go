package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// New work is refused soon, since that costs little. What is under way is given up
// only after two pings have failed, so that a busy machine does not pass for an outage.
const (
	pingGap      = 200 * time.Millisecond
	silenceMax   = time.Second
	pingPatience = 1500 * time.Millisecond
)

// reach is a spell in which the database answers. Its cause says what ended it.
type reach struct {
	context.Context
	end context.CancelCauseFunc
}

func newReach(life context.Context) *reach {
	ctx, end := context.WithCancelCause(life)
	return &reach{ctx, end}
}

func (d *database) ready() error {
	if err := context.Cause(d.reach.Load()); err != nil {
		return err
	}
	if since := d.waiting.Load(); since != nil && time.Since(*since) > silenceMax {
		return fmt.Errorf("%w: it has stopped answering; check PostgreSQL, and the network", persistence.ErrUnavailable)
	}
	return nil
}

func (d *database) watch() {
	for pause(d.life, pingGap) {
		now := time.Now()
		d.waiting.Store(&now)
		err := d.ping()
		if err != nil {
			err = d.ping()
		}
		if d.life.Err() == nil {
			d.note(err)
		}
		d.waiting.Store(nil)
	}
}

func (d *database) ping() error {
	return use(d.life, d.pings, pingPatience, func(ctx context.Context, conn *pgx.Conn) error { return conn.Ping(ctx) })
}

func (d *database) note(failure error) {
	switch current := d.reach.Load(); {
	case failure != nil && current.Err() == nil:
		if failure = explain(failure); !errors.Is(failure, persistence.ErrUnavailable) {
			failure = fmt.Errorf("%w: %w", persistence.ErrUnavailable, failure)
		}
		current.end(failure)
		d.log.WithError(failure).Error("the database is away; new work is refused until it returns")

	case failure == nil && current.Err() != nil:
		for _, pool := range d.pools() {
			pool.Reset()
		}
		d.reach.Store(newReach(d.life))
		d.log.Info("the database is back")
	}
}
