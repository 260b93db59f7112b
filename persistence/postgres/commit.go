package postgres

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// pending is a commit, a change of the store's own, or neither, on its way to the
// database. Once admitted it always ends in the writer.
type pending struct {
	commit *persistence.Commit
	owner  *owner
	change *change
	shard  persistence.Shard
	done   func(error)

	finished chan struct{} // made, under the lease's mutex, only if a claim waits
}

// Commit implements [persistence.Store].
func (s *Store) Commit(c *persistence.Commit, done func(error)) {
	l, err := s.writable(context.Background(), cmp.Or(c.Validate(), commitFits(c)))
	if err == nil {
		err = l.admit(&pending{commit: c, done: done})
	}
	if err != nil {
		done(err)
	}
}

func (l *lease) admit(p *pending) error {
	l.mu.Lock()
	defer l.mu.Unlock()

	if l.shut {
		return cmp.Or(context.Cause(l.life), persistence.ErrClosed)
	}
	if c := p.commit; c != nil {
		o := l.owners[c.Actor]
		if o == nil || o.epoch == 0 || o.epoch != c.Epoch || l.since[o.shard] == 0 || c.Epoch < l.since[o.shard] {
			return fmt.Errorf("commit for %s: %w", c.Actor, persistence.ErrFenced)
		}
		p.owner, p.shard, o.last = o, o.shard, p
	}
	l.admitted.Add(1)
	l.queue.add(p)
	return nil
}

// await makes a change after all that has been admitted, if the lease has the shard by then.
// It may land though ctx has ended.
func (l *lease) await(ctx context.Context, shard persistence.Shard, c *change) error {
	var failure error
	finished := make(chan struct{})
	err := l.admit(&pending{change: c, shard: shard, done: func(err error) {
		failure = err
		close(finished)
	}})
	if err != nil {
		return err
	}
	select {
	case <-finished:
		return failure
	case <-ctx.Done():
		return ctx.Err()
	}
}

// flush has some transaction land, which draws a block and settles all earlier ones.
func (l *lease) flush(ctx context.Context) error {
	db := l.store.db
	return db.whileReachable(ctx, func(ctx context.Context) error { return l.await(ctx, persistence.OwnShard, nil) })
}

// wait is for a claim, which like any read does not sit out an outage.
func (l *lease) wait(ctx context.Context, finished <-chan struct{}) error {
	return l.store.db.whileReachable(ctx, func(ctx context.Context) error {
		select {
		case <-finished:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// drain admits nothing more, and waits for what has been admitted, unless the database stays away.
func (l *lease) drain() {
	l.mu.Lock()
	l.shut = true
	l.mu.Unlock()

	drained := make(chan struct{})
	go func() {
		l.admitted.Wait()
		close(drained)
	}()
	for {
		select {
		case <-drained:
			return
		case <-time.After(closePatience):
		}
		if err := l.store.db.ready(); err != nil {
			l.lose(err)
		}
	}
}
