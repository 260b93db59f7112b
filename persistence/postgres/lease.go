package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/holdfast-gateway/holdfast/persistence"
)

const retryGap = 50 * time.Millisecond

type shardFunc = func(persistence.Address) persistence.Shard

// lease is a right to write, with the claims that were made under it.
//
// That of a gateway which is alone does not run out. Its expiry only lets another end it.
type lease struct {
	store   *Store
	id      persistence.NodeID
	term    time.Duration
	shardOf shardFunc

	life    context.Context // its cause says how the lease was lost
	lose    context.CancelCauseFunc
	until   atomic.Pointer[time.Time] // nil if it is alone
	workers sync.WaitGroup

	claims
	writer
}

var _ persistence.Lease = (*lease)(nil)

func newLease(s *Store, id persistence.NodeID, term time.Duration, sent time.Time, shardOf shardFunc) *lease {
	l := &lease{store: s, id: id, term: term, shardOf: shardOf}
	l.life, l.lose = context.WithCancelCause(context.Background())
	l.owners, l.queue = map[persistence.Address]*owner{}, newQueue[*pending]()
	l.since[persistence.OwnShard] = 1

	if s.role == member {
		l.extend(sent)
		l.workers.Go(l.runOut)
	}
	l.workers.Go(l.keepRenewed)
	l.workers.Go(l.runWriter)
	return l
}

// ID implements [persistence.Lease].
func (l *lease) ID() persistence.NodeID { return l.id }

// Lost implements [persistence.Lease].
func (l *lease) Lost() <-chan struct{} { return l.life.Done() }

// Held implements [persistence.Lease]. It asks both clocks: the monotonic one stands still while
// the machine sleeps, and the wall's can be set back.
func (l *lease) Held() bool {
	if until := l.until.Load(); until != nil {
		if now := time.Now(); !now.Before(*until) || !now.Round(0).Before(*until) {
			l.lose(fmt.Errorf("%w: this node's lease has run out", persistence.ErrFenced))
		}
	}
	return l.life.Err() == nil
}

// extend counts from before the database began its own count, and leaves a tenth for clocks that differ in pace.
func (l *lease) extend(sent time.Time) {
	until := sent.Add(l.term - l.term/10)
	l.until.Store(&until)
}

// runOut closes Lost on time though nobody asks.
func (l *lease) runOut() {
	for l.Held() {
		pause(l.life, min(time.Until(*l.until.Load()), l.term/10))
	}
}

func (l *lease) keepRenewed() {
	for gap := l.term / 5; pause(l.life, gap); {
		gap = l.term / 5
		if err := l.renew(); err != nil {
			gap = min(gap, retryGap)
		}
	}
}

func (l *lease) renew() error {
	db := l.store.db
	return db.try(l.life, db.renewals, l.term/2, func(ctx context.Context, conn *pgx.Conn) error {
		sent := time.Now()
		tag, err := conn.Exec(ctx, `UPDATE leases SET expires = clock_timestamp() + $2::interval
			WHERE id = $1 AND session = $3 AND (alone OR expires > clock_timestamp())`, l.id, l.term, db.session)
		switch {
		case err != nil:
		case tag.RowsAffected() == 0:
			l.forfeit(errEnded)
		case l.store.role == member && l.Held():
			l.extend(sent)
		}
		return err
	})
}

var (
	errEnded    = errors.New("its lease has been ended, as when another takes over")
	errWentBack = errors.New("the database has lost commits that it had confirmed, as after a restore or a failover to a standby that lagged")
)

// forfeit loses the lease for what the database has said. A node joins again. What a gateway
// that is alone has in memory may be stale, so it writes no more.
func (l *lease) forfeit(cause error) {
	if l.store.role == member {
		l.lose(fmt.Errorf("%w: %w", persistence.ErrFenced, cause))
		return
	}
	l.lose(fmt.Errorf("%w: this gateway no longer owns the database: %w; restart it", persistence.ErrFenced, cause))
}

// Leave implements [persistence.Lease].
func (l *lease) Leave(ctx context.Context) error {
	_, err := l.store.db.exec(ctx, `UPDATE leases SET leaving = true WHERE id = $1`, l.id)
	return err
}

// End implements [persistence.Lease]. Commits that are under way fail.
func (l *lease) End(ctx context.Context) error {
	l.stop()
	return l.store.endLeases(ctx, `id = $1 AND session = $2`, l.id, l.store.db.session)
}

func (l *lease) stop() {
	l.lose(fmt.Errorf("%w: this node has ended its lease", persistence.ErrFenced))
	l.workers.Wait()
}
