package badger

import (
	"context"
	"slices"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// owner exists while an actor is claimed or has a commit under way. The store's
// mutex guards it.
type owner struct {
	epoch persistence.Epoch // zero once released
	last  *pending          // its newest commit, until that has finished

	// What is stored, so that a commit need not read it. A claim sets it while no
	// commit is under way, and from then on it is the committer's.
	agenda agenda
}

// Claim implements [persistence.Store]. It waits for the disk only if an earlier
// owner has a commit under way.
func (s *Store) Claim(ctx context.Context, actor persistence.Address) (persistence.Claim, error) {
	if err := actor.Validate(); err != nil {
		return persistence.Claim{}, err
	}
	epoch, earlier, err := s.fence(ctx, actor)
	if err != nil {
		return persistence.Claim{}, err
	}
	if earlier != nil {
		select {
		case <-earlier:
		case <-ctx.Done(): // The read below reports it.
		}
	}

	claim, stored, err := s.load(ctx, actor)
	if err != nil {
		s.Release(actor, epoch)
		return persistence.Claim{}, err
	}
	claim.Epoch = epoch

	s.mu.Lock()
	defer s.mu.Unlock()
	if o := s.owners[actor]; o != nil && o.epoch == epoch { // Otherwise a later claim knows better.
		o.agenda = stored
	}
	return claim, nil
}

func (s *Store) load(ctx context.Context, actor persistence.Address) (claim persistence.Claim, stored agenda, err error) {
	var ids []persistence.ItemID
	during := func() {
		w := s.backlog.actors[actor]
		stored.busy, ids = w.busy, slices.Clone(w.items)
	}

	err = s.read(ctx, during, func(v view) error {
		alarm, err := s.value(v, alarmKey(actor))
		if err != nil {
			return err
		}
		stored.wake = instant(alarm)

		if claim.Snapshot, err = s.value(v, snapshotKey(actor)); err != nil {
			return err
		}
		claim.Inbox, err = s.items(v, actor, ids)
		return err
	})
	return claim, stored, err
}

// fence gives an actor a new epoch. The channel, if not nil, is closed when the
// commits that were admitted under earlier ones have finished.
func (s *Store) fence(ctx context.Context, actor persistence.Address) (persistence.Epoch, <-chan struct{}, error) {
	s.mu.Lock()
	defer s.mu.Unlock()

	if err := s.refusal(ctx); err != nil {
		return 0, nil, err
	}
	o := s.owners[actor]
	if o == nil {
		o = &owner{}
		s.owners[actor] = o
	}
	s.lastEpoch++
	o.epoch = s.lastEpoch
	return o.epoch, o.last.whenFinished(), nil
}

// Release implements [persistence.Store].
func (s *Store) Release(actor persistence.Address, epoch persistence.Epoch) {
	s.mu.Lock()
	defer s.mu.Unlock()

	if o := s.owners[actor]; o != nil && o.epoch == epoch {
		o.epoch = 0
		s.forgetIfIdle(actor, o)
	}
}

func (s *Store) forgetIfIdle(actor persistence.Address, o *owner) {
	if o.epoch == 0 && o.last == nil {
		delete(s.owners, actor)
	}
}

// Inbox implements [persistence.Store].
func (s *Store) Inbox(ctx context.Context, actor persistence.Address) (items []persistence.Item, err error) {
	if err := actor.Validate(); err != nil {
		return nil, err
	}

	var ids []persistence.ItemID
	err = s.read(ctx, func() { ids = slices.Clone(s.backlog.actors[actor].items) }, func(v view) (err error) {
		items, err = s.items(v, actor, ids)
		return err
	})
	return items, err
}

func (s *Store) items(v view, actor persistence.Address, ids []persistence.ItemID) ([]persistence.Item, error) {
	var items []persistence.Item
	for _, id := range ids {
		body, err := s.value(v, queueKey(uint64(id), actor))
		if err != nil {
			return nil, err
		}
		items = append(items, persistence.Item{ID: id, Body: body})
	}
	return items, nil
}
