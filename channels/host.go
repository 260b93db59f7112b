package channels

import (
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// KindName is the kind of a channel host's address.
const KindName = "channel"

// seenFor is how long a message's id is remembered: well past any platform's redelivery.
const seenFor = 7 * 24 * time.Hour

type tx = actors.Tx[request, listen, fact]

// request is what a host is offered: one of its fields. None is ever postponed,
// so none is stored.
type request struct {
	batch    *Batch // less the messages that were seen before
	decision *decision
	switchOn *bool
}

// listen runs the adapter from a cursor.
type listen struct {
	*link
	cursor string
}

// stopped is the end of a listen.
type stopped struct{ err error }

// hostState is a channel's snapshot.
type hostState struct {
	Cursor string `json:"cursor,omitempty"`
	// Stopped says that the operator has stopped it.
	Stopped bool `json:"stopped,omitempty"`
	// Origins maps the new id of a chat that has moved to the one that it had first.
	Origins map[string]string `json:"origins,omitempty"`
	// Albums are those that were let in, and may have more parts to come.
	Albums []album `json:"albums,omitempty"`

	Requests []PairingRequest `json:"requests,omitempty"`
	Paired   []Paired         `json:"paired,omitempty"`
	// EverPaired keeps ownership from passing to the next stranger when a pairing is revoked.
	EverPaired bool `json:"ever_paired,omitempty"`
}

// host is the rules of one channel.
type host struct {
	hostState

	hosts    *Hosts
	*account `json:"-"`
	settings config.Channel // as of this step

	listening *link // nil if it is not
	since     time.Time
	resting   Health // why not, if that is on purpose
	failures  int
	retry     time.Time
	idleBy    time.Time // when to look again whether it can reconnect

	// strays are parts of albums that have not called on the bot so far. Like all
	// talk that is not for the bot, they stay off the disk.
	strays []Inbound
	gatekeeper
}

func (h *host) Start(tx *tx) { tx.Announce(pairingsChanged(slices.Clone(h.Paired))) }

func (h *host) Receive(tx *tx, r request) error {
	wired := h.wiring.Load()
	if wired == nil {
		return ErrNoChannel
	}
	h.settings = wired.settings

	switch {
	case r.switchOn != nil:
		h.Stopped = !*r.switchOn
	case r.decision != nil:
		defer func() { tx.Announce(pairingsChanged(slices.Clone(h.Paired))) }()
		return h.decide(tx, r.decision)
	case r.batch != nil:
		h.accept(tx, r.batch)
	}
	return nil
}

func (h *host) accept(tx *tx, batch *Batch) {
	// The cursor, the dedupe keys and the inbox items are one commit.
	h.Cursor = batch.Cursor
	defer h.endBatch()
	for _, move := range batch.Moves {
		h.move(move)
	}
	for i, message := range batch.Messages {
		switch {
		case message.Album == "":
			if h.admit(tx, message) {
				h.see(tx, message)
			}
		case !slices.ContainsFunc(batch.Messages[:i], message.sameAlbum):
			h.admitAlbum(tx, message, batch.Messages[i:])
		}
	}
	if len(batch.Messages) > 0 {
		h.forgetAlbums(batch.Messages[len(batch.Messages)-1].Time)
	}
}

// see has a message dropped if it is offered again.
func (h *host) see(tx *tx, message Inbound) {
	tx.Put(persistence.Record{Key: seenKey(h.id, message.ID), Value: []byte{1}, Expires: tx.Now.Add(seenFor)})
}

func seenKey(channel, id string) persistence.Key { return persistence.NewKey("seen", channel, id) }

func (h *host) move(move Move) {
	if h.Origins == nil {
		h.Origins = map[string]string{}
	}
	h.Origins[move.To] = h.route(move.From, "").StableChat()
}

func (h *host) route(chat, thread string) delivery.Route {
	return delivery.Route{Channel: h.id, Chat: chat, Thread: thread, Origin: h.Origins[chat]}
}

func (h *host) Return(tx *tx, r stopped) {
	if tx.Now.Sub(h.since) > time.Minute {
		h.failures = 0
	}
	h.failures++
	h.listening, h.retry = nil, tx.Now.Add(actors.Backoff(h.failures))
	tx.Announce(r)
}

// Advance listens through a drain too: messages are still stored, to run after the restart.
func (h *host) Advance(tx *tx) {
	h.dropIfStale(tx)
	wanted, resting := h.wanted()
	if h.listening != nil && h.listening != wanted {
		tx.Cancel()
		h.listening = nil
	}
	if resting != h.resting && resting.State != "" {
		tx.Announce(resting)
	}
	h.resting = resting

	switch {
	case wanted == nil:
		h.retry = time.Time{}
	case h.listening == nil && !tx.Now.Before(h.retry):
		if h.retry.IsZero() {
			tx.Announce(Health{State: Connecting})
		}
		h.listening, h.since, h.retry = wanted, tx.Now, time.Time{}
		tx.Start(listen{link: wanted, cursor: h.Cursor})
	}
}

// wanted returns the adapter that should be listening, or else any reason why none should.
func (h *host) wanted() (*link, Health) {
	wired, cure := h.wiring.Load(), "`holdfast channels start "+h.id+"` starts it"
	switch state := gate(h.hosts.gate.Load()); {
	case wired == nil:
		return nil, Health{State: Stopped, Detail: "it is no longer in the config"}
	case state == gateClosed:
		return nil, Health{}
	case h.Stopped:
		return nil, Health{State: Stopped, Detail: "the operator stopped it; " + cure}
	case state == gateHeld && !h.forced.Load():
		return nil, Health{State: Held, Detail: "the crash-loop breaker holds it back; " + cure}
	}
	return wired.link, Health{}
}

func (h *host) Agenda() actors.Agenda {
	return actors.Agenda{Timer: actors.Earliest(h.retry, h.idleBy)}
}
