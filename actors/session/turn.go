package session

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
)

// begin makes an input the session's turn.
func (m *machine) begin(tx *tx, input *Input) {
	if input.Instructions != "" && digest(input.Instructions) != m.Instructions {
		m.Instructions = digest(input.Instructions)
		m.append(tx, agent.Entry{Speaker: agent.Instructions, Turn: input.Turn, Parts: agent.Text(input.Instructions)})
	}
	if len(input.Earlier) > 0 {
		m.append(tx, agent.Entry{Speaker: agent.Imported, Turn: input.Turn, Earlier: input.Earlier})
	}
	m.flushNotes(tx)
	m.appendInput(tx, input)

	if m.Undelivered && input.Origin.Route != nil {
		m.Undelivered = false
		m.say(tx, input.Origin, delivery.Remark, "An earlier reply could not be delivered. Send /resend to get it.")
	}
	m.Turns++
	m.Turn = &turn{ID: input.Turn, Origin: input.Origin, Options: input.Options}
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// proceed takes the turn's next step: it starts something, closes a call that may
// not run, or ends the turn.
func (m *machine) proceed(tx *tx) {
	settings, t := m.settings(), m.Turn
	_, known := settings.Config.Agents[m.name.Agent()]

	switch {
	case !known:
		m.fail(tx, fmt.Sprintf("The agent %q is no longer in the config.", m.name.Agent()))
	case t.Spent >= settings.Config.Limits.TurnTime:
		m.timeOut(tx)
	case len(t.Calls) > 0:
		m.call(tx)
	case t.Steps >= settings.Config.Limits.TurnSteps:
		m.fail(tx, fmt.Sprintf("I stopped after %d steps, the limit for one turn (`limits.turn_steps`). Ask me to go on if you want more.", t.Steps))
	default:
		m.flushNotes(tx)
		t.Steps++
		m.launch(tx, asking, askModel{turn: t.ID, route: t.Origin.Route, options: t.Options, base: m.Base, last: m.Last})
	}
}

func (m *machine) call(tx *tx) {
	settings, t := m.settings(), m.Turn
	scope, call := settings.scope(m.tenant, m.name, t.Origin), t.Calls[0]

	err := settings.Tools.Check(scope, call)
	if err == nil && settings.Tools.Replay(call.Name) != agent.Safe {
		err = restricted(t.Doubts, scope.Access, call)
	}
	if err != nil {
		m.closeCall(tx, agent.CallRefused, "Not run: "+err.Error()+".")
		return
	}
	m.launch(tx, calling, runTool{turn: t.ID, route: t.Origin.Route, scope: scope, call: call})
}

func (m *machine) launch(tx *tx, what flight, e effect) {
	m.Turn.InFlight, m.since = what, tx.Now
	tx.Start(e)
}

// closeCall gives the first open call its one result.
func (m *machine) closeCall(tx *tx, outcome agent.CallOutcome, text string) {
	t := m.Turn
	m.append(tx, agent.Entry{Speaker: agent.ToolResult, Turn: t.ID, CallID: t.Calls[0].ID, Outcome: outcome, Parts: agent.Text(text)})
	t.Calls = t.Calls[1:]
}

// halt ends whatever the turn has in flight, and closes its open calls.
func (m *machine) halt(tx *tx, why string) {
	t := m.Turn
	switch {
	case t.InFlight != calling:
	case m.running():
		m.closeCall(tx, agent.CallCancelled, "Cancelled while it ran, because "+why+". It may have done part of its work.")
	default:
		m.closeInterruptedCall(tx)
	}
	for len(t.Calls) > 0 {
		m.closeCall(tx, agent.CallNotStarted, "Not started, because "+why+".")
	}
	if m.running() {
		tx.Cancel()
	}
	m.land(tx.Now)
	t.InFlight = between
}

// finish ends the turn with an entry. No call may be open.
func (m *machine) finish(tx *tx, entry agent.Entry) {
	t := m.Turn
	entry.End.Usage = t.Usage
	m.appendEnd(tx, t.Origin, entry)
	if t.Attempts > 0 {
		tx.Announce(finished{turn: t.ID, status: entry.End.Status})
	}
	m.Usage, m.Turn = m.Usage.Plus(t.Usage), nil
	tx.Release(m.service.slots) // The next turn gets in line behind other sessions.
}

// end ends the turn without an answer, and tells the user why.
func (m *machine) end(tx *tx, text string, end agent.End) {
	m.say(tx, m.Turn.Origin, delivery.Reply, text)
	m.finish(tx, notice(m.Turn.ID, text, end))
}

func (m *machine) fail(tx *tx, text string) {
	m.halt(tx, "the turn ended")
	tx.Announce(failed{turn: m.Turn.ID, reason: text})
	m.end(tx, text, agent.End{Status: agent.TurnFailed})
}

func (m *machine) timeOut(tx *tx) {
	m.halt(tx, "the turn ran out of time")
	m.fail(tx, fmt.Sprintf("I stopped after %s, the time limit for one turn (`limits.turn_time`). Ask me to go on if you want more.",
		m.settings().Config.Limits.TurnTime))
}
