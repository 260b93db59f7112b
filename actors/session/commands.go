package session

import (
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
	CommandRetry   Command = "retry"
	CommandApprove Command = "approve"
	CommandDeny    Command = "deny"
	CommandHelp    Command = "help"
	// CommandStart is what Telegram sends when a person first opens the bot.
	CommandStart Command = "start"
)

const helpText = `Write to me, and I answer. These commands act at once:
/new or /reset: start afresh
/stop: stop the work in progress, and what waits behind it
/status: show what I am doing
/resend: send again a reply that may not have arrived
/retry: take up the last request that got no answer
/recover: go on after I have given up on a request
/approve, /deny: decide on a call that waits; add "always" to approve it for good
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
	known := []Command{
		CommandNew, CommandReset, CommandStop, CommandStatus, CommandResend, CommandRecover,
		CommandRetry, CommandApprove, CommandDeny, CommandHelp, CommandStart,
	}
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
	case CommandRecover, CommandRetry:
		m.takeUp(tx, input)
	case CommandApprove, CommandDeny:
		m.decide(tx, input)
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
		m.cancel(tx, "the user stopped the turn", "Stopped on request.")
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
	m.Base, m.Tombstone, m.Unfinished, m.Notes, m.Instructions = m.Last, nil, nil, nil, ""
	return text
}

// takeUp goes on with the last request that got no answer, and lifts any tombstone.
// The turn has a new budget, the authority of whoever asks, and the old doubts.
func (m *machine) takeUp(tx *tx, input *Input) {
	left := m.Unfinished
	switch {
	case left == nil && input.Command == CommandRecover:
		m.answer(tx, input, "There is nothing to recover: this session is working normally.")
		return
	case left == nil:
		m.answer(tx, input, "There is nothing to retry: no request was left without an answer.")
		return
	}

	note := "The user asks you to take up the request that ended without an answer."
	if m.Tombstone != nil {
		m.Revision++
		note += " It may be what brought the gateway down, so consider another way to do it."
	}
	m.Turns++
	m.Tombstone, m.Unfinished = nil, nil
	m.Turn = &turn{ID: input.Turn, Origin: input.Origin, Open: tx.Waiting() == 0, Input: left.Input, Doubts: left.Doubts, Note: note}
	if len(input.Parts) > 0 {
		m.flushNotes(tx)
		m.Turn.Input = m.appendInput(tx, input.Turn, input)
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
