package session

import (
	"time"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
)

const (
	restoredNote = "The gateway was restored from a backup, which has no record of what came after it. " +
		"Some or all of this request may have been carried out already. Look before you act, and tell the user what you find."
	restoredText = "I was restored from a backup, so I may have dealt with this already. I will ask before I change anything."

	staleCommandText = "I was restored from a backup, so I may have carried out that command already. Send it again if you still want it."
)

// restoreDoubt stands for all that the gateway did after the backup was taken.
var restoreDoubt = agent.Doubt{Tool: "post-backup", Arguments: "work, of which the restored state has no record"}

// doubtRestored marks what a session had left to do when its state was backed up.
// Only a step since the resume can have moved Updated past that.
func (m *machine) doubtRestored(tx *tx) {
	if !m.Updated.Before(tx.DoubtBefore) {
		return
	}
	if len(m.Children)+len(m.Scripts) > 0 {
		m.Doubts = m.Doubts.With(restoreDoubt) // for the turn that they will wake
	}
	if m.Unfinished != nil {
		m.Unfinished.Doubts = m.Unfinished.Doubts.With(restoreDoubt)
	}

	switch t := m.Turn; {
	case t == nil:
	case t.Arriving != nil: // It has no entry yet.
		m.doubtIfOld(tx, t.Arriving.Time)
	default:
		m.doubtIfOld(tx, m.Updated)
	}
}

// doubtIfOld puts the turn in doubt if it has a request from a time at which the gateway
// that was backed up could have taken it. An approval from then may have been used.
func (m *machine) doubtIfOld(tx *tx, asked time.Time) {
	t := m.Turn
	if t.Restored || asked.IsZero() || !asked.Before(tx.DoubtBefore) {
		return
	}
	t.Restored, t.Acted, t.Doubts = true, true, t.Doubts.With(restoreDoubt)
	if t.Script != nil {
		t.Script.Granted = ""
	}
	if t.Outside == nil {
		if m.awaitsApproval() {
			m.closeApproval(tx, Withdrawn, "")
		}
		t.Approval = nil
	}
	if t.Errand == nil {
		t.Note = restoredNote
		m.say(tx, t.Origin, delivery.Remark, restoredText)
	}
}

// repeatsEffect reports whether a command acts beyond its session, and is from a time at which
// the gateway that was backed up could have taken it. A platform may deliver all of those again.
func (in *Input) repeatsEffect(doubtBefore time.Time) bool {
	return (in.Command == CommandUpdate || in.Command == CommandResend) && in.Time.Before(doubtBefore)
}

// resumeNote is what the model is told of an interruption.
func (t *turn) resumeNote() string {
	if t.Restored {
		return restoredNote
	}
	return restartNote
}
