// Package audit is each tenant's record of who did what.
//
// A tool call or an approval is entered in the commit that decides it, so none is missing and
// none is there twice. An admin's action is entered before it begins, and again with its outcome.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// KindName is the kind of the actor that enters what no other actor does, and its name.
const KindName = "audit"

const (
	keptFor = 90 * 24 * time.Hour
	// DetailBytesMax is how much of a call's arguments an event holds.
	DetailBytesMax = 500
	// Unknown is the outcome of an action that is under way, or that a crash cut short.
	Unknown = "unknown"
)

// Kind is what sort of thing happened.
type Kind string

// The kinds of event.
const (
	Tool     Kind = "tool"
	Approval Kind = "approval"
	Admin    Kind = "admin"
)

// Event is one thing that happened.
type Event struct {
	Time    time.Time `json:"time"`
	Kind    Kind      `json:"kind" enum:"tool,approval,admin"`
	Who     string    `json:"who" doc:"The sender whose turn it was, whoever decided, or the key."`
	Action  string    `json:"action" doc:"The tool, or the API's operation."`
	Outcome string    `json:"outcome"`
	Session string    `json:"session,omitempty"`
	Detail  string    `json:"detail,omitempty" doc:"The start of a call's arguments, or the path of an action."`
}

func key(id string) persistence.Key { return persistence.NewKey("audit", id) }

// Enter adds events to the log, as part of the caller's step.
func Enter(w *actors.Writes, events ...Event) {
	if len(events) > 0 {
		entry{ID: newID(w.Now, w.Count(), w.NewID()), Events: events}.write(w)
	}
}

// newID sorts by time, and within one step by place.
func newID(now time.Time, place int, random string) string {
	return fmt.Sprintf("%016x%04x%s", now.UnixNano(), place, random[len(random)-6:])
}

// entry is one record of the log.
type entry struct {
	ID     string
	Events []Event
}

func (e entry) write(w *actors.Writes) {
	w.Put(persistence.Record{Key: key(e.ID), Value: actors.Encode(e.Events), Expires: w.RecordExpiry(keptFor)})
}

// Log is the way in to the logs from outside the actors.
type Log struct {
	runtime *actors.Runtime
	clerks  *actors.Scribes[entry]
}

// New registers the log's actor with a runtime.
func New(runtime *actors.Runtime) *Log {
	return &Log{runtime: runtime, clerks: actors.RegisterScribes(runtime, KindName, actors.Placement{Portable: true}, entry.write)}
}

// Begin returns once it is on disk that an admin's action has begun. End adds the outcome, if it can.
func (l *Log) Begin(ctx context.Context, tenant persistence.Tenant, who, action, detail string) (end func(outcome string), _ error) {
	now := l.runtime.Scheduler.Now()
	id := newID(now, 0, l.runtime.Scheduler.NewID(now))
	enter := func(ctx context.Context, outcome string) error {
		event := Event{Time: now, Kind: Admin, Who: who, Action: action, Detail: detail, Outcome: outcome}
		return l.clerks.Offer(ctx, tenant, KindName, entry{ID: id, Events: []Event{event}})
	}
	return func(outcome string) { _ = enter(context.WithoutCancel(ctx), outcome) }, enter(ctx, Unknown)
}

// Page is some of a log, newest first.
type Page struct {
	Events []Event `json:"events"`
	Next   string  `json:"next,omitempty" doc:"Pass it as after, to get the next page."`
}

// Read returns about limit events, from before a page's end. Those that were entered together stay together.
func (l *Log) Read(ctx context.Context, tenant persistence.Tenant, after string, limit int) (Page, error) {
	const recordsAtOnce = 20 // One may hold all the reads of a script.
	page := Page{Events: []Event{}, Next: after}
	for len(page.Events) < limit {
		r := persistence.Range{Prefix: persistence.NewKey("audit"), Reverse: true, Limit: min(recordsAtOnce, limit-len(page.Events))}
		if page.Next != "" {
			r.After = key(page.Next)
		}
		records, err := l.runtime.Store.Scan(ctx, tenant, r)
		entered, decodeErr := actors.DecodeAll[[]Event](records)
		if err := cmp.Or(err, decodeErr); err != nil {
			return Page{}, err
		}
		for i, events := range entered {
			slices.Reverse(events)
			page.Events, page.Next = append(page.Events, events...), records[i].Key.Last()
		}
		if len(records) < r.Limit {
			page.Next = ""
			break
		}
	}
	return page, nil
}
