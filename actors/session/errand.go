package session

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent"
)

// continuationsMax is how often an interrupted subagent can be continued. If it is
// interrupted once more, it is wedged.
const continuationsMax = 2

// Errand makes a turn a task: its result goes to the actor that asked for it. It
// runs with the authority of the input's origin. If a crash cuts a step of it
// short, it is not resumed: its owner is told, and decides.
type Errand struct {
	Task task.Task `json:"task"`
	// Home is the session whose user is asked for any approval.
	Home Name `json:"home"`
	// Above is the sessions that wait for it, from the top down.
	Above []Name `json:"above,omitempty"`

	Model  string        `json:"model,omitempty"` // empty: the agent's
	Steps  int           `json:"steps"`           // for itself and all that it delegates
	Time   time.Duration `json:"time,omitempty"`
	Doubts agent.Doubts  `json:"doubts,omitempty"`

	// Outside, if set, is the outside agent that a new session is for.
	Outside string `json:"outside,omitempty"`

	Continues  bool `json:"continues,omitempty"`  // the session must exist already
	Fresh      bool `json:"fresh,omitempty"`      // it starts with an empty context
	Background bool `json:"background,omitempty"` // no person is waiting
	Lowered    bool `json:"lowered,omitempty"`    // it works among others' words, without its sender's role or belongings

	// Command, if set, is run in place of a model, and Outcome is how that went.
	Command string            `json:"command,omitempty"`
	Outcome agent.CallOutcome `json:"outcome,omitempty"`
}

// Delegate describes the session of a subagent or a job.
type Delegate struct {
	Label        string     `json:"label"`
	Model        string     `json:"model,omitempty"`
	State        task.State `json:"state" doc:"Of its newest run."`
	Outside      string     `json:"outside,omitempty" doc:"The outside agent that does its work, in place of a model."`
	Conversation string     `json:"conversation,omitempty" doc:"That agent's own id for the session, if it can continue one."`
	// Interruptions counts its runs in a row that a crash has ended.
	Interruptions int          `json:"interruptions,omitempty"`
	Doubts        agent.Doubts `json:"doubts,omitempty" doc:"Calls of its newest run whose outcome is unknown."`
}

var errandNotes = map[task.Type]string{
	task.Subagent: "Another agent has handed you the next message as a task. Your final answer goes to that agent, not to a person, so make it complete.",
	task.Cron:     "The next message is a scheduled job. Nobody can answer questions. Your final answer is posted to the user; answer " + noReply + " if there is nothing worth posting.",
}

func (m *machine) beginErrand(tx *tx, input *Input) {
	errand := input.Errand
	if errand.Fresh {
		m.forget()
		m.Least = ""
	}
	t := &turn{ID: input.Turn, Origin: input.Origin, Errand: errand, looseEnds: looseEnds{Doubts: errand.Doubts}}
	// What others wrote here must not steer better tools than theirs, nor show them what those return.
	t.Origin.Role = lesser(t.Origin.Role, m.Least)
	errand.Lowered = errand.Lowered || t.Origin.Role != input.Origin.Role
	if m.Unfinished != nil {
		t.Doubts = t.Doubts.With(m.Unfinished.Doubts...)
	}
	if m.transient() {
		if m.Delegate == nil || errand.Fresh {
			m.Delegate = &Delegate{Label: errand.Task.Label, Model: errand.Model, Outside: errand.Outside}
		}
		m.Delegate.State, m.Delegate.Doubts = task.Running, nil
		errand.Model = cmp.Or(errand.Model, m.Delegate.Model)
	}
	errand.Doubts = nil // The turn has them.
	errand.Task.Start(&tx.Writes)
	m.open(tx, t)
	m.doubtIfOld(tx, input.Time)
	m.newRequest(errand.Steps)

	if errand.Command != "" {
		// The turn's time limit comes first, so that it ends as timed out.
		t.Calls = []agent.Call{{ID: "command", Name: "exec", Arguments: string(actors.Encode(struct {
			Command string  `json:"command"`
			Timeout float64 `json:"timeout"`
		}{errand.Command, min(m.timeLimit()+time.Second, agent.CommandTimeMax).Seconds()}))}}
		m.append(tx, agent.Entry{Speaker: agent.Assistant, Turn: t.ID, Calls: t.Calls})
		return
	}
	asked := *input
	asked.Origin.Name = string(errand.Task.Type) + " task"
	if m.isOutside() {
		m.beginOutside(tx, &asked)
		return
	}
	m.note(tx, t.ID, errandNotes[errand.Task.Type])
	m.appendInput(tx, t.ID, &asked)
}

// finishCommand ends an errand that is one command, once that has its result.
func (m *machine) finishCommand(tx *tx) {
	t := m.Turn
	if t.Errand.Outcome == agent.CallDone {
		m.finishSilently(tx)
		return
	}
	e := m.failure(tx, t.Interim)
	e.lasting = t.Errand.Outcome == agent.CallRefused && len(m.Decided) == 0
	m.finish(tx, e)
}

// finishErrand hands the turn's result to its owner.
func (m *machine) finishErrand(tx *tx, e ending) {
	t := m.Turn
	result := task.Ended{
		State: stateOf(e.entry.End.Status), Text: cmp.Or(e.reply, e.entry.Text()), Doubts: t.Doubts,
		Acted: t.Acted, Lasting: e.lasting, Capped: e.capped, Wedged: m.Tombstone != nil, StepsLeft: max(0, m.Pool),
	}
	if e.timedOut {
		result.State = task.TimedOut
	}
	if m.Delegate != nil {
		if m.Delegate.State, m.Delegate.Doubts = result.State, t.Doubts; result.State != task.Interrupted {
			m.Delegate.Interruptions = 0
		}
	}
	t.Errand.Task.End(&tx.Writes, result)
}

// interruptErrand ends an errand that a crash cut short, by the path of any other end.
func (m *machine) interruptErrand(tx *tx) {
	m.halt(tx, "the gateway restarted")
	text := "Interrupted by a restart of the gateway."
	if m.name.Channel() == ChannelSubagent {
		if m.Delegate.Interruptions++; m.Delegate.Interruptions > continuationsMax {
			m.Tombstone = &tombstone{Time: tx.Now, Reason: fmt.Sprintf("it is wedged, having been interrupted again after %d continuations", continuationsMax)}
			text += " Its session takes no more work: " + m.Tombstone.Reason + "."
		}
	}
	tx.Announce(errandInterrupted{task: m.Turn.Errand.Task, wedged: m.Tombstone != nil})
	m.finish(tx, m.explained(text, agent.End{Status: agent.TurnInterrupted}))
	if m.Tombstone != nil {
		m.skipWaiting(tx, agent.TurnRefused, text)
	}
}

// gatherDoubts takes in, for an interrupted turn that hands back, the results and doubts of
// its children, for whoever goes on. It reports whether some are yet to answer.
func (m *machine) gatherDoubts(tx *tx) bool {
	if !m.rollCallUntil.IsZero() {
		return true
	}
	t := m.Turn
	m.reportChildren(tx)
	own := func(c *child) bool { return c.Turn == t.ID }
	m.stopChildren(tx, own) // Each confirms with its doubts.
	return slices.ContainsFunc(m.Children, func(c child) bool { return own(&c) })
}

// cancelErrand ends a task at its owner's or the operator's word, unless it has ended.
func (m *machine) cancelErrand(tx *tx, id string) {
	if m.Turn != nil && m.Turn.ID == id {
		m.cancel(tx, "the task was cancelled", "Cancelled on request.")
	} else if waiting, found := tx.Remove(func(w message) bool { return w.Input.Turn == id }); found {
		m.skip(tx, waiting.Input, agent.TurnCancelled, "Cancelled before it ran.")
	}
}

// inBackground reports whether the work that is next is a schedule's, and no person's.
func (m *machine) inBackground(tx *tx) bool {
	var errand *Errand
	switch {
	case m.Turn != nil:
		errand = m.Turn.Errand
	case tx.Waiting() > 0:
		errand = tx.Peek().Input.Errand
	}
	return errand != nil && errand.Background
}
