package session

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// backlogMax is how many events may wait for one watcher. Past it the watcher
// misses drafts, and reads the entries from the store.
const backlogMax = 4096

// Event is a committed entry, or a piece of an answer that is being written.
type Event struct {
	Entry *agent.Entry
	Draft *Draft
}

// Draft is text that a model is streaming. It is not stored, and may come to
// nothing: only the entry that follows counts. A watcher gets a response's pieces
// from the first on, or none of them.
type Draft struct {
	Turn string `json:"turn"`
	Text string `json:"text"`
	// First marks the start of a response. Any earlier one that no entry followed is void.
	First bool `json:"first,omitempty"`

	after uint64 // the last entry that the model read
	piece int    // its place in the response, from 0
}

type topic struct {
	tenant persistence.Tenant
	name   Name
}

func (t topic) address() persistence.Address {
	return persistence.Address{Tenant: t.tenant, Kind: KindName, Name: string(t.name)}
}

// hub passes events from sessions to whoever watches them, and never blocks.
type hub struct {
	bridge *bridge // nil outside a cluster

	mu      sync.Mutex
	watches map[topic][]*watch
	lastID  uint64
}

type watch struct {
	id     uint64
	topic  topic
	drafts bool
	ready  chan struct{}
	holder atomic.Uint64 // the node that it is subscribed at

	// Guarded by the hub's lock.
	events   []Event
	drafting bool // it has had every piece of the current response
	piece    int  // the last of those
	lagged   bool

	// renumbered says that the session was deleted, so its entries begin at 1 again.
	renumbered atomic.Bool
}

func (w *watch) name() watchID { return watchID{w.topic.tenant, w.topic.name, w.id} }

// watch begins one. In a cluster an early one is subscribed by whoever submits what it is for.
func (h *hub) watch(t topic, drafts, early bool) *watch {
	w := &watch{topic: t, drafts: drafts, ready: make(chan struct{}, 1)}
	if h.bridge != nil {
		w.holder.Store(uint64(h.bridge.holderOf(t)))
	}
	h.mu.Lock()
	h.lastID++
	w.id, h.watches[t] = h.lastID, append(h.watches[t], w)
	h.mu.Unlock()

	if h.bridge != nil && !early {
		h.bridge.subscribe(w, h.bridge.holderOf(t), false)
	}
	return w
}

func (h *hub) unwatch(w *watch) {
	h.mu.Lock()
	h.watches[w.topic] = slices.DeleteFunc(h.watches[w.topic], func(other *watch) bool { return other == w })
	if len(h.watches[w.topic]) == 0 {
		delete(h.watches, w.topic)
	}
	h.mu.Unlock()

	if h.bridge != nil {
		h.bridge.unsubscribe(w)
	}
}

func (h *hub) all() []*watch {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Concat(slices.Collect(maps.Values(h.watches))...)
}

func (h *hub) watched(t topic) bool {
	if len(h.bridge.guestsOf(t)) > 0 {
		return true
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.watches[t]) > 0
}

// take returns the events that wait, and whether any entry was dropped.
func (h *hub) take(w *watch) (events []Event, lagged bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	events, lagged = w.events, w.lagged
	w.events, w.lagged = nil, false
	return events, lagged
}

func (h *hub) publish(t topic, event Event) {
	if h.bridge != nil {
		p := passed{Entry: event.Entry, Draft: event.Draft}
		if p.Draft != nil {
			p.After, p.Piece = p.Draft.after, p.Draft.piece
		}
		h.bridge.pass(t, p)
	}
	h.bring(t, 0, event, false)
}

// renumber has a deleted session's watchers read it from the store again.
func (h *hub) renumber(t topic) {
	if h.bridge != nil {
		h.bridge.pass(t, passed{Renumbered: true})
	}
	h.bring(t, 0, Event{}, true)
}

// bring gives an event to the watch with an id, or with zero to all. An empty one sends them to the store.
func (h *hub) bring(t topic, id uint64, event Event, renumbered bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, w := range h.watches[t] {
		if id != 0 && id != w.id || event.Draft != nil && !w.follows(event.Draft) {
			continue
		}
		if renumbered {
			w.renumbered.Store(true)
		}
		if len(w.events) == backlogMax || event == (Event{}) {
			w.events, w.drafting, w.lagged = nil, false, true
		} else {
			w.events = append(w.events, event)
		}
		select {
		case w.ready <- struct{}{}:
		default:
		}
	}
}

// follows reports whether the watch wants a piece, and has had all before it. It needs the hub's lock.
func (w *watch) follows(draft *Draft) bool {
	w.drafting, w.piece = w.drafts && (draft.First || w.drafting && draft.piece == w.piece+1), draft.piece
	return w.drafting
}

// draft returns the function that streams one response, until ctx ends.
func (h *hub) draft(ctx context.Context, t topic, turn string, after uint64) func(text string) {
	piece := 0
	return func(text string) {
		if ctx.Err() == nil && text != "" {
			h.publish(t, Event{Draft: &Draft{Turn: turn, Text: text, First: piece == 0, after: after, piece: piece}})
			piece++
		}
	}
}
