package delivery

import (
	"fmt"
	"slices"
	"time"
)

const restoredText = "I was restored from a backup, and cannot tell whether %d earlier replies reached you. If they are missing, send /resend."

// doubtRestored ends the pieces at the head of the lane that the gateway which was backed
// up may have sent. Replies are held, and the chat hears of them once for each thread.
func (l *lane) doubtRestored(tx *tx) {
	l.Resends = slices.DeleteFunc(l.Resends, func(r resend) bool { return r.Asked.Before(tx.DoubtBefore) }) // What they ask for stays held.

	var doubted []overdue
	for next := l.head(tx); next != nil && next.predates(tx.DoubtBefore) && !tx.Full(); next = l.head(tx) {
		l.pull(tx)
		p := l.pop()

		receipt := Receipt{Result: ResultUnknown, Reason: "it may have been sent after the backup was taken"}
		if p.Class == Reply {
			doubted, receipt.Batch = countOverdue(doubted, &p)
		}
		settle(tx, p, receipt)
	}

	for _, thread := range doubted {
		enqueue(&tx.Writes, new(warn(tx, thread.route, fmt.Sprintf(restoredText, thread.count), thread.batch)))
	}
}

// predates is false for a warning, which is repeated rather than lost.
func (p *piece) predates(resumed time.Time) bool {
	return p.Class != warning && p.Queued.Before(resumed)
}
