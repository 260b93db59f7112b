package session

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

// Command is an instruction to the session itself. It skips the queue, and no
// model sees it.
type Command string

// The commands.
const (
	CommandNew     Command = "new"
	CommandReset   Command = "reset"
	CommandStop    Command = "stop"
	CommandStatus  Command = "status"
	CommandResend  Command = "resend"
	CommandRecover Command = "recover"
	CommandHelp    Command = "help"
	// CommandStart is what Telegram sends when a person first opens the bot.
	CommandStart Command = "start"
)

const helpText = `Write to me, and I answer. These commands act at once:
/new or /reset: start afresh
/stop: stop the work in progress, and what waits behind it
/status: show what I am doing
/resend: send again a reply that may not have arrived
/recover: go on after I have given up on a request
/help: show this list`

// ParseCommand returns the command that text begins with and the rest of text,
// or no command and all of it.
func ParseCommand(text string) (_ Command, rest string) {
	after, ok := strings.CutPrefix(strings.TrimSpace(text), "/")
	if !ok {
		return "", text
	}
	word := after
	if end := strings.IndexAny(after, " \t\r\n\u3000"); end >= 0 {
		word, rest = after[:end], strings.TrimSpace(after[end:])
	}
	command := Command(strings.ToLower(word))
	known := []Command{CommandNew, CommandReset, CommandStop, CommandStatus, CommandResend, CommandRecover, CommandHelp, CommandStart}
	if !slices.Contains(known, command) {
		return "", text
	}
	return command, rest
}

// command carries out a command. Text after /new or /reset is the first message
// of the new conversation.
func (m *machine) command(tx *tx, input *Input) {
	if input.Origin.Group && input.Origin.Role == config.RoleGuest && input.Command != CommandHelp {
		m.answer(tx, input, "In a group, only owners and members can use that command.")
		return
	}

	switch input.Command {
	case CommandNew, CommandReset:
		m.answerOrGoOn(tx, input, m.reset(tx))
	case CommandStop:
		m.answer(tx, input, m.stop(tx))
	case CommandStatus:
		m.answer(tx, input, m.status(tx))
	case CommandResend:
		m.resend(tx, input)
	case CommandRecover:
		m.recover(tx, input)
	default:
		m.answer(tx, input, helpText)
	}
}

func (m *machine) answer(tx *tx, input *Input, text string) {
	m.say(tx, input.Origin, delivery.Remark, text)
	m.appendEnd(tx, input.Origin, notice(input.Turn, text, agent.End{Status: agent.TurnAnswered}))
}

func (m *machine) answerOrGoOn(tx *tx, input *Input, text string) {
	if len(input.Parts) == 0 {
		m.answer(tx, input, text)
		return
	}
	m.say(tx, input.Origin, delivery.Remark, text)
	m.append(tx, agent.Entry{Speaker: agent.Notice, Parts: agent.Text(text)})
	m.begin(tx, input)
}

// stop cancels the turn and all that waits behind it, and says what it did.
func (m *machine) stop(tx *tx) string {
	if m.Turn == nil && tx.Waiting() == 0 {
		return "Nothing is running."
	}
	if m.Turn != nil {
		m.halt(tx, "the user stopped the turn")
		m.finish(tx, notice(m.Turn.ID, "Stopped on request.", agent.End{Status: agent.TurnCancelled}))
	}
	if waiting := m.skipWaiting(tx, agent.TurnCancelled, "Cancelled before it ran."); waiting > 0 {
		return "Stopped. " + count(waiting, "waiting message was", "waiting messages were") + " cancelled."
	}
	return "Stopped."
}

// reset starts a new conversation. The old one stays in the transcript.
func (m *machine) reset(tx *tx) string {
	text := "Started a new conversation."
	if m.Turn != nil || tx.Waiting() > 0 {
		text = m.stop(tx) + " " + text
	}
	m.Revision++
	m.Base, m.Tombstone, m.Notes, m.Instructions = m.Last, nil, nil, ""
	return text
}

// recover lifts a tombstone, and goes on with its work in a turn that has a new
// budget and the old doubts.
func (m *machine) recover(tx *tx, input *Input) {
	if m.Tombstone == nil {
		m.answer(tx, input, "There is nothing to recover: this session is working normally.")
		return
	}
	m.Revision++
	m.Turns++
	m.Turn = &turn{ID: input.Turn, Origin: input.Origin, Doubts: m.Tombstone.Doubts}
	m.Tombstone = nil
	m.Turn.Note = "The user asks you to take up the request that was given up. It may be what brought the gateway down, so consider another way to do it."
	if len(input.Parts) > 0 {
		m.flushNotes(tx)
		m.appendInput(tx, input)
	}
}

func (m *machine) resend(tx *tx, input *Input) {
	if input.Origin.Route == nil {
		m.answer(tx, input, "There is nothing to resend: every answer here stays in the session.")
		return
	}
	m.Undelivered = false
	delivery.Resend(&tx.Writes, *input.Origin.Route)
}

func (m *machine) status(tx *tx) string {
	settings := m.settings().Config.Agents[m.name.Agent()]
	lines := []string{
		fmt.Sprintf("Agent: %s, on `%s`, with %s access", m.name.Agent(), settings.Model, settings.Access),
		"State: " + m.activity(tx),
	}
	if waiting := tx.Waiting(); waiting > 0 {
		lines = append(lines, "Waiting: "+count(waiting, "message", "messages"))
	}
	lines = append(lines, fmt.Sprintf("So far: %s, %d tokens in, %d out", count(m.Turns, "turn", "turns"), m.Usage.Input, m.Usage.Output))
	return strings.Join(lines, "\n")
}

func (m *machine) activity(tx *tx) string {
	switch {
	case m.Tombstone != nil:
		return "tombstoned, because " + m.Tombstone.Reason + ". " + tombstoneCure
	case m.running() && m.Turn.InFlight == calling:
		return fmt.Sprintf("running `%s`, at step %d", m.Turn.Calls[0].Name, m.Turn.Steps)
	case m.running():
		return fmt.Sprintf("waiting for the model, at step %d", m.Turn.Steps)
	case m.Turn != nil || tx.Waiting() > 0:
		return "waiting for its turn to run"
	}
	return "idle"
}
