package session

import (
	"errors"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/hooks"
)

// noReply is how a model chooses silence, where it may.
const noReply = "NO_REPLY"

// result is what an effect brings back.
type result interface{ apply(*machine, *tx) }

type (
	modelAnswered struct{ agent.Response }
	modelFailed   struct{ err error }
	screened      struct{ hooks.Handling }
	// unprepared is an effect that could not read what it needs, and so did nothing.
	unprepared struct {
		err   error
		steps int // that its launch counted
	}
	toolReturned struct {
		output  string
		outcome agent.CallOutcome
		tasks   *taskDesk
	}
)

func (r modelAnswered) apply(m *machine, tx *tx) {
	t := m.Turn
	t.Usage, t.Cuts, t.Untried = t.Usage.Plus(r.Usage), 0, nil
	entry := agent.Entry{Speaker: agent.Assistant, Turn: t.ID, Parts: agent.Text(r.Text), Calls: r.Calls, Opaque: r.Opaque}

	if len(r.Calls) > 0 {
		m.append(tx, entry)
		t.Calls = r.Calls
		return
	}

	text := strings.TrimSpace(r.Text)
	// A task is silent only if it says so: an empty answer may be a lost one.
	maySayNothing := t.Said || t.Woken || t.Interim != "" || (t.Errand != nil && text == noReply)
	silent := text == "" || (maySayNothing && text == noReply)
	switch {
	case m.mustWaitForChildren():
		if !silent {
			m.append(tx, entry)
			t.Interim = r.Text
		}
		t.Yield = &yield{}
	case silent && maySayNothing:
		m.finishSilently(tx)
	case silent:
		m.fail(tx, "The model returned an empty answer.")
	default:
		reply := r.Text
		if r.Truncated {
			reply += "\n\n(The answer stops here, at the model's output limit.)"
		}
		entry.End = &agent.End{Status: agent.TurnAnswered, Truncated: r.Truncated}
		m.finish(tx, ending{entry: entry, reply: reply})
	}
}

func (r modelFailed) apply(m *machine, tx *tx) {
	t := m.Turn
	var failure agent.Failure
	if typed, ok := errors.AsType[*agent.ModelError](r.err); ok {
		failure = typed.Failure
	}
	text := "I could not answer: " + strings.TrimSuffix(r.err.Error(), ".") + "."

	switch failure {
	case agent.Cut:
		if t.Cuts++; t.Cuts < agent.TriesMax {
			t.Note = "Your last response was cut off before its end, and none of it was used or run. Respond again, in smaller steps if it was long."
			return
		}
	case agent.Overflow:
		text += " Send a shorter message, or /new to start afresh."
		fallthrough
	case agent.Rejected:
		if len(t.Untried) > 0 {
			m.unjoin(tx)
			return
		}
		// Left in the context, what the provider refused would fail every later turn too.
		tx.Announce(failed{turn: t.ID, reason: text})
		m.finish(tx, m.explained(text, agent.End{Status: agent.TurnFailed, Withdrawn: true}))
		return
	}
	e := m.failure(tx, text)
	e.lasting = failure == agent.Unusable
	m.finish(tx, e)
}

func (r toolReturned) apply(m *machine, tx *tx) {
	m.adoptCommands(tx, r.tasks)
	m.closeCall(tx, r.outcome, r.output)
}

func (r screened) apply(m *machine, tx *tx) {
	t := m.Turn
	t.Screened = true
	if !r.Handled {
		return
	}
	m.halt(tx, "a hook answered the request")
	// The hook may have kept the message from the model on purpose.
	m.finish(tx, m.explained(strings.TrimSpace(r.Reply), agent.End{Status: agent.TurnAnswered, Withdrawn: true}))
}

// stallsMax is how often a dispatch that could not be prepared is tried again.
const stallsMax = 3

func (r unprepared) apply(m *machine, tx *tx) {
	t := m.Turn
	m.countSteps(-r.steps)
	if m.charged {
		t.Attempts, t.Owed, m.charged = t.Attempts-1, true, false
	}
	if m.stalls++; m.stalls <= stallsMax {
		m.retryAt = tx.Now.Add(actors.Backoff(m.stalls))
		return
	}
	m.fail(tx, "I could not read this conversation from the store ("+r.err.Error()+"). /new starts afresh.")
}
