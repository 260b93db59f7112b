package session

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// expiringMax is how many sessions are pruned at once, so that their commits share a sync.
const expiringMax = 16

// expiry says what of a session is past its retention.
type expiry struct {
	// Created tells the session from a later one of the same name.
	Created time.Time
	Before  time.Time
	// The entries up to Through were all written before that.
	Through uint64
}

// Expire deletes a tenant's sessions that have been idle since a time, and from the others the entries
// older than that which their models no longer read. It wakes only those that have any, and counts them.
// One that fails does not keep the rest, and the first such error is returned.
func (s *Service) Expire(ctx context.Context, tenant persistence.Tenant, before time.Time) (int, error) {
	var sessions errgroup.Group
	sessions.SetLimit(expiringMax)
	var woken atomic.Int64

	r := persistence.Range{Prefix: persistence.SnapshotsKey(KindName), Limit: directoryPage}
	for {
		records, err := s.runtime.Store.Scan(ctx, tenant, r)
		if err != nil || len(records) == 0 {
			err = cmp.Or(err, sessions.Wait())
			return int(woken.Load()), err
		}
		for _, record := range records {
			var stored state
			if json.Unmarshal(record.Value, &stored) != nil || !stored.idleSince(before) && stored.unread() <= stored.Gone {
				continue // The doctor reports one that is unreadable.
			}
			sessions.Go(func() error {
				name := Name(record.Key.Last())
				due, err := s.dueOf(ctx, tenant, name, &stored, before)
				if due != nil && err == nil {
					woken.Add(1)
					err = s.order(ctx, order{Tenant: tenant, Session: name, Expiry: due})
				}
				if err != nil {
					return fmt.Errorf("session %q: %w", name, err)
				}
				return nil
			})
		}
		r.After = records[len(records)-1].Key
	}
}

// dueOf returns nil if all of a session stays.
func (s *Service) dueOf(ctx context.Context, tenant persistence.Tenant, name Name, stored *state, before time.Time) (*expiry, error) {
	due := &expiry{Created: stored.Created, Before: before}
	if stored.idleSince(before) {
		// A job's run is no child, and its approval is still decided through this session.
		if open, err := s.approvalsOf(ctx, tenant, stored); err != nil || len(open) > 0 {
			return nil, err
		}
		return due, nil
	}
	var err error
	if due.Through, err = s.lastBefore(ctx, tenant, name, stored, before); err != nil || due.Through == stored.Gone {
		return nil, err
	}
	return due, nil
}

// lastBefore returns the end of the run of old entries that the model does not read. An entry has the
// time at which its sender wrote it, so times are not in order, and the run cannot be found by halving.
func (s *Service) lastBefore(ctx context.Context, tenant persistence.Tenant, name Name, stored *state, before time.Time) (uint64, error) {
	page := Page{After: stored.Gone, Limit: 1, Bytes: PageBytes}
	for ; ; page.Limit = min(8*page.Limit, catchUpPage) {
		entries, err := s.Entries(ctx, tenant, name, page)
		if err != nil || len(entries) == 0 {
			return page.After, err
		}
		for _, entry := range entries {
			if entry.Seq > stored.unread() || !entry.Time.Before(before) {
				return page.After, nil
			}
			page.After = entry.Seq
		}
	}
}

// idleSince reports whether nothing has happened since a time, and nothing waits for a person's decision.
func (s *state) idleSince(before time.Time) bool {
	return !s.Updated.IsZero() && s.Updated.Before(before) && s.Turn == nil && s.Tombstone == nil && len(s.Children) == 0
}

// unread returns the last of the entries that no turn will read again. The newest stays while the session does.
func (s *state) unread() uint64 {
	needed := min(s.Base+1, s.Last)
	if s.Turn != nil && s.Turn.Input > 0 {
		needed = min(needed, s.Turn.Input)
	}
	if s.Unfinished != nil && s.Unfinished.Input > 0 {
		needed = min(needed, s.Unfinished.Input)
	}
	return max(needed, 1) - 1
}

// expire judges again, since the session may have gone on after its snapshot was read.
func (m *machine) expire(tx *tx, due *expiry) {
	switch through := min(due.Through, m.unread()); {
	case m.Purge != nil, !m.Created.Equal(due.Created):
	case m.idleSince(due.Before) && m.quiet(tx):
		m.erase(tx)
	case through > m.Gone:
		m.Purge = &purge{After: m.Gone, Through: through}
	}
}
