package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// writer is the one goroutine that writes under a lease.
type writer struct {
	queue    *queue[*pending]
	admitted sync.WaitGroup
	progress
}

func (l *lease) runWriter() {
	var waiting []*pending
	for l.Held() {
		if waiting = append(waiting, l.queue.take()...); len(waiting) > 0 {
			n := batchLength(waiting)
			l.write(waiting[:n])
			clear(waiting[:n])
			waiting = waiting[n:]
			continue
		}
		select {
		case <-l.queue.filled:
		case <-l.life.Done():
		}
	}

	l.mu.Lock()
	l.shut = true
	l.mu.Unlock()
	l.finish(append(waiting, l.queue.take()...), context.Cause(l.life))
}

// write finishes a batch. If the database refuses it, each part is tried by itself.
func (l *lease) write(batch []*pending) {
	batch = slices.DeleteFunc(batch, l.followsFailure)
	if len(batch) == 0 {
		return
	}
	c, shards := batch[0].change, make([]persistence.Shard, len(batch))
	if c == nil {
		c = merge(batch)
	}
	for i, p := range batch {
		shards[i] = p.shard
	}

	err := l.transact(c, shards)
	if err != nil && len(batch) > 1 && l.Held() && !errors.Is(err, persistence.ErrUnavailable) {
		for i := range batch {
			l.write(batch[i : i+1])
		}
		return
	}
	l.finish(batch, err)
}

// followsFailure fails a commit that would otherwise land without the one before it.
func (l *lease) followsFailure(p *pending) bool {
	if p.commit == nil || p.commit.Epoch != p.owner.failed {
		return false
	}
	l.finish([]*pending{p}, fmt.Errorf("commit for %s: %w: an earlier commit has failed", p.commit.Actor, persistence.ErrFenced))
	return true
}

func (l *lease) finish(batch []*pending, err error) {
	l.mu.Lock()
	for _, p := range batch {
		if p.commit == nil {
			continue
		}
		if err != nil {
			p.owner.failed = p.commit.Epoch
		}
		if p.owner.last == p {
			p.owner.last = nil
			l.forgetIfIdle(p.commit.Actor, p.owner)
		}
		if p.finished != nil {
			close(p.finished)
		}
	}
	l.mu.Unlock()

	for _, p := range batch {
		p.done(err)
	}
	l.admitted.Add(-len(batch))
}
