package memory

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Claim implements [persistence.Store].
func (s *Store) Claim(ctx context.Context, actor persistence.Address) (persistence.Claim, error) {
	s.disk.mu.Lock()
	defer s.disk.mu.Unlock()

	if err := s.refusal(ctx, actor.Validate()); err != nil {
		return persistence.Claim{}, err
	}
	s.disk.lastEpoch++
	s.claims[actor] = s.disk.lastEpoch

	return persistence.Claim{
		Epoch:    s.disk.lastEpoch,
		Snapshot: s.disk.records[actor.Tenant].get(persistence.SnapshotKey(actor.Kind, actor.Name), s.disk.now()),
		Inbox:    s.disk.inbox(actor),
	}, nil
}

// Release implements [persistence.Store].
func (s *Store) Release(actor persistence.Address, epoch persistence.Epoch) {
	s.disk.mu.Lock()
	defer s.disk.mu.Unlock()

	if s.claims[actor] == epoch {
		delete(s.claims, actor)
	}
}

// Commit implements [persistence.Store]. It calls done before it returns.
func (s *Store) Commit(c *persistence.Commit, done func(error)) {
	s.disk.mu.Lock()
	defer s.disk.mu.Unlock()

	if err := s.refusal(context.Background(), c.Validate()); err != nil {
		done(err)
		return
	}
	if epoch, claimed := s.claims[c.Actor]; !claimed || epoch != c.Epoch {
		done(fmt.Errorf("commit for %s: %w", c.Actor, persistence.ErrFenced))
		return
	}

	s.disk.applyRecords(c)
	s.disk.applyItems(c)
	s.disk.agendas[c.Actor] = c.Agenda
	done(nil)
}

func (d *disk) applyItems(c *persistence.Commit) {
	d.inboxes[c.Actor] = slices.DeleteFunc(d.inboxes[c.Actor], func(item persistence.Item) bool {
		return slices.Contains(c.Consume, item.ID)
	})

	for i, envelope := range c.Send {
		d.lastItem++
		c.Send[i].ID = d.lastItem
		receiver := c.Receiver(envelope)
		d.inboxes[receiver] = append(d.inboxes[receiver], persistence.Item{ID: d.lastItem, Body: bytes.Clone(envelope.Body)})
	}
}

// Inbox implements [persistence.Store].
func (s *Store) Inbox(ctx context.Context, actor persistence.Address) ([]persistence.Item, error) {
	s.disk.mu.Lock()
	defer s.disk.mu.Unlock()

	if err := s.refusal(ctx, actor.Validate()); err != nil {
		return nil, err
	}
	return s.disk.inbox(actor), nil
}

func (d *disk) inbox(actor persistence.Address) []persistence.Item {
	var items []persistence.Item
	for _, item := range d.inboxes[actor] {
		items = append(items, persistence.Item{ID: item.ID, Body: append([]byte(nil), item.Body...)})
	}
	return items
}

// Unfinished implements [persistence.Store]. The addresses are sorted.
func (s *Store) Unfinished(ctx context.Context, due time.Time) ([]persistence.Address, error) {
	s.disk.mu.Lock()
	defer s.disk.mu.Unlock()

	if err := s.refusal(ctx, nil); err != nil {
		return nil, err
	}

	found := map[persistence.Address]bool{}
	for actor, agenda := range s.disk.agendas {
		if agenda.Busy || !agenda.Wake.IsZero() && !agenda.Wake.After(due) {
			found[actor] = true
		}
	}
	for actor, items := range s.disk.inboxes {
		if len(items) > 0 {
			found[actor] = true
		}
	}

	return slices.SortedFunc(maps.Keys(found), func(a, b persistence.Address) int {
		return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	}), nil
}
