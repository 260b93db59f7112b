package session

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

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
	if m.Undelivered && input.Origin.Route != nil {
		m.Undelivered = false
		m.say(tx, input.Origin, delivery.Remark, "An earlier reply could not be delivered. Send /resend to get it.")
	}

	m.Turns++
	m.Unfinished = nil
	m.Turn = &turn{
		ID: input.Turn, Origin: input.Origin, Options: input.Options,
		Input: m.appendInput(tx, input.Turn, input), Open: tx.Waiting() == 0,
	}
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// proceed takes the turn's next step: it starts something, takes in a message,
// closes a call that may not run, or ends the turn.
func (m *machine) proceed(tx *tx) {
	if !m.vet(tx) {
		return
	}
	settings, t := m.settings(), m.Turn
	if t.Case != nil && t.Case.Outcome == outcomeWaiting {
		m.fileCase(tx, outcomeResumed)
	}
	_, known := settings.Config.Agents[m.name.Agent()]

	switch {
	case t.Sentinel != nil:
		m.reportRestart(tx)
	case !known:
		m.fail(tx, fmt.Sprintf("The agent %q is no longer in the config.", m.name.Agent()))
	case t.Spent >= settings.Config.Limits.TurnTime:
		m.timeOut(tx)
	case !t.Screened && settings.Hooks.SeesMessages():
		m.launch(tx, screening, screen{hooks: settings.Hooks, turn: t.ID, origin: t.Origin, input: t.Input, recovered: t.Resumes > 0})
	case m.joinsNow(tx):
		m.join(tx)
	case len(t.Calls) > 0:
		m.call(tx, settings)
	case t.Steps >= settings.Config.Limits.TurnSteps:
		m.fail(tx, fmt.Sprintf("I stopped after %d steps, the limit for one turn (`limits.turn_steps`). Send /retry to have me go on.", t.Steps))
	default:
		m.flushNotes(tx)
		t.Steps++
		t.Screened = true // A hook that is added later starts with the next message.
		m.launch(tx, asking, askModel{settings: settings, turn: t.ID, route: t.Origin.Route, options: t.Options, base: m.Base, last: m.Last})
	}
}

// call runs the first open call, or closes it, or asks for an approval.
func (m *machine) call(tx *tx, settings *Settings) {
	t := m.Turn
	scope, call := settings.scope(m.tenant, m.name, t.Origin), t.Calls[0]
	if err := settings.Tools.Check(scope, call); err != nil {
		m.closeCall(tx, agent.CallRefused, "Not run: "+err.Error()+".")
		return
	}

	replay := settings.Tools.Replay(call.Name)
	concern := m.concern(settings, scope.Access, replay)
	switch {
	case concern != "" && t.Origin.Unattended:
		m.closeCall(tx, agent.CallRefused, "Not run: "+concern.String()+", and nobody can approve it here. Tell the user, who can ask for it again.")
	case concern != "":
		m.askApproval(tx, concern)
	case replay == agent.Transactional:
		m.transact(tx, scope)
	default:
		t.Approval = nil // An approval is for one run.
		m.launch(tx, calling, runTool{tools: settings.Tools, turn: t.ID, route: t.Origin.Route, scope: scope, call: call})
	}
}

func (m *machine) launch(tx *tx, what flight, e effect) {
	t := m.Turn
	if t.Owed {
		t.Attempts, t.Owed, m.charged = t.Attempts+1, false, true
	}
	t.InFlight, t.Boot, t.Launched, m.since = what, m.boot(), tx.Now, tx.Now
	tx.Start(e)
}

// closeCall gives the first open call its one result.
func (m *machine) closeCall(tx *tx, outcome agent.CallOutcome, text string) {
	t := m.Turn
	if m.awaitsApproval() {
		m.closeApproval(tx, Withdrawn, "")
	}
	m.append(tx, agent.Entry{Speaker: agent.ToolResult, Turn: t.ID, CallID: t.Calls[0].ID, Outcome: outcome, Parts: agent.Text(text)})
	t.Calls, t.Approval = t.Calls[1:], nil
}

// halt ends whatever the turn has in flight, and closes its open calls.
func (m *machine) halt(tx *tx, why string) {
	t := m.Turn
	switch {
	case m.interrupted():
		m.doubtInterrupted(tx)
	case t.InFlight == calling:
		if m.settings().Tools.Replay(t.Calls[0].Name) != agent.Safe {
			t.Doubts = append(t.Doubts, doubtOf(t.Calls[0])) // /retry must not repeat it unasked.
		}
		m.closeCall(tx, agent.CallCancelled, "Cancelled while it ran, because "+why+". It may have done part of its work.")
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

// finish ends the turn with an entry, and queues its reply if it has one. No call may be open.
func (m *machine) finish(tx *tx, entry agent.Entry, reply string) {
	t, end := m.Turn, entry.End
	end.Usage, end.Joined = t.Usage, t.Joined
	var sent string
	if reply != "" {
		sent = m.say(tx, t.Origin, delivery.Reply, reply)
	}
	m.appendEnd(tx, t.Origin, entry)

	if t.Case != nil {
		t.Case.Delivery = sent
		m.fileCase(tx, string(end.Status))
	}
	tx.Announce(ended{turn: t.ID, status: end.Status, ran: true, took: t.Spent, resumed: t.Resumes > 0})
	if end.Status != agent.TurnAnswered && end.Status != agent.TurnRefused && !end.Withdrawn {
		m.Unfinished = &unfinished{Input: t.Input, Doubts: t.Doubts}
	}
	m.Usage, m.Turn = m.Usage.Plus(t.Usage), nil
	m.charged, m.stalls, m.retryAt = false, 0, time.Time{}
	m.yield(tx) // The next turn gets in line behind other sessions.
}

// end ends the turn without an answer, and tells the user why.
func (m *machine) end(tx *tx, text string, end agent.End) {
	m.finish(tx, notice(m.Turn.ID, text, end), text)
}

func (m *machine) cancel(tx *tx, why, text string) {
	m.halt(tx, why)
	m.finish(tx, notice(m.Turn.ID, text, agent.End{Status: agent.TurnCancelled}), "")
}

func (m *machine) fail(tx *tx, text string) {
	m.halt(tx, "the turn ended")
	tx.Announce(failed{turn: m.Turn.ID, reason: text})
	m.end(tx, text, agent.End{Status: agent.TurnFailed})
}

func (m *machine) timeOut(tx *tx) {
	m.halt(tx, "the turn ran out of time")
	m.fail(tx, fmt.Sprintf("I stopped after %s, the time limit for one turn (`limits.turn_time`). Send /retry to have me go on.",
		m.settings().Config.Limits.TurnTime))
}
