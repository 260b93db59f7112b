package session

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/guardian"
	"github.com/holdfast-gateway/holdfast/agent"
)

const (
	restartNote = "The gateway restarted in the middle of this turn. Go on from where it stands: the user will not ask again. " +
		"Do not repeat work that is done. If a call's outcome is unknown, look at what it did before you rely on it."
	resumedText = "I was interrupted by a restart, and am picking up where I left off."

	// refundsMax is how often a turn that drains cut short goes on for free.
	refundsMax = 10
	// lastAttemptAlone is how long a last attempt runs before the next may start.
	lastAttemptAlone = 30 * time.Second
)

// What a case says until its turn has ended.
const (
	outcomeWaiting = "waiting"
	outcomeResumed = "resumed"
	// InterruptedAgain closes a case whose turn has another in a later boot.
	InterruptedAgain = "interrupted again"
)

// openCase records that this boot has found the turn cut short.
func (m *machine) openCase(tx *tx) {
	t := m.Turn
	if t.Case != nil && (t.Case.Boot != m.boot() || t.Case.ID != t.ID) {
		m.fileCase(tx, InterruptedAgain)
	}
	if m.interrupted() && !t.Aborted && t.Boot != m.boot() && !slices.Contains(t.Deaths, t.Boot) {
		t.Deaths = append(t.Deaths, t.Boot)
	}

	t.Case = &guardian.Case{Boot: m.boot(), ID: t.ID, Session: string(m.name), Request: t.Input, Found: tx.Now, During: string(t.InFlight)}
	switch t.InFlight {
	case between:
		t.Case.During = "parked"
	case calling:
		t.Case.Tool = t.Calls[0].Name
	}
	m.fileCase(tx, outcomeWaiting)
}

// reopenCase has the case of a request that got no answer follow the turn that takes it up.
func (m *machine) reopenCase(tx *tx, c *guardian.Case) {
	if c != nil {
		c.Was, c.Delivery, m.Turn.Case = c.Outcome, "", c
		m.fileCase(tx, outcomeResumed)
	}
}

func (m *machine) fileCase(tx *tx, outcome string) {
	t := m.Turn
	t.Case.Outcome, t.Case.Attempts, t.Case.Doubts, t.Case.Calls = outcome, t.Attempts, nil, nil
	for _, d := range t.Doubts {
		t.Case.Doubts, t.Case.Calls = append(t.Case.Doubts, d.Tool), append(t.Case.Calls, d.String())
	}
	guardian.File(&tx.Writes, t.Case)
}

// abort gives up what is in flight because a drain is out of time. The next boot
// finds it interrupted, as it would without the mark.
func (m *machine) abort(tx *tx) {
	m.Turn.Aborted = true
	m.land(tx.Now)
	tx.Cancel()
}

// age returns how long ago the turn was interrupted: since the last heartbeat of
// the process that ran it, and not since it began.
func (m *machine) age(now time.Time) time.Duration {
	t := m.Turn
	return max(0, min(now.Sub(t.Launched), now.Sub(m.service.Guardian.LastAlive(t.Boot, t.Launched, now))))
}

// refundable reports whether the next resume is free.
func (b *budget) refundable() bool { return b.Aborted && b.Refunds < refundsMax }

// giveUp ends an interrupted turn that is not to be resumed, and reports whether it did.
func (m *machine) giveUp(tx *tx) bool {
	t, settings := m.Turn, m.settings().Config.Recovery
	switch age := m.age(tx.Now); {
	case t.handsBack() && m.gatherDoubts(tx):
		return false
	case t.Errand != nil:
		m.interruptErrand(tx)
	case !m.vet(tx):
	case t.Origin.NoResume:
		m.interruptRequest(tx)
	case !t.refundable() && t.Attempts >= settings.Attempts:
		m.entomb(tx, fmt.Sprintf("its turn was interrupted %d times", t.Resumes+1), t.Deaths)
	case age > settings.MaxAge:
		tx.Announce(expired{turn: t.ID, age: age})
		m.halt(tx, "the gateway was down for too long")
		m.finish(tx, m.explained(fmt.Sprintf("Your request was interrupted %s ago, too long for me to go on unasked. Send /retry if you still want it.",
			age.Round(time.Second)), agent.End{Status: agent.TurnExpired}))
	default:
		return false
	}
	return true
}

func (m *machine) onLastAttempt() bool {
	return m.interrupted() && !m.Turn.refundable() && m.Turn.Attempts+1 >= m.settings().Config.Recovery.Attempts
}

func (m *machine) endLastAttempt(tx *tx) {
	tx.Release(m.service.lastAttempts)
	m.lastAttemptUntil = time.Time{}
}

// resume goes on with an interrupted turn. The attempt is charged in the commit
// that starts it, so no crash and no way of waking the session can skip the charge.
func (m *machine) resume(tx *tx) {
	t := m.Turn
	if m.onLastAttempt() {
		m.lastAttemptUntil = tx.Now.Add(lastAttemptAlone)
	}
	if m.charged = !t.refundable(); m.charged {
		t.Attempts++
	} else {
		t.Refunds++
	}
	tx.Announce(resumed{turn: t.ID, route: t.Origin.Route, attempt: t.Attempts, was: t.InFlight, refunded: !m.charged, age: m.age(tx.Now)})
	t.Resumes++
	t.Aborted, t.Screened, t.Note = false, false, t.resumeNote()

	switch {
	case t.InFlight == asking:
		m.countSteps(-1) // The same request is made again.
	case t.InFlight == fetching:
	case t.Script != nil && t.Script.replayable(): // It is replayed.
	case t.Script != nil:
		m.halt(tx, "the gateway restarted")
	case t.InFlight == screening:
		m.doubtInterrupted(tx)
	case m.settings().Tools.Replay(t.Calls[0]) == agent.Unsafe:
		m.halt(tx, "the gateway restarted")
	}
	t.InFlight = between
	m.fileCase(tx, outcomeResumed)
}

// doubtInterrupted accounts for what an earlier incarnation left in flight, and
// closes it if it is a call.
func (m *machine) doubtInterrupted(tx *tx) {
	t := m.Turn
	switch {
	case t.InFlight == screening:
		t.Doubts = t.Doubts.With(hookDoubt)
	case t.InFlight != calling:
	case !m.settings().Tools.Replay(t.Calls[0]).Acts():
		m.closeCall(tx, agent.CallCancelled, "Cut short by a restart of the gateway. It changes nothing.")
	default:
		t.Doubts = t.Doubts.With(agent.DoubtOf(t.Calls[0]))
		m.closeCall(tx, agent.CallUnknown, "Outcome unknown: the gateway restarted while this call ran. It may have done all, some or none of its work.")
	}
}
