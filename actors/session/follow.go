package session

import (
	"context"
	"time"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// catchUpPage is how many entries a follower reads from the store at a time.
const catchUpPage = 200

// Follow passes to each every entry of a session after a number, once and in
// order, with the drafts between them, until ctx ends or each fails. When nothing
// has happened for a few seconds it passes no events.
func (s *Service) Follow(ctx context.Context, tenant persistence.Tenant, name Name, after uint64, each func([]Event) error) error {
	w := s.hub.watch(topic{tenant, name}, true, false)
	defer s.hub.unwatch(w)
	recheck := time.NewTicker(recheckGap)
	defer recheck.Stop()

	reader := sequencer{after: after}
	for behind := true; ; {
		var events []Event
		if behind {
			if w.renumbered.Swap(false) {
				reader = sequencer{}
			}
			entries, err := s.Entries(ctx, tenant, name, Page{After: reader.after, Limit: catchUpPage, Bytes: PageBytes})
			if err != nil {
				return err
			}
			for i := range entries {
				events = append(events, reader.pass(&entries[i]))
			}
			behind = len(entries) > 0
		} else {
			select {
			case <-w.ready:
				events, behind = reader.filter(s.hub.take(w))
			case <-recheck.C:
				behind = true
				continue
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if err := each(events); err != nil {
			return err
		}
	}
}

// sequencer merges what a follower reads from the store with what it hears live.
type sequencer struct {
	after    uint64 // the last entry passed on
	closed   uint64 // the last of those that is a response
	drafting bool
}

func (q *sequencer) pass(entry *agent.Entry) Event {
	q.after = entry.Seq
	if entry.Speaker == agent.Assistant {
		q.closed = entry.Seq
	}
	return Event{Entry: entry}
}

// filter returns the live events that are news, up to any gap in the entries.
func (q *sequencer) filter(live []Event, lagged bool) (events []Event, behind bool) {
	if lagged {
		q.drafting = false
		return nil, true
	}
	for _, event := range live {
		switch {
		case event.Draft != nil:
			// A draft is stale if the store has already given the entry that it became.
			if q.drafting = (q.drafting || event.Draft.First) && event.Draft.after >= q.closed; q.drafting {
				events = append(events, event)
			}
		case event.Entry.Seq == q.after+1:
			events = append(events, q.pass(event.Entry))
		case event.Entry.Seq > q.after:
			q.drafting = false
			return events, true
		}
	}
	return events, false
}
