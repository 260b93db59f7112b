package session

import "github.com/holdfast-gateway/holdfast/config"

// takeUp carries out /retry and /recover: it lifts any tombstone, and goes on with the
// last request that got no answer. The turn has a new budget, and the request's own
// doubts, sender and way back. Asking for it lends it no authority.
func (m *machine) takeUp(tx *tx, input *Input) {
	left, asker := m.Unfinished, input.Origin
	switch {
	case left != nil && left.Origin.Sender == "":
		m.answer(tx, input, "That work is a task, which only the agent or job that it is for can take up. /new clears this session.")
		return
	case left != nil && asker.Role != config.RoleOwner && asker.Sender != left.Origin.Sender:
		m.answer(tx, input, "Only its sender or an owner can take that request up.")
		return
	case left == nil && m.Tombstone != nil:
		m.Tombstone = nil
		m.answer(tx, input, "The session takes messages again. Send your request anew.")
		return
	case left == nil && input.Command == CommandRecover:
		m.answer(tx, input, "There is nothing to recover: this session is working normally.")
		return
	case left == nil:
		m.answer(tx, input, "There is nothing to retry: no request was left without an answer.")
		return
	}

	t := &turn{ID: input.Turn, Origin: left.Origin, Options: left.Options, Input: left.Input, Arriving: left.Unread, RestartSafe: left.RestartSafe, looseEnds: looseEnds{Doubts: left.Doubts}}
	if t.Origin.Unattended = asker.Unattended && t.Origin.Route == nil; !sameRoute(asker.Route, t.Origin.Route) {
		t.ID = tx.NewID()
		m.answer(tx, input, "Taking it up again. The answer goes to whoever asked first.")
	}
	t.Origin.NoResume = t.Origin.NoResume || asker.NoResume && t.Origin.Route == nil
	note := "The user asks you to take up the request that ended without an answer."
	if m.Tombstone != nil {
		note += " It may be what brought the gateway down, so consider another way to do it."
	}
	m.Tombstone = nil
	m.open(tx, t)
	m.reopenCase(tx, left.Case)
	m.doubtIfOld(tx, input.Time)
	m.newRequest(m.settings().Config.Limits.TreeSteps)
	m.note(tx, t.ID, note)
	if len(input.Parts) > 0 {
		t.Input = m.appendInput(tx, t.ID, input)
	}
}
