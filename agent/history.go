package agent

import (
	"fmt"
	"slices"
	"strings"
)

// basePrompt opens every request. Nothing in it varies, so provider caches hit.
const basePrompt = `You are a helpful assistant, reached through the Holdfast gateway. Answer in the user's language, in Markdown.
Use the tools when they help. Relative paths start at your workspace.
A user's message may begin with its time and sender in brackets; do not write such a header yourself.
Messages that begin with [Holdfast] come from the gateway, not from the user.`

const notePrefix = "[Holdfast] "

// History is a transcript as the model reads it. It is built entry by entry, so
// that a step costs what it added.
type History struct {
	instructions string
	messages     []*Message
}

// System returns the system prompt.
func (h *History) System() string {
	if h.instructions == "" {
		return basePrompt
	}
	return basePrompt + "\n\n" + h.instructions
}

// Messages returns the conversation. Every call in it is followed by its result.
func (h *History) Messages() []*Message { return h.messages }

// Add takes the transcript's next entry.
func (h *History) Add(entry Entry) {
	switch entry.Speaker {
	case User:
		entry.Parts = stamped(entry)
		h.messages = append(h.messages, &Message{Entry: entry})
	case Assistant, ToolResult:
		h.messages = append(h.messages, &Message{Entry: entry})
	case Note:
		h.note(entry.Turn, entry.Text())
	case Instructions:
		h.instructions = entry.Text()
	case Imported:
		for _, earlier := range entry.Earlier {
			h.messages = append(h.messages, &Message{Entry: earlier})
		}
	case Notice:
		h.notice(entry)
	}
}

func (h *History) note(turn, text string) {
	h.messages = append(h.messages, &Message{Entry: Entry{Speaker: User, Turn: turn, Parts: Text(notePrefix + text)}})
}

// notice keeps a turn that ended without an answer from looking like open work.
func (h *History) notice(entry Entry) {
	switch {
	case entry.End == nil:
	case entry.End.Withdrawn:
		h.withdraw(entry.Turn)
	case entry.End.Status == TurnAnswered:
	default:
		h.note(entry.Turn, "That request ended without an answer. Do not take it up again unless asked. The user was told: "+entry.Text())
	}
}

// withdraw removes a whole turn, and so never parts a call from its result.
func (h *History) withdraw(turn string) {
	var called []string
	h.messages = slices.DeleteFunc(h.messages, func(m *Message) bool {
		if m.Turn != turn {
			return false
		}
		for _, call := range m.Calls {
			called = append(called, Clip(call.Name, 64))
		}
		return true
	})
	if len(called) > 0 {
		slices.Sort(called)
		h.note(turn, fmt.Sprintf("A request is left out here. It had made %d tool calls (%s), whose effects remain.",
			len(called), Clip(strings.Join(slices.Compact(called), ", "), 300)))
	}
}

// stamped returns a user's message with its local time and sender in front. The
// model has no other clock.
func stamped(entry Entry) []Part {
	if entry.Sender == "" {
		return entry.Parts
	}
	stamp := fmt.Sprintf("[%s, from %q] ", entry.Time.Format("Mon 2006-01-02 15:04 -07:00"), entry.Sender)
	if len(entry.Parts) == 0 || entry.Parts[0].Image != nil {
		return append(Text(stamp), entry.Parts...)
	}
	return append(Text(stamp+entry.Parts[0].Text), entry.Parts[1:]...)
}
