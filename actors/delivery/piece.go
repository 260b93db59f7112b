package delivery

import (
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// KindName is the kind of a lane's address.
const KindName = "delivery"

// Class is what a delivery is, which decides how hard it is tried.
type Class string

// The classes of delivery.
const (
	// Reply is work that must not be lost. If it cannot be sent it is held for /resend.
	Reply Class = "reply"
	// Remark matters only for the moment, like the answer to /status. If it cannot
	// be sent it leaves a receipt and nothing else.
	Remark Class = "remark"
	// warning tells the chat that something is held. It is the one thing that is
	// sent again after an unknown outcome.
	warning Class = "warning"
)

// How long things are tried, and kept.
const (
	replyLife  = 12 * time.Hour
	remarkLife = time.Hour
	heldFor    = 7 * 24 * time.Hour
	receiptFor = 30 * 24 * time.Hour
)

// piece is one part of a delivery, with all that is needed to send it.
type piece struct {
	Delivery string    `json:"delivery"`
	Number   string    `json:"number"` // its place in the delivery; sorts as text
	Class    Class     `json:"class"`
	Route    Route     `json:"route"`
	From     Origin    `json:"from,omitzero"`
	Queued   time.Time `json:"queued"`
	Part     Part      `json:"part"`
	// Whole marks a reply that hooks are to see first. Its text is all of the Markdown.
	Whole bool `json:"whole,omitempty"`
	// Files go after the text of a whole reply, if the hooks let it pass.
	Files []File `json:"files,omitempty"`
}

// Origin is the actor that queued a delivery. If that is a [Reply] and fails,
// the actor is sent a [Report].
type Origin struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Report is embedded in the message type of every kind that queues replies.
type Report struct {
	Undelivered *Undelivered `json:"undelivered,omitempty"`
}

// Undelivered says that a reply failed, and is held.
type Undelivered struct {
	Delivery string `json:"delivery"`
	Route    Route  `json:"route"`
	Reason   string `json:"reason"`
}

func (p *piece) key() string { return p.Delivery + "-" + p.Number }

func (p *piece) expires() time.Time {
	switch p.Class {
	case Remark:
		return p.Queued.Add(remarkLife)
	case warning:
		return p.Queued.Add(heldFor)
	}
	return p.Queued.Add(replyLife)
}

// message is what a lane receives: one of its fields.
type message struct {
	Piece  *piece  `json:"piece,omitempty"`
	Resend *resend `json:"resend,omitempty"`

	// These are never stored.
	gesture *showGesture
	preview *Preview
}

// resend asks for something that is held to be sent again.
type resend struct {
	Route Route `json:"route"`
	// Batch is what is asked for. Without one it is the newest. Delivery narrows it for
	// the operator, who needs no answer in the chat.
	Batch    string `json:"batch,omitempty"`
	Delivery string `json:"delivery,omitempty"`

	Asked time.Time `json:"asked,omitzero"`
}

func laneName(route Route) string { return route.Channel + ":" + route.StableChat() }

func post(w *actors.Writes, route Route, m message) {
	w.Send(KindName, laneName(route), actors.Encode(m))
}

// enqueue sends a piece to its lane.
func enqueue(w *actors.Writes, p *piece) {
	post(w, p.Route, message{Piece: p})
	putReceipt(w, p, Receipt{Result: ResultQueued})
}

// heldPrefix gathers what is held for one thread. Under it come the batch, which
// is what one /resend sends, and then the piece.
func heldPrefix(route Route) persistence.Key {
	return persistence.NewKey("held", laneName(route), route.Thread)
}

func (r resend) prefix() persistence.Key {
	switch {
	case r.Batch == "":
		return heldPrefix(r.Route)
	case r.Delivery == "":
		return heldPrefix(r.Route) + persistence.NewKey(r.Batch)
	}
	return heldPrefix(r.Route) + persistence.NewKey(r.Batch, r.Delivery)
}

func heldKey(p *piece, batch string) persistence.Key {
	return heldPrefix(p.Route) + persistence.NewKey(batch, p.Delivery, p.Number)
}

// held is a piece that is kept for /resend.
type held struct {
	Batch string `json:"batch"`
	Piece piece  `json:"piece"`
}
