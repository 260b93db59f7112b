package session

import (
	"errors"
	"fmt"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
)

// How many inputs may wait behind a session's turn, and how much text they may hold.
const (
	WaitingMax      = 1000
	waitingBytesMax = 40_000_000
)

// Why a session refuses an input.
var (
	ErrTombstoned = errors.New("this session is tombstoned")
	ErrQueueFull  = errors.New("this session already has 1000 messages waiting, or 40 MB; send it again later, or send /stop to clear them")
	ErrNoAgent    = errors.New("there is no such agent")
)

func (m *machine) Receive(tx *tx, msg message) error {
	switch {
	case msg.Input != nil:
		return m.admit(tx, msg.Input, msg.caller)
	case msg.step != nil:
		return m.admitNested(tx, msg.step)
	case msg.outside != nil:
		return m.hearOutside(tx, msg.outside)
	case msg.delete:
		return m.delete(tx)
	case msg.expiry != nil:
		m.expire(tx, msg.expiry)
	case msg.Ended != nil:
		m.childEnded(msg.Ended)
	case msg.Cancel != "":
		m.cancelErrand(tx, msg.Cancel)
	case msg.Relay != nil:
		m.relayed(tx, *msg.Relay)
	case msg.Post != nil:
		m.append(tx, agent.Entry{Speaker: agent.Notice, Job: msg.Post.Job, Parts: agent.Text(msg.Post.Text)})
	case msg.Undelivered != nil:
		m.undelivered(tx, msg.Undelivered)
	}
	return nil
}

func (m *machine) admit(tx *tx, input *Input, caller *caller) error {
	refusal := m.refusal(tx, input)
	if refusal != nil {
		tx.Announce(refused{turn: input.Turn, reason: refusal})
	} else if err := m.takeRoom(tx, input, caller); err != nil {
		m.turnAway(tx, input, err)
		return err
	}
	if caller != nil {
		if refusal != nil {
			return refusal
		}
		caller.record(&tx.Writes, m.name, input.Turn)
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
	case input.Errand != nil && input.Errand.Continues && m.Last == 0 && tx.Waiting() == 0:
		return fmt.Errorf("there is %w as %s", ErrNoSession, m.name)
	case m.Tombstone != nil && input.Errand != nil:
		return fmt.Errorf("%w: %s", ErrTombstoned, m.Tombstone.Reason)
	case m.Tombstone != nil:
		return fmt.Errorf("%w: %s. %s", ErrTombstoned, m.Tombstone.Reason, tombstoneCure)
	case !known:
		return fmt.Errorf("%w as %q in the config", ErrNoAgent, m.name.Agent())
	case input.Errand != nil && input.Errand.Background:
		if err := m.service.Quotas.Of(m.tenant).CheckStorage(); err != nil {
			return err
		}
	}
	size := input.Bytes()
	for waiting := range tx.Postponed() {
		size += waiting.Input.Bytes()
	}
	if tx.Waiting() >= WaitingMax || size > waitingBytesMax {
		return ErrQueueFull
	}
	return nil
}

// refuse ends an input that was already acknowledged, so it is kept and answered.
func (m *machine) refuse(tx *tx, input *Input, reason error) {
	text := "That message was not run, because " + reason.Error()
	m.skip(tx, input, agent.TurnRefused, text)
	if input.Errand != nil {
		return // Its owner has been told.
	}
	if m.Tombstone == nil || m.Tombstone.remind(tx.Now) {
		m.say(tx, input.Origin, delivery.Remark, text)
	}
}

func (m *machine) undelivered(tx *tx, failed *delivery.Undelivered) {
	m.append(tx, agent.Entry{Speaker: agent.Notice, Parts: agent.Text(fmt.Sprintf("Delivery %s failed: %s", failed.Delivery, failed.Reason))})
	if !sameRoute(m.name.Route(), &failed.Route) {
		m.note(tx, "", fmt.Sprintf("Your message to another chat, delivery %s, could not be delivered.", failed.Delivery))
		return
	}
	m.Undelivered = true
	m.note(tx, "", "One of your earlier replies could not be delivered to the chat. The user can get it with /resend.")
}
