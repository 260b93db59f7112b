package delivery

import (
	"fmt"
	"slices"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// What a lane itself says in a chat.
const (
	doubtText   = "My last message may not have reached you. If it is missing, send /resend."
	expiredText = "%d earlier replies could not be delivered in time. Send /resend to get them."
	noneText    = "There is nothing to resend here."
	olderText   = "Something older is also held for this chat. Send /resend again to get it."
)

// close writes a piece's receipt.
func (l *lane) close(tx *tx, p piece, result Result, outcome Outcome) {
	receipt := Receipt{
		Delivery: p.Delivery, Number: p.Number, Class: p.Class, Route: p.Route, From: p.From,
		Result: result, Reason: outcome.Reason, MessageID: outcome.MessageID, Time: tx.Now,
	}
	keep := receiptFor
	if result == ResultSent {
		keep = heldFor
	}
	tx.Put(persistence.Record{Key: receiptKey(&p), Value: actors.Encode(receipt), Expires: tx.Now.Add(keep)})
	tx.Announce(receipt)
}

// hold keeps a piece for /resend.
func hold(tx *tx, p piece, batch string) {
	tx.Put(persistence.Record{Key: heldKey(&p, batch), Value: actors.Encode(held{Batch: batch, Piece: p}), Expires: tx.Now.Add(heldFor)})
}

// own returns a message from the lane itself.
func own(tx *tx, route Route, class Class, text string) piece {
	return piece{Delivery: tx.NewID(), Number: number(0), Class: class, Route: route, Queued: tx.Now, Part: Part{Text: text}}
}

func number(i int) string { return fmt.Sprintf("%05d", i+1) }

// doubt acts on a send that may or may not be in the chat, with no way to find out.
func (l *lane) doubt(tx *tx) {
	if l.Front[0].Class == warning {
		l.Sending = false
		if l.Tries >= triesMax {
			l.fail(tx, Outcome{Reason: "its outcome was unknown every time"})
		} else if l.Tries > 1 {
			l.pause(tx, backoff(l.Tries-1))
		}
		return
	}

	p := l.pop()
	l.close(tx, p, ResultUnknown, Outcome{Reason: "the connection or the gateway was lost during the send"})
	hold(tx, p, p.Delivery)
	if l.Warned != p.Delivery {
		l.Warned = p.Delivery
		l.Front = slices.Insert(l.Front, 0, own(tx, p.Route, warning, doubtText))
	}
}

// fail ends the piece in hand, and with it the rest of its delivery.
func (l *lane) fail(tx *tx, outcome Outcome) {
	p := l.pop()
	l.Failed = p.Delivery
	l.close(tx, p, ResultFailed, outcome)
	if p.Class != Reply {
		return
	}
	hold(tx, p, p.Delivery)
	tx.Send(p.From.Kind, p.From.Name, actors.Encode(Report{&Undelivered{Delivery: p.Delivery, Reason: outcome.Reason}}))
}

// overdue is the replies for one thread that have expired together.
type overdue struct {
	route       Route
	batch, last string
	count       int
}

// discard ends the pieces at the head of the lane that are not to be sent: the
// rest of a failed delivery, and those that are too old. The chat hears of the
// old ones in one message for each thread.
func (l *lane) discard(tx *tx) {
	var late []overdue
	for next := l.head(tx); next != nil && !tx.Full(); next = l.head(tx) {
		failed := next.Delivery == l.Failed
		if !failed && tx.Now.Before(next.expires()) {
			break
		}
		l.pull(tx)
		p := l.pop()

		batch := p.Delivery
		if failed {
			l.close(tx, p, ResultFailed, Outcome{Reason: "an earlier part failed"})
		} else {
			l.close(tx, p, ResultExpired, Outcome{Reason: "it could not be sent in time"})
		}
		if p.Class != Reply {
			continue
		}
		if !failed {
			late, batch = countOverdue(late, &p)
		}
		hold(tx, p, batch)
	}

	for _, thread := range late {
		l.Front = append(l.Front, own(tx, thread.route, warning, fmt.Sprintf(expiredText, thread.count)))
	}
}

func countOverdue(late []overdue, p *piece) (_ []overdue, batch string) {
	i := slices.IndexFunc(late, func(o overdue) bool { return o.route.Thread == p.Route.Thread })
	if i < 0 {
		i = len(late)
		late = append(late, overdue{route: p.Route, batch: p.Delivery})
	}
	if late[i].last != p.Delivery {
		late[i].last = p.Delivery
		late[i].count++
	}
	return late, late[i].batch
}

// apply queues what was held again, and lets go of it in the same commit.
func (r heldFound) apply(l *lane, tx *tx) {
	route := l.Resends[0]
	l.Resends, l.Failed, l.Warned = l.Resends[1:], "", ""

	say := func(text string) {
		remark := own(tx, route, Remark, text)
		post(&tx.Writes, route, message{Piece: &remark})
	}
	for _, h := range r.batch {
		tx.Delete(heldKey(&h.Piece, h.Batch))
		h.Piece.Route, h.Piece.Queued = route, tx.Now
		post(&tx.Writes, route, message{Piece: &h.Piece})
	}
	switch {
	case r.err != nil:
		tx.Announce(unreadable{r.err})
		say("What is held for this chat could not be read. The gateway's log has the cause.")
	case len(r.batch) == 0:
		say(noneText)
	case r.older:
		say(olderText)
	}
}
