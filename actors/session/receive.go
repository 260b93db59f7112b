package session

import (
	"errors"
	"fmt"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
)

// WaitingMax is how many inputs may wait behind a session's turn.
const WaitingMax = 1000

// Why a session refuses an input.
var (
	ErrTombstoned = errors.New("this session is tombstoned")
	ErrQueueFull  = fmt.Errorf("this session already has %d messages waiting; send it again later, or send /stop to clear them", WaitingMax)
	ErrNoAgent    = errors.New("there is no such agent")
)

func (m *machine) Receive(tx *tx, msg message) error {
	if msg.Undelivered != nil {
		m.undelivered(tx, msg.Undelivered)
		return nil
	}
	input := msg.Input
	if input == nil {
		return nil
	}

	refusal := m.refusal(tx, input)
	if refusal != nil {
		tx.Announce(refused{turn: input.Turn, reason: refusal})
	}
	if msg.caller != nil {
		if refusal != nil {
			return refusal
		}
		msg.caller.record(&tx.Writes, m.name, input.Turn)
	}

	switch {
	case refusal != nil:
		m.refuse(tx, input, refusal)
	case input.Command != "":
		m.command(tx, input)
	default:
		tx.Postpone()
	}
	return nil
}

// refusal returns why the session cannot take an input, or nil.
func (m *machine) refusal(tx *tx, input *Input) error {
	_, known := m.settings().Config.Agents[m.name.Agent()]
	switch {
	case input.Command != "":
		return nil
	case m.Tombstone != nil:
		return fmt.Errorf("%w: %s. %s", ErrTombstoned, m.Tombstone.Reason, tombstoneCure)
	case !known:
		return fmt.Errorf("%w as %q in the config", ErrNoAgent, m.name.Agent())
	case tx.Waiting() >= WaitingMax:
		return ErrQueueFull
	}
	return nil
}

// refuse ends an input that was already acknowledged, so it is kept and answered.
func (m *machine) refuse(tx *tx, input *Input, reason error) {
	text := "That message was not run, because " + reason.Error()
	m.skip(tx, input, agent.TurnRefused, text)
	if m.Tombstone == nil || m.Tombstone.remind(tx.Now) {
		m.say(tx, input.Origin, delivery.Remark, text)
	}
}

func (m *machine) undelivered(tx *tx, failed *delivery.Undelivered) {
	m.Undelivered = true
	m.append(tx, agent.Entry{Speaker: agent.Notice, Parts: agent.Text("A reply could not be delivered: " + failed.Reason)})
	m.note("One of your earlier replies could not be delivered to the chat. The user can get it with /resend.")
}
