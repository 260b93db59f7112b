package session

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// subscriptionFor outlasts a few renewals, which come once in a recheckGap.
const subscriptionFor = 3 * recheckGap

// bridge extends a hub to the sessions that run on other nodes. Whatever it loses, a
// watcher finds in the store, or is a draft.
type bridge struct {
	runtime       *actors.Runtime
	hub           *hub
	subscriptions *actors.Topic[subscription]
	events        *actors.Topic[passed]

	mu     sync.Mutex
	guests map[topic][]guest
}

// guest is another node's watch on a session that runs here.
type guest struct {
	node    persistence.NodeID
	watch   uint64
	drafts  bool
	expires time.Time
}

// watchID names a watch to another node.
type watchID struct {
	Tenant  persistence.Tenant `json:"tenant"`
	Session Name               `json:"session"`
	Watch   uint64             `json:"watch"`
}

func (id watchID) topic() topic { return topic{id.Tenant, id.Session} }

// subscription begins, renews or ends a guest's stay.
type subscription struct {
	watchID
	Drafts bool `json:"drafts,omitempty"`
	// Early says that what the watch is for has not been submitted yet, so it has missed nothing.
	Early bool `json:"early,omitempty"`
	End   bool `json:"end,omitempty"`
}

// passed is an event for a guest. With neither entry nor draft, it says to look in the store.
type passed struct {
	watchID
	Entry      *agent.Entry `json:"entry,omitempty"`
	Draft      *Draft       `json:"draft,omitempty"`
	After      uint64       `json:"after,omitempty"`
	Piece      int          `json:"piece,omitempty"`
	Renumbered bool         `json:"renumbered,omitempty"`
}

func newBridge(runtime *actors.Runtime, h *hub) *bridge {
	b := &bridge{runtime: runtime, hub: h, guests: map[topic][]guest{}}
	b.subscriptions = actors.NewTopic(runtime, "session watch", b.host)
	b.events = actors.NewTopic(runtime, "session event", func(_ persistence.NodeID, p passed) {
		if p.Draft != nil {
			p.Draft.after, p.Draft.piece = p.After, p.Piece
		}
		h.bring(p.topic(), p.Watch, Event{Entry: p.Entry, Draft: p.Draft}, p.Renumbered)
	})
	return b
}

func (b *bridge) holderOf(t topic) persistence.NodeID {
	return b.runtime.Cluster.Holder(b.runtime.ShardOf(t.address()))
}

// subscribe has a node pass a watch its events, in the place of any that did before.
func (b *bridge) subscribe(w *watch, holder persistence.NodeID, early bool) {
	before := persistence.NodeID(w.holder.Swap(uint64(holder)))
	if before != holder && holder == b.runtime.Cluster.Self() {
		b.hub.bring(w.topic, w.id, Event{}, false) // The session has moved here, and may have gone on already.
	}
	b.subscriptions.Tell(holder, subscription{watchID: w.name(), Drafts: w.drafts, Early: early})
}

func (b *bridge) unsubscribe(w *watch) {
	b.subscriptions.Tell(persistence.NodeID(w.holder.Load()), subscription{watchID: w.name(), End: true})
}

func (b *bridge) host(from persistence.NodeID, s subscription) {
	b.mu.Lock()
	defer b.mu.Unlock()
	t := s.topic()
	known := b.dismiss(t, func(g guest) bool { return g.node == from && g.watch == s.Watch })
	if s.End {
		return
	}
	b.guests[t] = append(b.guests[t], guest{node: from, watch: s.Watch, drafts: s.Drafts, expires: time.Now().Add(subscriptionFor)})
	if !known && !s.Early {
		b.events.Tell(from, passed{watchID: s.watchID})
	}
}

// dismiss removes some of a session's guests, and reports whether there were any. It needs the lock.
func (b *bridge) dismiss(t topic, which func(guest) bool) bool {
	before := len(b.guests[t])
	left := slices.DeleteFunc(b.guests[t], which)
	if b.guests[t] = left; len(left) == 0 {
		delete(b.guests, t)
	}
	return len(left) < before
}

func (b *bridge) guestsOf(t topic) []guest {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.guests[t])
}

func (b *bridge) pass(t topic, p passed) {
	for _, g := range b.guestsOf(t) {
		if p.watchID = (watchID{t.tenant, t.name, g.watch}); p.Draft == nil || g.drafts {
			b.events.Tell(g.node, p)
		}
	}
}

// keep has each watch follow its session from node to node, and renews and expires subscriptions, until ctx ends.
func (b *bridge) keep(ctx context.Context) {
	renewal := time.NewTicker(recheckGap)
	defer renewal.Stop()
	for renewing := false; ; {
		changed := b.runtime.Cluster.Changed()
		for _, w := range b.hub.all() {
			if holder := b.holderOf(w.topic); renewing || uint64(holder) != w.holder.Load() {
				b.subscribe(w, holder, false)
			}
		}
		select {
		case <-changed:
			renewing = false
		case now := <-renewal.C:
			renewing = true
			b.expire(now)
		case <-ctx.Done():
			return
		}
	}
}

func (b *bridge) expire(now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for t := range b.guests {
		b.dismiss(t, func(g guest) bool { return now.After(g.expires) })
	}
}
