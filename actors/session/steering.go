package session

import (
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

// How many inputs may join one turn, and how large each may be. Others wait for the next.
const (
	joinedMax    = 100
	joinBytesMax = 32 << 10
)

// follows reports whether the input that has waited longest could become part of
// the turn. Nothing joins a turn that was interrupted: what waited behind that runs
// after it.
func (m *machine) follows(tx *tx) bool {
	t := m.Turn
	return t != nil && tx.Waiting() > 0 && t.Resumes == 0 && !m.interrupted() && t.Sentinel == nil &&
		!t.Origin.Unattended && t.Errand == nil && tx.Peek().Input.Errand == nil && tx.Peek().Input.Origin.same(t.Origin)
}

func (m *machine) queueMode() config.Queue { return m.settings().Config.Agents[m.name.Agent()].Queue }

// joinsNow reports whether that input is to join the turn before its next step.
// Where a hook may answer any message by itself, each gets a turn of its own.
func (m *machine) joinsNow(tx *tx) bool {
	if t := m.Turn; t != nil && t.Script != nil && !m.awaitsApproval() {
		return false // A script that can go on is a running call, which finishes first.
	}
	if !m.follows(tx) || len(m.Turn.Joined) == joinedMax || m.settings().Hooks.SeesMessages() {
		return false
	}
	if next := tx.Peek().Input; m.Turn.Alone || next.Alone || len(next.Attachments) > 0 || next.Bytes() > joinBytesMax {
		return false
	}
	switch m.queueMode() {
	case config.QueueSteer:
		// A turn that has no step left could not answer it.
		return m.Turn.Open && m.Turn.Steps < m.settings().Config.Limits.TurnSteps
	case config.QueueCollect, config.QueueInterrupt:
		return m.Turn.Steps == 0
	}
	return false
}

// join takes that input into the turn. Calls that have not started are dropped, so
// that the model can think again.
func (m *machine) join(tx *tx) {
	if m.Turn.Script != nil {
		m.giveWay(tx)
	}
	m.halt(tx, "the user sent a new message first")
	t, input := m.Turn, tx.Next().Input
	t.Earlier = nil // As when a message begins a turn of its own.
	t.Joined, t.Untried = append(t.Joined, input.Turn), append(t.Untried, *input)
	t.Yield, t.Woken, t.Briefed = nil, false, false
	m.appendInput(tx, t.ID, input)
	m.doubtIfOld(tx, input.Time)
}

// unjoin takes back the inputs that a provider may have refused the request for. The
// turn goes on without them, and each gets a turn of its own, so one cannot fail the rest.
func (m *machine) unjoin(tx *tx) {
	t := m.Turn
	entry := agent.Entry{Speaker: agent.Notice, Turn: t.ID}
	for _, input := range t.Untried {
		input.Alone = true
		Send(&tx.Writes, m.name, input)
		entry.Unjoined = append(entry.Unjoined, input.Turn)
	}
	m.append(tx, entry)
	t.Joined, t.Untried, t.Alone = t.Joined[:len(t.Joined)-len(t.Untried)], nil, true
}

// superseded reports whether that input is to cancel the turn.
func (m *machine) superseded(tx *tx) bool {
	return m.follows(tx) && m.queueMode() == config.QueueInterrupt && m.Turn.Steps > 0
}
