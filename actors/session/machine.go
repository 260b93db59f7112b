package session

import (
	"errors"
	"fmt"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// WaitingMax is how many inputs may wait behind a session's turn.
const WaitingMax = 1000

// Why a session refuses an input.
var (
	ErrTombstoned = errors.New("this session is tombstoned")
	ErrQueueFull  = fmt.Errorf("this session already has %d messages waiting; send it again later, or send /stop to clear them", WaitingMax)
	ErrNoAgent    = errors.New("there is no such agent")
)

type tx = actors.Tx[message, effect, fact]

// machine is the rules of a session.
type machine struct {
	state

	service *Service
	tenant  persistence.Tenant
	name    Name

	// since is when this incarnation started what is in flight. If it is zero,
	// whatever is in flight was interrupted.
	since time.Time
}

func (m *machine) settings() *Settings { return m.service.settings.Load() }

func (m *machine) running() bool { return !m.since.IsZero() }

func (m *machine) interrupted() bool {
	return m.Turn != nil && m.Turn.InFlight != between && !m.running()
}

// Start leaves an interrupted turn to Advance, so that a /stop in the inbox comes first.
func (*machine) Start(*tx) {}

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

func (m *machine) Return(tx *tx, r result) {
	m.land(tx.Now)
	m.Turn.InFlight = between
	r.apply(m, tx)
}

// land stops the clock on what is in flight.
func (m *machine) land(now time.Time) {
	if m.running() {
		m.Turn.Spent += now.Sub(m.since)
		m.since = time.Time{}
	}
}

func (m *machine) Advance(tx *tx) {
	switch {
	case !m.running():
	case !tx.Now.Before(m.deadline()):
		m.timeOut(tx)
	case tx.Phase == actors.Aborting:
		m.abort(tx)
	}

	for !m.running() && !tx.Full() {
		switch {
		case m.interrupted() && m.Turn.Attempts >= m.settings().Config.Recovery.Attempts:
			m.entomb(tx)
		case !m.mayRun(tx):
			tx.Release(m.service.slots)
			return
		case !tx.Take(m.service.slots):
			return
		case m.Turn == nil:
			m.begin(tx, tx.Next().Input)
		case m.interrupted():
			m.resume(tx)
		default:
			m.proceed(tx)
		}
	}
}

// mayRun reports whether there is work that the phase allows. In a drain no turn
// starts, and a chat turn parks; one with a waiting API caller runs to its end.
func (m *machine) mayRun(tx *tx) bool {
	switch tx.Phase {
	case actors.Running:
		return m.Turn != nil || tx.Waiting() > 0
	case actors.Draining:
		return m.Turn != nil && !m.interrupted() && m.Turn.Origin.Route == nil
	}
	return false
}

func (m *machine) deadline() time.Time {
	return m.since.Add(m.settings().Config.Limits.TurnTime - m.Turn.Spent)
}

func (m *machine) Agenda() actors.Agenda {
	agenda := actors.Agenda{
		Stored: persistence.Agenda{Busy: m.Turn != nil},
		Spent:  m.name.Channel() == ChannelOnce,
	}
	if m.running() {
		agenda.Timer, agenda.Working = m.deadline(), true
	}
	return agenda
}
