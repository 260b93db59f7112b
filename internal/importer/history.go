package importer

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
)

const nameBytesMax = 100

// losses counts what transcripts held and entries do not.
type losses struct{ passing, abandoned, reasoning, media, cut, unknown int }

// history makes a session's past from OpenClaw's events. Whatever they hold, each call is
// followed by exactly one result, and the model never starts reading between the two.
type history struct {
	session.Past
	images map[*agent.Image][]byte // yet to be stored
	losses *losses
	zone   *time.Location
	blank  func(string) string
	bytes  int // of its texts and images

	now     time.Time
	turn    string
	waiting bool // the turn has no answer yet
	calls   int
	open    []openCall
	before  map[string]uint64 // by event, the number of the entry before it
	summary uint64            // the newest
}

type openCall struct{ theirs, ours string }

func (h *history) read(transcript openclaw.Transcript) {
	h.losses.abandoned += transcript.Abandoned
	for i, events := range transcript.Windows {
		if i > 0 {
			h.reset("")
		}
		h.before = make(map[string]uint64, len(events))
		for _, event := range events {
			h.now = event.Time.In(h.zone)
			h.take(event)
		}
	}
	if h.closeCalls(); h.waiting {
		h.add(agent.Entry{Speaker: agent.Notice, Parts: agent.Text("It was not answered before the move from OpenClaw."), End: &agent.End{Status: agent.TurnInterrupted}})
	}
}

func (h *history) take(event *openclaw.Event) {
	start, unknown := h.last(), h.losses.unknown
	switch event.Type {
	case "message":
		h.message(&event.Message)
	case "custom_message":
		h.aside(h.parts(event.Content))
	case "branch_summary":
		h.aside(agent.Text(h.text(event.Summary)))
	case "compaction":
		h.closeCalls()
		h.Base = max(h.Base, h.startOf(event.FirstKept))
		h.add(agent.Entry{Speaker: agent.Summary, Parts: agent.Text(cmp.Or(h.text(event.Summary), "(none)"))})
		h.summary = h.last()
	case "reset":
		h.reset(event.FirstKept)
	}
	if event.Odd {
		h.losses.unknown = max(h.losses.unknown, unknown+1)
	}
	if event.ID != "" {
		h.before[event.ID] = start
	}
}

func (h *history) last() uint64 { return uint64(len(h.Entries)) }

func (h *history) add(entry agent.Entry) {
	entry.Seq, entry.Time, entry.Turn = h.last()+1, h.now, h.turn
	h.Entries = append(h.Entries, entry)
}

// startOf returns the base from which the model reads an event, with the call that it answers.
func (h *history) startOf(event string) uint64 {
	base, found := h.before[event]
	if !found {
		return h.last()
	}
	for base < h.last() && h.Entries[base].Speaker == agent.ToolResult {
		base--
	}
	return base
}

func (h *history) reset(firstKept string) {
	if h.closeCalls(); h.last() == 0 {
		return
	}
	h.Base, h.waiting = max(h.Base, h.summary, h.startOf(firstKept)), false
	h.add(agent.Entry{Speaker: agent.Notice, Parts: agent.Text("Started a new conversation.")})
}

func (h *history) closeCalls() {
	for _, call := range h.open {
		h.add(agent.Entry{Speaker: agent.ToolResult, CallID: call.ours, Outcome: agent.CallUnknown, Parts: agent.Text("(OpenClaw recorded no result. It may have run.)")})
	}
	h.open = nil
}

// aside adds what neither a person nor the model said. The model reads it as data.
func (h *history) aside(parts []agent.Part) {
	if text := agent.TextOf(parts); text != "" {
		h.closeCalls()
		h.add(agent.Entry{Speaker: agent.Note, Parts: agent.Text("OpenClaw added this here:\n" + agent.Quoted(text))})
	}
}

func (h *history) message(m *openclaw.Message) {
	parts := h.parts(m.Content)
	switch {
	case m.Role == "toolResult":
		h.result(m, parts)
	case m.Role != "user" && m.Role != "assistant":
		h.losses.unknown++
	case m.Excluded, m.Role == "assistant" && m.Provider == "openclaw": // It is the gateway's copy of something that it sent.
		if len(parts) > 0 && len(h.open) == 0 {
			h.add(agent.Entry{Speaker: agent.Notice, Parts: agent.Text(agent.TextOf(parts))})
		}
	case m.Role == "assistant":
		h.answer(m, parts)
	case m.Provenance.Kind != "" && m.Provenance.Kind != "external_user":
		h.aside(parts)
	default:
		h.request(m, parts)
	}
}

func (h *history) request(m *openclaw.Message, parts []agent.Part) {
	if files := len(m.Facts.Media); files > 0 && !slices.ContainsFunc(parts, func(p agent.Part) bool { return p.Image != nil }) {
		h.losses.media += files
		parts = append(parts, agent.Part{Text: lostFile})
	}
	if len(parts) == 0 {
		return
	}
	if m.Facts.IsOwner != nil && !*m.Facts.IsOwner {
		h.Least = config.RoleGuest
	}
	h.closeCalls()
	h.turn, h.waiting = fmt.Sprintf("openclaw-%d", h.last()+1), true
	h.add(agent.Entry{Speaker: agent.User, Parts: parts, Sender: agent.Clip(cmp.Or(m.Facts.Name, m.Facts.Sender), nameBytesMax)})
}

func (h *history) answer(m *openclaw.Message, parts []agent.Part) {
	entry := agent.Entry{Speaker: agent.Assistant, Parts: agent.Text(agent.TextOf(parts))}
	if m.Provider != "" && m.Model != "" {
		entry.Model = providerID(m.Provider) + "/" + m.Model
	}
	var open []openCall
	for _, block := range m.Content {
		if block.Type == "toolCall" {
			h.calls++
			id := fmt.Sprintf("c%08d", h.calls) // Nine letters and digits suit every server.
			open = append(open, openCall{block.ID, id})
			entry.Calls = append(entry.Calls, agent.Call{ID: id, Name: cmp.Or(block.Name, "unnamed"), Arguments: cmp.Or(h.text(string(block.Arguments)), "{}")})
		}
	}
	if len(entry.Parts)+len(entry.Calls) == 0 {
		return
	}
	if len(open) == 0 && h.waiting {
		entry.End, h.waiting = &agent.End{Status: agent.TurnAnswered}, false
	}
	h.closeCalls()
	h.add(entry)
	h.open = open
}

func (h *history) result(m *openclaw.Message, parts []agent.Part) {
	i := slices.IndexFunc(h.open, func(call openCall) bool { return call.theirs == m.CallID })
	if i < 0 {
		if len(h.open) == 0 {
			h.aside(parts)
		} else {
			h.losses.unknown++
		}
		return
	}
	entry := agent.Entry{Speaker: agent.ToolResult, CallID: h.open[i].ours, Outcome: agent.CallDone, Parts: parts}
	if m.IsError {
		entry.Outcome = agent.CallFailed
	}
	h.open = slices.Delete(h.open, i, i+1)
	h.add(entry)
}
