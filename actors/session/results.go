package session

import (
	"errors"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/hooks"
)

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
	}
)

func (r modelAnswered) apply(m *machine, tx *tx) {
	t := m.Turn
	t.Usage, t.Cuts = t.Usage.Plus(r.Usage), 0
	entry := agent.Entry{Speaker: agent.Assistant, Turn: t.ID, Parts: agent.Text(r.Text), Calls: r.Calls, Opaque: r.Opaque}

	switch {
	case len(r.Calls) > 0:
		m.append(tx, entry)
		t.Calls = r.Calls
	case strings.TrimSpace(r.Text) == "" && t.Said:
		m.finish(tx, notice(t.ID, "", agent.End{Status: agent.TurnAnswered}), "") // The message tool has said it all.
	case strings.TrimSpace(r.Text) == "":
		m.fail(tx, "The model returned an empty answer. Send /retry to ask it again.")
	default:
		reply := r.Text
		if r.Truncated {
			reply += "\n\n(The answer stops here, at the model's output limit.)"
		}
		entry.End = &agent.End{Status: agent.TurnAnswered, Truncated: r.Truncated}
		m.finish(tx, entry, reply)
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
		// Left in the context, what the provider refused would fail every later turn too.
		tx.Announce(failed{turn: t.ID, reason: text})
		m.end(tx, text, agent.End{Status: agent.TurnFailed, Withdrawn: true})
		return
	}
	m.fail(tx, text)
}

func (r toolReturned) apply(m *machine, tx *tx) { m.closeCall(tx, r.outcome, r.output) }

func (r screened) apply(m *machine, tx *tx) {
	t := m.Turn
	t.Screened = true
	if !r.Handled {
		return
	}
	m.halt(tx, "a hook answered the request")
	if strings.TrimSpace(r.Reply) == "" {
		m.finish(tx, notice(t.ID, "", agent.End{Status: agent.TurnAnswered, Withdrawn: true}), "")
		return
	}
	// The hook may have kept the message from the model on purpose.
	m.finish(tx, notice(t.ID, r.Reply, agent.End{Status: agent.TurnAnswered, Withdrawn: true}), r.Reply)
}

// stallsMax is how often a dispatch that could not be prepared is tried again.
const stallsMax = 3

func (r unprepared) apply(m *machine, tx *tx) {
	t := m.Turn
	t.Steps -= r.steps
	if m.charged {
		t.Attempts, t.Owed, m.charged = t.Attempts-1, true, false
	}
	if m.stalls++; m.stalls <= stallsMax {
		m.retryAt = tx.Now.Add(actors.Backoff(m.stalls))
		return
	}
	m.fail(tx, "I could not read this conversation from the store ("+r.err.Error()+"). Send /retry, or /new to start afresh.")
}
