package session

import (
	"cmp"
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
	CommandCompact Command = "compact"
	CommandModel   Command = "model"
	CommandUpdate  Command = "update"
	CommandHelp    Command = "help"
	// CommandStart is what Telegram sends when a person first opens the bot.
	CommandStart Command = "start"
)

// HelpText is the answer to /help.
const HelpText = `Write to me, and I answer. These commands act at once:
/new or /reset: start afresh
/stop: stop the work in progress, its subagents and commands, and what waits behind it
/status: show what I am doing
/resend: send again a reply that may not have arrived
/retry: take up the last request that got no answer
/recover: go on after I have given up on a request
/approve, /deny: decide on a call that waits; add "always" to approve it for good
/compact: summarise the conversation so far, to make room; add what to keep in mind
/model: show or change the model
/update: install a new release of the gateway, if you run it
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
		CommandRetry, CommandApprove, CommandDeny, CommandCompact, CommandModel, CommandUpdate, CommandHelp, CommandStart,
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
	if input.repeatsEffect(tx.DoubtBefore) {
		m.answer(tx, input, staleCommandText)
		return
	}

	switch input.Command {
	case CommandNew, CommandReset:
		m.answerOrGoOn(tx, input, m.reset(tx, input.Origin))
	case CommandStop:
		m.answer(tx, input, cmp.Or(m.stop(tx, input.Origin), "Nothing is running."))
	case CommandStatus:
		m.answer(tx, input, m.status(tx, input.Origin))
	case CommandResend:
		m.resend(tx, input)
	case CommandRecover, CommandRetry:
		m.takeUp(tx, input)
	case CommandApprove, CommandDeny:
		m.decide(tx, input)
	case CommandCompact:
		m.compactOnRequest(tx, input)
	case CommandModel:
		m.answer(tx, input, m.chooseModel(input))
	case CommandUpdate:
		m.answer(tx, input, m.askUpdate(tx, input))
	default:
		m.answer(tx, input, HelpText)
	}
}

func (m *machine) answer(tx *tx, input *Input, text string) {
	m.say(tx, input.Origin, delivery.Remark, text)
	m.appendEnd(tx, input.Origin, notice(input.Turn, text, agent.End{Status: agent.TurnAnswered}))
}

func (m *machine) answerOrGoOn(tx *tx, input *Input, text string) {
	if input.empty() {
		m.answer(tx, input, text)
		return
	}
	m.say(tx, input.Origin, delivery.Remark, text)
	m.append(tx, agent.Entry{Speaker: agent.Notice, Parts: agent.Text(text)})
	m.begin(tx, input)
}

// stop cancels the turn, all that waits behind it and all that the session has
// started, and says what it did. It returns "" if there was nothing.
func (m *machine) stop(tx *tx, by Origin) string {
	scripts := m.dropScripts(tx, func(*script) bool { return true })
	m.dropSaved(tx)
	if m.Turn == nil && tx.Waiting() == 0 && scripts == 0 && !slices.ContainsFunc(m.Children, func(c child) bool { return !c.Stopping }) {
		return ""
	}
	if chat := m.waitingChat(tx); chat != nil && !sameRoute(chat.Route, by.Route) {
		m.say(tx, *chat, delivery.Reply, "The operator has stopped my work here, so what you asked for is not done.")
	}
	text := "Stopped."
	if children := m.stopChildren(tx, everyChild); children > 0 {
		text = "Stopped, with " + count(children, "subagent or background command", "subagents or background commands") + "."
	}
	if m.Turn != nil {
		m.cancel(tx, "the user stopped the turn", "Stopped on request.")
	}
	if waiting := m.skipWaiting(tx, agent.TurnCancelled, "Cancelled before it ran."); waiting > 0 {
		text += " " + count(waiting, "waiting message was", "waiting messages were") + " cancelled."
	}
	return text
}

// waitingChat returns the origin of some work that the session's chat waits for, or nil.
func (m *machine) waitingChat(tx *tx) *Origin {
	if m.Turn != nil && m.Turn.watchedIn() != nil {
		return &m.Turn.Origin
	}
	for waiting := range tx.Postponed() {
		if waiting.Input.Origin.Route != nil && waiting.Input.Errand == nil {
			return &waiting.Input.Origin
		}
	}
	for _, c := range m.Children {
		if !c.Stopping && c.Origin.Route != nil && !m.transient() {
			return &c.Origin
		}
	}
	return nil
}

// reset starts a new conversation. The old one stays in the transcript.
func (m *machine) reset(tx *tx, by Origin) string {
	text := strings.TrimSpace(m.stop(tx, by) + " Started a new conversation.")
	m.forget()
	m.Tombstone = nil
	return text
}

// forget gives the model an empty context, and the session a new tree.
func (m *machine) forget() {
	m.Resets++
	m.Base, m.Unfinished, m.Instructions = m.Last, nil, ""
	m.Context, m.Compaction, m.Trees = 0, nil, nil
	m.Doubts = nil
}

func (m *machine) resend(tx *tx, input *Input) {
	if input.Origin.Route == nil {
		m.answer(tx, input, "There is nothing to resend: every answer here stays in the session.")
		return
	}
	m.Undelivered = false
	delivery.Resend(&tx.Writes, *input.Origin.Route, agent.TextOf(input.Parts))
}
