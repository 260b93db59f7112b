package postgres

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// claims is who may commit under a lease.
type claims struct {
	mu     sync.Mutex
	owners map[persistence.Address]*owner
	// since is the lowest epoch that is good in each shard, or zero if the lease lacks it.
	since [persistence.Shards + 1]persistence.Epoch

	// Epochs come from the block that the last transaction drew, and so rise across all nodes.
	nextEpoch, endEpoch persistence.Epoch
	// unsure is set while a write that has been reported as failed may still land.
	unsure bool
	// shut is set once the writer takes nothing more.
	shut bool
}

// owner exists while an actor is claimed or has a commit under way.
type owner struct {
	shard  persistence.Shard
	epoch  persistence.Epoch // zero once released
	last   *pending          // its newest commit, until that has finished
	failed persistence.Epoch // under which a commit has failed; those behind it must not land. It is the writer's.
}

// Claim implements [persistence.Store]. As a rule it writes nothing.
func (s *Store) Claim(ctx context.Context, actor persistence.Address) (persistence.Claim, error) {
	l, err := s.writable(ctx, cmp.Or(actor.Validate(), actorFits(actor)))
	if err != nil {
		return persistence.Claim{}, err
	}
	epoch, err := l.claim(ctx, actor)
	stored := &lookup{keys: [][]byte{snapshotKey(actor)}, actor: actorKey(actor)}
	if err == nil {
		err = s.look(ctx, stored)
	}
	if err != nil {
		s.Release(actor, epoch)
		return persistence.Claim{}, err
	}
	return persistence.Claim{Epoch: epoch, Snapshot: stored.values[0], Inbox: stored.items}, nil
}

// claim gives an actor a new epoch, and returns once no commit under an earlier one can land.
func (l *lease) claim(ctx context.Context, actor persistence.Address) (persistence.Epoch, error) {
	shard := l.shardOf(actor)
	epoch, earlier, err := l.fence(actor, shard)
	for err == nil && epoch == 0 {
		if err = l.flush(ctx); err == nil {
			epoch, earlier, err = l.fence(actor, shard)
		}
	}
	if err != nil {
		return 0, err
	}

	if earlier != nil {
		if err := l.wait(ctx, earlier); err != nil {
			return epoch, err
		}
	}
	l.mu.Lock()
	unsure := l.unsure
	l.mu.Unlock()
	if unsure {
		return epoch, l.flush(ctx)
	}
	return epoch, context.Cause(l.life)
}

// fence returns no epoch if the block is used up. The channel, if not nil, is closed when
// the commits that were admitted under earlier ones have finished.
func (l *lease) fence(actor persistence.Address, shard persistence.Shard) (persistence.Epoch, <-chan struct{}, error) {
	l.mu.Lock()
	defer l.mu.Unlock()

	if l.since[shard] == 0 {
		return 0, nil, fmt.Errorf("claim %s: %w: this node does not hold its shard", actor, persistence.ErrFenced)
	}
	if l.nextEpoch == l.endEpoch {
		return 0, nil, nil
	}
	o := l.owners[actor]
	if o == nil {
		o = &owner{shard: shard}
		l.owners[actor] = o
	}
	o.epoch = l.nextEpoch
	l.nextEpoch++

	if o.last == nil {
		return o.epoch, nil, nil
	}
	if o.last.finished == nil {
		o.last.finished = make(chan struct{})
	}
	return o.epoch, o.last.finished, nil
}

// fenceTenant ends a tenant's claims.
func (l *lease) fenceTenant(tenant persistence.Tenant) {
	l.mu.Lock()
	defer l.mu.Unlock()

	for actor, o := range l.owners {
		if actor.Tenant == tenant {
			o.epoch = 0
			l.forgetIfIdle(actor, o)
		}
	}
}

// Release implements [persistence.Store].
func (s *Store) Release(actor persistence.Address, epoch persistence.Epoch) {
	l := s.lease.Load()
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()

	if o := l.owners[actor]; o != nil && o.epoch == epoch {
		o.epoch = 0
		l.forgetIfIdle(actor, o)
	}
}

func (c *claims) forgetIfIdle(actor persistence.Address, o *owner) {
	if o.epoch == 0 && o.last == nil {
		delete(c.owners, actor)
	}
}
