package session

import (
	"context"
	"errors"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// ErrBusy refuses to delete a session that has work.
var ErrBusy = errors.New("this session has work going or waiting; send it /stop first")

// purge is the entries that are to go, and are still stored.
type purge struct {
	After   uint64 `json:"after,omitempty"`
	Through uint64 `json:"through"`
}

// Delete returns once it is on disk that a session's transcript and state are to go.
func (s *Service) Delete(ctx context.Context, tenant persistence.Tenant, name Name) error {
	if _, err := s.Get(ctx, tenant, name); err != nil {
		return err
	}
	return s.order(ctx, order{Tenant: tenant, Session: name})
}

func (m *machine) quiet(tx *tx) bool {
	return m.Turn == nil && tx.Waiting() == 0 && len(m.Children)+len(m.Scripts) == 0
}

func (m *machine) delete(tx *tx) error {
	if !m.quiet(tx) {
		return ErrBusy
	}
	if !m.Created.IsZero() { // Or another deletion came first.
		m.erase(tx)
	}
	return nil
}

// erase forgets all at once. A message that comes before the last entry has gone begins a new conversation.
func (m *machine) erase(tx *tx) {
	m.dropSaved(tx)
	m.state = state{Created: m.Created, Resets: m.Resets + 1, Base: m.Last, Last: m.Last, Purge: &purge{After: m.Gone, Through: m.Last}}
}

func (m *machine) purge(tx *tx) {
	p := m.Purge
	if p == nil {
		return
	}
	for ; p.After < p.Through && !tx.Full(); p.After++ {
		tx.Delete(entryKey(m.name, p.After+1))
	}
	if p.After < p.Through {
		return
	}
	if m.Purge, m.Gone = nil, p.Through; m.Last == p.Through && m.quiet(tx) {
		m.state = state{}
		tx.Announce(deleted{})
	}
}

// deleted says that the session's entries are numbered from 1 again.
type deleted struct{}

func (deleted) observe(w *worker) {
	w.cache.Store(&historyCache{})
	w.touch(w.tenant, w.name)
	w.hub.renumber(topic{w.tenant, w.name})
	if !w.name.transient() {
		w.Quotas.Of(w.tenant).DropSession()
	}
}
