package postgres

import (
	"context"
	"time"
)

const (
	sweepGap     = 30 * time.Second
	sweepStepGap = 50 * time.Millisecond
)

// sweepSQL goes by the slower of two clocks, so that one which is ahead deletes nothing early.
// It waits for no lock, and so can be in no deadlock.
const sweepSQL = `DELETE FROM records WHERE ctid = ANY (ARRAY(
	SELECT ctid FROM records WHERE expires > 0 AND expires <= least($1, floor(extract(epoch FROM now()))::bigint)
	ORDER BY expires LIMIT $2 FOR UPDATE SKIP LOCKED))`

// runSweeps frees the room of expired records, which reads already pass over.
func (s *Store) runSweeps() {
	for ctx := s.db.life; pause(ctx, sweepGap); {
		if err := s.sweep(ctx); err != nil && ctx.Err() == nil && s.Ready() == nil {
			s.db.log.WithError(err).Warn("could not delete expired records; trying again later")
		}
	}
}

func (s *Store) sweep(ctx context.Context) error {
	for l := s.lease.Load(); l != nil && l.Held(); {
		deleted, err := s.db.exec(ctx, sweepSQL, time.Now().Unix(), rowsPerStep)
		if err != nil || deleted < rowsPerStep || !pause(ctx, sweepStepGap) {
			return err
		}
	}
	return nil
}
