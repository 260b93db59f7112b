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
	if input.Errand != nil {
		m.beginErrand(tx, input)
		return
	}
	if input.Instructions != "" && digest(input.Instructions) != m.Instructions {
		m.Instructions = digest(input.Instructions)
		m.append(tx, agent.Entry{Speaker: agent.Instructions, Turn: input.Turn, Parts: agent.Text(input.Instructions)})
	}
	if len(input.Earlier) > 0 {
		m.append(tx, agent.Entry{Speaker: agent.Imported, Turn: input.Turn, Earlier: input.Earlier})
	}
	if m.Undelivered && input.Origin.Route != nil {
		m.Undelivered = false
		m.say(tx, input.Origin, delivery.Remark, "An earlier reply could not be delivered. Send /resend to get it.")
	}

	t := &turn{ID: input.Turn, Origin: input.Origin, Options: input.Options, Alone: input.Alone}
	if len(input.Attachments) > 0 {
		t.Arriving = input
	} else {
		t.Input = m.appendInput(tx, input.Turn, input)
	}
	m.open(tx, t)
	m.doubtIfOld(tx, input.Time)
	m.newRequest(m.settings().Config.Limits.TreeSteps)
}

func (m *machine) open(tx *tx, t *turn) {
	t.Open = tx.Waiting() == 0
	t.Doubts = t.Doubts.With(m.Doubts...)
	m.weighPrivacy(t)
	m.Turn, m.Unfinished = t, nil
	m.Turns++
}

// newRequest renews what one request, with all the turns that follow from it, may spend.
func (m *machine) newRequest(steps int) { m.Pool, m.Setbacks = steps, 0 }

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
	case t.Restored && t.Errand != nil:
		m.interruptErrand(tx)
	case t.Sentinel != nil:
		m.reportRestart(tx)
	case !known:
		m.fail(tx, fmt.Sprintf("The agent %q is no longer in the config.", m.name.Agent()))
	case t.Spent >= m.timeLimit():
		m.timeOut(tx)
	case m.isOutside():
		m.launchOutside(tx, settings)
	case t.Arriving != nil:
		m.takeIn(tx, settings)
	case t.Input != 0 && !t.Screened && settings.Hooks.SeesMessages():
		m.launch(tx, screening, screen{hooks: settings.Hooks, turn: t.ID, origin: t.Origin, input: t.Input, recovered: t.Resumes > 0 || t.Restored})
	case m.joinsNow(tx):
		m.join(tx)
	case len(t.Calls) > 0:
		m.call(tx, settings)
	case t.Errand != nil && t.Errand.Command != "":
		m.finishCommand(tx)
	case t.Yield != nil:
		m.takeYield(tx)
	case t.Steps >= settings.Config.Limits.TurnSteps:
		m.runOutOfSteps(tx, fmt.Sprintf("I stopped after %d steps, the limit for one turn (`limits.turn_steps`).", t.Steps))
	case m.Pool <= 0 && !t.Compacts:
		m.runOutOfSteps(tx, "I stopped, because this request and its subagents have used all their steps (`limits.tree_steps`).")
	case m.Compaction != nil:
		m.countSteps(1)
		m.launch(tx, asking, compact{m.reading(settings), *m.Compaction})
	default:
		m.ask(tx, settings)
	}
}

func (m *machine) ask(tx *tx, settings *Settings) {
	t := m.Turn
	if t.Note != "" {
		m.note(tx, t.ID, t.Note)
	}
	m.reportChildren(tx)
	t.Note, t.Screened = "", true // A hook that is added later starts with the next message.
	m.countSteps(1)

	m.launch(tx, asking, askModel{
		reading: m.reading(settings), options: t.Options, unattended: t.Origin.Unattended, blind: t.Blind,
		brief: !t.Briefed, notes: t.Errand == nil && !m.transient(),
	})
}

func (m *machine) reading(settings *Settings) reading {
	t := m.Turn
	return reading{
		settings: settings, models: m.models(&settings.Config), scope: m.scope(settings), route: t.watchedIn(),
		base: m.Base, last: m.Last, aim: agent.Aim{Turn: t.ID, Request: t.request()},
	}
}

// request returns the entry that no summary may replace: the turn's own, or the one that /retry can take up after it.
func (t *turn) request() uint64 {
	if t.Input == 0 && t.Earlier != nil {
		return t.Earlier.Input
	}
	return t.Input
}

func (m *machine) countSteps(steps int) {
	m.Turn.Steps += steps
	m.Pool -= steps
}

// watchedIn returns the chat that waits for the turn's answer, if one does.
func (t *turn) watchedIn() *delivery.Route {
	if t.Errand != nil {
		return nil
	}
	return t.Origin.Route
}

// call runs the first open call, or closes it, or asks for an approval.
func (m *machine) call(tx *tx, settings *Settings) {
	t := m.Turn
	scope, call := m.scope(settings), t.Calls[0]
	replay := settings.Tools.Replay(call)
	switch concern, refusal := m.judge(settings, scope, replay); {
	case refusal != "" && t.Script != nil && t.Nested == 0:
		m.stopScript(tx, "scripts are no longer allowed here")
	case refusal != "":
		m.closeCall(tx, agent.CallRefused, refusal)
	case concern != "":
		m.askApproval(tx, concern)
	case t.Nested != 0:
		m.releaseNested()
	case replay == agent.Journaled:
		m.runScript(tx, settings, scope)
	case replay == agent.Transactional:
		m.transact(tx, settings.Transactions[call.Name], scope)
	default:
		t.Approval = nil // An approval is for one run.
		scope.Room, scope.Key = t.roomForCall(), m.name.callKey(m.tenant, fmt.Sprint(t.ID, " ", t.Steps, " ", call.ID))
		t.Acted = t.Acted || replay.Acts()
		m.launch(tx, calling, runTool{tools: settings.Tools, media: settings.Media, turn: t.ID, route: t.watchedIn(), scope: scope, call: call, tasks: m.taskDesk(tx)})
	}
}

// resultBytesLeast is what a result gets however many came before it.
const resultBytesLeast = 1 << 10

// roomForCall returns how long the first open call's result may be, leaving a little for each of the others.
func (t *turn) roomForCall() int {
	if t.Room == 0 {
		return agent.ToolOutputBytesMax
	}
	return min(agent.ToolOutputBytesMax, max(resultBytesLeast, t.Room-(len(t.Calls)-1)*resultBytesLeast))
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
func (m *machine) closeCall(tx *tx, outcome agent.CallOutcome, text string, images ...agent.Part) {
	t := m.Turn
	if m.awaitsApproval() {
		m.closeApproval(tx, Withdrawn, "")
	}
	if t.Nested != 0 {
		m.closeNested(tx, outcome, text)
		return
	}
	if t.Outside != nil {
		m.closeOutsideCall(tx, outcome, text)
		return
	}
	m.append(tx, agent.Entry{Speaker: agent.ToolResult, Turn: t.ID, CallID: t.Calls[0].ID, Outcome: outcome, Parts: append(agent.Text(text), images...)})
	m.auditCall(tx, t.Calls[0], outcome)
	t.Room = max(min(1, t.Room), t.Room-len(text))
	t.Calls, t.Approval = t.Calls[1:], nil
	if t.Errand != nil && t.Errand.Command != "" {
		t.Interim, t.Errand.Outcome = text, outcome
	}
}

// halt ends whatever the turn has in flight, and closes its open calls.
func (m *machine) halt(tx *tx, why string) {
	t := m.Turn
	switch {
	case t.Script != nil:
		m.stopScript(tx, why)
	case t.Outside != nil:
		m.haltOutside(tx, why)
	case m.interrupted():
		m.doubtInterrupted(tx)
	case t.InFlight == calling:
		if m.settings().Tools.Replay(t.Calls[0]).Acts() {
			t.Doubts = t.Doubts.With(agent.DoubtOf(t.Calls[0])) // /retry must not repeat it unasked.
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
