package session

import (
	"fmt"
	"time"

	"github.com/holdfast-gateway/holdfast/agent"
)

const (
	restartNote = "The gateway restarted in the middle of this turn. Go on from where it stands: the user will not ask again. " +
		"Do not repeat work that is done. If a call's outcome is unknown, look at what it did before you rely on it."
	resumedText   = "I was interrupted by a restart, and am picking up where I left off."
	tombstoneCure = "Send /recover to go on with this history, or /new to start afresh."

	reminderGap = 5 * time.Minute
)

// abort gives up what is in flight because a drain is out of time. The next boot
// finds it interrupted, as it would without the mark.
func (m *machine) abort(tx *tx) {
	m.Turn.Aborted = true
	m.land(tx.Now)
	tx.Cancel()
}

// resume goes on with an interrupted turn. The attempt is charged in the commit
// that starts it, so no crash and no way of waking the session can skip the charge.
func (m *machine) resume(tx *tx) {
	t := m.Turn
	tx.Announce(resumed{turn: t.ID, route: t.Origin.Route, attempt: t.Attempts + 1, was: t.InFlight, aborted: t.Aborted})
	t.Attempts++
	t.Aborted = false

	switch {
	case t.InFlight == asking:
		t.Steps-- // The same request is made again.
	case m.settings().Tools.Replay(t.Calls[0].Name) != agent.Safe:
		m.halt(tx, "the gateway restarted")
	}
	t.InFlight = between
	t.Note = restartNote
	m.proceed(tx)
}

// closeInterruptedCall closes the call that an earlier incarnation left in flight.
func (m *machine) closeInterruptedCall(tx *tx) {
	t := m.Turn
	if m.settings().Tools.Replay(t.Calls[0].Name) == agent.Safe {
		m.closeCall(tx, agent.CallCancelled, "Cut short by a restart of the gateway. It changes nothing.")
		return
	}
	t.Doubts = append(t.Doubts, doubtOf(t.Calls[0]))
	m.closeCall(tx, agent.CallUnknown, "Outcome unknown: the gateway restarted while this call ran. It may have done all, some or none of its work.")
}

// entomb gives up on a turn that has spent its attempts, and closes the session
// to further messages.
func (m *machine) entomb(tx *tx) {
	t := m.Turn
	m.halt(tx, "the turn was given up")
	m.Tombstone = &tombstone{
		Time:   tx.Now,
		Reason: fmt.Sprintf("a turn was interrupted %d times", t.Attempts+1),
		Doubts: t.Doubts,
	}
	tx.Announce(entombed{turn: t.ID, reason: m.Tombstone.Reason})

	text := fmt.Sprintf("I gave up on your request, because it was interrupted %d times. ", t.Attempts+1)
	if waiting := tx.Waiting(); waiting > 0 {
		text += count(waiting, "message that waited behind it was", "messages that waited behind it were") + " not run. "
	}
	m.end(tx, text+tombstoneCure, agent.End{Status: agent.TurnTombstoned})
	m.skipWaiting(tx, agent.TurnRefused, "Not run, because the session was tombstoned. "+tombstoneCure)
}

// remind reports whether it is time to tell the user of the tombstone again.
func (t *tombstone) remind(now time.Time) bool {
	if now.Sub(t.Reminded) < reminderGap {
		return false
	}
	t.Reminded = now
	return true
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
