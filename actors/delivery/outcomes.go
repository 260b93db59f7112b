package delivery

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	triesMax    = 5
	reshapesMax = 8
	// waitLeast keeps a platform that asks for no pause from being called in a loop.
	waitLeast = time.Second
)

// backoff returns the pause after a number of failed tries: 1 s, 5 s, 25 s, about 2 min.
func backoff(tries int) time.Duration {
	pause := time.Second
	for range tries - 1 {
		pause *= 5
	}
	return pause
}

// result is what an effect brings back.
type result interface{ apply(*lane, *tx) }

type (
	cleared   struct{ ok bool }
	sent      struct{ Outcome }
	settled   struct{ Outcome }
	gestured  struct{ Outcome }
	heldFound struct {
		batch []held // in order
		older bool   // more is held, from before
		err   error
	}
)

func (r cleared) apply(l *lane, _ *tx) { l.cleared = r.ok }

func (r gestured) apply(l *lane, tx *tx) {
	if r.Status == Wait {
		l.pause(tx, r.After)
	}
}

func (r sent) apply(l *lane, tx *tx) {
	if r.Status == Unknown {
		return // Sending stands, as it would after a crash, and Advance has it settled.
	}
	if r.Status == Wait {
		l.Tries--
	}
	l.conclude(tx, r.Outcome)
}

func (r settled) apply(l *lane, tx *tx) {
	switch r.Status {
	case Wait:
		l.pause(tx, r.After)
	case Unknown:
		l.doubt(tx)
	default:
		l.conclude(tx, r.Outcome)
	}
}

// conclude acts on a send whose outcome is known.
func (l *lane) conclude(tx *tx, outcome Outcome) {
	l.Sending = false
	inHand := &l.Front[0]

	switch {
	case outcome.Status == Sent:
		l.close(tx, l.pop(), ResultSent, outcome)
	case outcome.Status == Wait:
		l.pause(tx, outcome.After)
	case outcome.Status == Transient && l.Tries < triesMax:
		l.pause(tx, max(outcome.After, backoff(l.Tries)))
	case outcome.Status == Moved && l.Tries < triesMax:
		l.MovedTo, inHand.Route.Chat, inHand.Route.Origin = outcome.MovedTo, outcome.MovedTo, inHand.Route.StableChat()
	case outcome.Status == Reshaped && len(outcome.Instead) > 0 && strings.Count(inHand.Number, ".") < reshapesMax:
		l.reshape(outcome.Instead)
	default:
		l.fail(tx, outcome)
	}
}

func (l *lane) pause(tx *tx, d time.Duration) {
	l.NotBefore, l.cleared = tx.Now.Add(max(d, waitLeast)), false
}

func (l *lane) reshape(parts []Part) {
	old := l.pop()
	pieces := make([]piece, len(parts))
	for i, part := range parts {
		pieces[i] = old
		pieces[i].Number, pieces[i].Part = fmt.Sprintf("%s.%02d", old.Number, i+1), part
	}
	l.Front = slices.Concat(pieces, l.Front)
}
