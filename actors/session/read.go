package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/plainjson"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// ErrNoSession reports a session that the tenant does not have.
var ErrNoSession = errors.New("no such session")

// Activity is what a session is doing.
type Activity string

// The activities of a session.
const (
	Idle       Activity = "idle"
	Working    Activity = "working"
	Asking     Activity = "asking" // for an approval
	Tombstoned Activity = "tombstoned"
	Unreadable Activity = "unreadable"
)

// Summary describes a session as of its last commit.
type Summary struct {
	Name       Name        `json:"name"`
	Agent      string      `json:"agent"`
	Title      string      `json:"title,omitempty" doc:"The first words of its first message."`
	State      Activity    `json:"state" enum:"idle,working,asking,tombstoned,unreadable"`
	Reason     string      `json:"reason,omitempty" doc:"Why it is tombstoned or unreadable."`
	Turn       string      `json:"turn,omitempty" doc:"The turn in progress."`
	Unanswered string      `json:"unanswered,omitempty" doc:"The recovery case that /recover or /retry would take up."`
	Turns      int         `json:"turns"`
	Usage      agent.Usage `json:"usage"`
	LastSeq    uint64      `json:"last_seq" doc:"The number of the newest entry."`
	BaseSeq    uint64      `json:"base_seq" doc:"The model reads only the entries after this one."`
	Confidant  string      `json:"confidant,omitempty" doc:"The owner whose own chat it is."`
	Delegate   *Delegate   `json:"delegate,omitempty" doc:"Set for the session of a subagent or a job."`
	Created    time.Time   `json:"created,omitzero"`
	Updated    time.Time   `json:"updated,omitzero"`
}

func summarize(name Name, snapshot []byte) Summary {
	var s state
	if err := plainjson.Decode(snapshot, &s); err != nil {
		return Summary{Name: name, Agent: name.Agent(), State: Unreadable, Reason: err.Error()}
	}
	summary := Summary{
		Name: name, Agent: name.Agent(), Title: s.Title, State: Idle, Turns: s.Turns, Usage: s.Usage,
		LastSeq: s.Last, BaseSeq: s.Base, Confidant: s.Confidant, Delegate: s.Delegate, Created: s.Created, Updated: s.Updated,
	}
	if s.Unfinished != nil && s.Unfinished.Case != nil {
		summary.Unanswered = s.Unfinished.Case.ID
	}
	switch {
	case s.Tombstone != nil:
		summary.State, summary.Reason = Tombstoned, s.Tombstone.Reason
	case s.awaitsApproval():
		summary.State, summary.Turn = Asking, s.Turn.ID
	case s.Turn != nil:
		summary.State, summary.Turn = Working, s.Turn.ID
	}
	return summary
}

// Get describes one session, without waking it.
func (s *Service) Get(ctx context.Context, tenant persistence.Tenant, name Name) (Summary, error) {
	values, err := s.runtime.Store.Get(ctx, tenant, persistence.SnapshotKey(KindName, string(name)))
	if err != nil {
		return Summary{}, err
	}
	if values[0] == nil {
		return Summary{}, fmt.Errorf("%w as %q", ErrNoSession, name)
	}
	return summarize(name, values[0]), nil
}

// List describes up to limit sessions whose names come after a name, in order.
func (s *Service) List(ctx context.Context, tenant persistence.Tenant, after Name, limit int) ([]Summary, error) {
	r := persistence.Range{Prefix: persistence.SnapshotsKey(KindName), After: persistence.SnapshotKey(KindName, string(after)), Limit: limit}
	records, err := s.runtime.Store.Scan(ctx, tenant, r)
	summaries := make([]Summary, len(records))
	for i, record := range records {
		summaries[i] = summarize(Name(record.Key.Last()), record.Value)
	}
	return summaries, err
}

// Page selects the first entries after a number or, if Before is set, the last ones before that.
type Page struct {
	After, Before uint64
	Limit         int
	// Bytes, if set, ends the page with the entry that brings it to that size.
	Bytes int
}

const (
	// PageBytes is the size of a page for a reader outside the gateway.
	PageBytes = 4 << 20
	// readersMax is how many such pages are read at once.
	readersMax = 8
)

// Entries returns a page of a session's transcript, oldest first.
func (s *Service) Entries(ctx context.Context, tenant persistence.Tenant, name Name, page Page) ([]agent.Entry, error) {
	if page.Bytes > 0 {
		s.readers <- struct{}{}
		defer func() { <-s.readers }()
	}
	from, backwards := entryKey(name, cmp.Or(page.Before, page.After)), page.Before != 0
	records, err := s.runtime.Store.Scan(ctx, tenant, persistence.Range{Prefix: entriesKey(name), After: from, Reverse: backwards, Limit: page.Limit, Bytes: page.Bytes})
	if err != nil {
		return nil, err
	}
	if backwards {
		slices.Reverse(records)
	}
	return actors.DecodeAll[agent.Entry](records)
}
