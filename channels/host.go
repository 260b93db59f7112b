package channels

import (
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
}

// listen runs the adapter from a cursor.
type listen struct{ cursor string }

// stopped is the end of a listen.
type stopped struct{ err error }

// hostState is a channel's snapshot.
type hostState struct {
	Cursor string `json:"cursor,omitempty"`
	// Origins maps the new id of a chat that has moved to the one that it had first.
	Origins map[string]string `json:"origins,omitempty"`

	Requests []PairingRequest `json:"requests,omitempty"`
	Paired   []Paired         `json:"paired,omitempty"`
	// EverPaired keeps ownership from passing to the next stranger when a pairing is revoked.
	EverPaired bool `json:"ever_paired,omitempty"`
}

// host is the rules of one channel.
type host struct {
	hostState

	id         string
	settings   config.Channel
	deliveries *delivery.Service

	listening time.Time // since when; zero if not
	failures  int
	retry     time.Time
}

func (*host) Start(*tx) {}

func (h *host) Receive(tx *tx, r request) error {
	if r.decision != nil {
		return h.decide(tx, r.decision)
	}
	if r.batch == nil {
		return nil
	}

	// The cursor, the dedupe keys and the inbox items are one commit.
	h.Cursor = r.batch.Cursor
	for _, move := range r.batch.Moves {
		h.move(move)
	}
	for _, message := range r.batch.Messages {
		if h.admit(tx, message) {
			tx.Put(persistence.Record{Key: seenKey(h.id, message.ID), Value: []byte{1}, Expires: tx.Now.Add(seenFor)})
		}
	}
	return nil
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
	if tx.Now.Sub(h.listening) > time.Minute {
		h.failures = 0
	}
	h.failures++
	h.listening, h.retry = time.Time{}, tx.Now.Add(actors.Backoff(h.failures))
	tx.Announce(r)
}

// Advance listens through a drain too: messages are still stored, to run after the restart.
func (h *host) Advance(tx *tx) {
	if h.listening.IsZero() && !tx.Now.Before(h.retry) {
		h.listening, h.retry = tx.Now, time.Time{}
		tx.Start(listen{cursor: h.Cursor})
	}
}

func (h *host) Agenda() actors.Agenda { return actors.Agenda{Timer: h.retry} }
