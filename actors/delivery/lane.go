package delivery

import (
	"cmp"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/guardian"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// drainPatience is how long a drain waits for a lane whose account is not ready.
const drainPatience = 2 * time.Second

type tx = actors.Tx[message, effect, fact]

// lane sends the pieces for one chat, one at a time. With nothing left to do it
// encodes as {}, and leaves the store.
type lane struct {
	// Front is the pieces that go before those in the inbox. The first is in hand.
	Front []piece `json:"front,omitempty"`
	// Sending says that the piece in hand may have reached the platform.
	Sending bool `json:"sending,omitempty"`
	// Tries counts the requests made for the piece in hand.
	Tries int `json:"tries,omitempty"`
	// Settles counts the times that it was asked what became of it.
	Settles int `json:"settles,omitempty"`
	// Boot is the one that Tries and Settles were counted in, once the piece has been sent.
	Boot int `json:"boot,omitempty"`
	// Deaths counts the boots that ended while it was being sent.
	Deaths int `json:"deaths,omitempty"`
	// Ahead is the rest of a reply that was split after hooks saw it. Its pieces are
	// at the back of the inbox, and go before the others there.
	Ahead ahead `json:"ahead,omitzero"`
	// NotBefore holds back all traffic to the chat, gestures too.
	NotBefore time.Time `json:"not_before,omitzero"`
	// MovedTo is the chat's id since the platform changed it.
	MovedTo string `json:"moved_to,omitempty"`

	Failed  string   `json:"failed,omitempty"` // a delivery whose other pieces are to be held
	Resends []resend `json:"resends,omitempty"`

	boot    int
	running bool      // the one effect is in flight
	cleared bool      // the account is ready for one send
	giveUp  time.Time // when to stop waiting for clearance
	parked  bool      // the rest waits for the next boot
	file    *fileRead // that of the piece in hand, from its reading to its send

	// A gesture goes before any piece, if it can start by gestureBy.
	gesture   gesture
	gestureBy time.Time
	// quietUntil spaces previews and typing, which platforms count together.
	quietUntil time.Time
}

type ahead struct {
	Delivery string `json:"delivery"`
	Left     int    `json:"left"`
}

// Start files a send that was interrupted. Advance has it settled.
//
// The counts bound what a platform refuses and what makes an adapter panic. The death
// of the process is neither, so they start afresh, or kills alone would use them up. That
// stops at deathsMax, in case the send itself brings the process down.
func (l *lane) Start(tx *tx) {
	if !l.Sending {
		return
	}
	p := &l.Front[0]
	if l.Boot != l.boot && l.Deaths < deathsMax {
		l.Boot, l.Tries, l.Settles, l.Deaths = l.boot, 0, 0, l.Deaths+1
	}
	if p.Class != warning {
		guardian.File(&tx.Writes, &guardian.Case{Boot: l.boot, ID: p.Delivery, Session: p.From.Name, Found: tx.Now, During: "send", Delivery: p.Delivery})
	}
}

func (l *lane) Receive(tx *tx, m message) error {
	switch {
	case m.Piece != nil:
		tx.Postpone()
	case m.Resend != nil:
		l.Resends = append(l.Resends, *m.Resend)
	case m.gesture != nil && m.gesture.text != "":
		l.gesture, l.gestureBy = m.gesture, tx.Now.Add(gestureTime)
	case m.gesture != nil && l.idle(tx):
		l.gesture, l.gestureBy = m.gesture, tx.Now
	case m.preview != nil && l.idle(tx):
		l.gesture, l.gestureBy = showPreview{preview: m.preview}, tx.Now
	}
	return nil
}

// idle reports whether there is room for something that is only for show.
func (l *lane) idle(tx *tx) bool {
	return !l.running && l.gesture == nil && !tx.Now.Before(l.quietUntil) && l.head(tx) == nil
}

func (l *lane) Return(tx *tx, r result) {
	l.running, l.giveUp = false, time.Time{}
	r.apply(l, tx)
}

func (l *lane) Advance(tx *tx) {
	l.reconsiderWait(tx)
	if tx.Now.After(l.gestureBy) || tx.Now.Before(l.NotBefore) {
		l.gesture = nil
	}
	if tx.Now.Before(l.NotBefore) {
		return
	}
	l.NotBefore = time.Time{} // Even if nothing may start: a wake time in the past would fire without end.
	if l.running || l.parked || tx.Phase == actors.Aborting {
		return
	}

	if g := l.gesture; g != nil {
		l.gesture = nil
		l.start(tx, g.to(l))
		return
	}
	l.doubtRestored(tx) // Before a settling too, which may send again under a key that is long forgotten.
	if l.Sending && l.Settles < cutShortMax {
		l.Settles++
		l.start(tx, settleSend{l.outbound()})
		return
	}
	if l.Sending {
		l.doubt(tx)
		l.Advance(tx)
		return
	}
	l.discard(tx)
	next := l.head(tx)
	switch {
	case tx.Full():
	case len(l.Resends) > 0:
		l.start(tx, loadHeld{l.Resends[0]})
	case next == nil && l.Ahead.Left > 0:
	case next == nil:
		l.Failed, l.cleared = "", false
	case next.Whole:
		l.review(tx)
	case !l.cleared:
		// "Sending" is committed only when the request can follow at once, so that
		// a crash during a wait costs no try and leaves no doubt.
		l.giveUp = next.expires()
		l.start(tx, awaitClearance{l.address(next.Route)})
		l.reconsiderWait(tx)
	case next.Part.File != nil && l.file == nil:
		// Before "sending" too, so that a failed read leaves no doubt.
		l.pull(tx)
		l.start(tx, readFile{l.Front[0].Part.File.Blob})
	default:
		l.send(tx)
	}
}

func (l *lane) send(tx *tx) {
	l.pull(tx)
	out := l.outbound()
	if l.file != nil {
		out.Data, l.file = l.file.data, nil
	}
	l.cleared, l.Sending, l.Settles, l.Boot = false, true, 0, l.boot
	l.Tries++
	l.start(tx, send{out})
}

// review has the hooks see the next reply. The try is committed first, so a hook
// that brings the lane or the process down does so only a few times.
func (l *lane) review(tx *tx) {
	l.pull(tx)
	if l.Tries >= cutShortMax {
		l.fail(tx, "a reply_payload_sending hook was cut short every time")
		l.Advance(tx)
		return
	}
	l.Tries++
	l.start(tx, review{l.Front[0]})
}

// reconsiderWait ends a wait for clearance that has outlasted its piece, or that
// holds up a drain.
func (l *lane) reconsiderWait(tx *tx) {
	if l.giveUp.IsZero() {
		return
	}
	if soon := tx.Now.Add(drainPatience); tx.Phase >= actors.Draining && soon.Before(l.giveUp) {
		l.giveUp = soon
	}
	if !tx.Now.Before(l.giveUp) {
		tx.Cancel()
		l.running, l.giveUp, l.parked = false, time.Time{}, tx.Phase >= actors.Draining
	}
}

func (l *lane) Agenda() actors.Agenda {
	return actors.Agenda{
		Stored: persistence.Agenda{
			Busy: l.NotBefore.IsZero() && (len(l.Front) > 0 || len(l.Resends) > 0),
			Wake: l.NotBefore,
		},
		Timer:   l.giveUp,
		Working: l.running,
	}
}

func (l *lane) start(tx *tx, e effect) {
	l.running = true
	tx.Start(e)
}

// head returns the next piece to send, or nil if there is none or it is on its way.
func (l *lane) head(tx *tx) *piece {
	if len(l.Front) == 0 && l.Ahead.Left > 0 {
		next, arrived := tx.Remove(func(m message) bool { return m.Piece.Delivery == l.Ahead.Delivery })
		if !arrived {
			return nil
		}
		l.Front = []piece{*next.Piece}
		if l.Ahead.Left--; l.Ahead.Left == 0 {
			l.Ahead = ahead{}
		}
	}
	switch {
	case len(l.Front) > 0:
		return &l.Front[0]
	case tx.Waiting() > 0:
		return tx.Peek().Piece
	}
	return nil
}

// pull takes the next piece in hand.
func (l *lane) pull(tx *tx) {
	if len(l.Front) == 0 {
		l.Front = []piece{*tx.Next().Piece}
	}
}

// pop lets go of the piece in hand.
func (l *lane) pop() piece {
	done := l.Front[0]
	l.Front, l.Sending, l.file = l.Front[1:], false, nil
	l.Tries, l.Settles, l.Boot, l.Deaths = 0, 0, 0, 0
	return done
}

func (l *lane) address(route Route) Route {
	if route.Origin == "" { // One that has an origin was made after a move, and knows better.
		route.Chat = cmp.Or(l.MovedTo, route.Chat)
	}
	return route
}

func (l *lane) outbound() Outbound {
	p := &l.Front[0]
	return Outbound{Route: l.address(p.Route), Part: p.Part, Key: p.key(), Queued: p.Queued}
}
