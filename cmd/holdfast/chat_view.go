package main

import (
	"cmp"
	"io"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
)

const cutMark = " [cut off]"

// chatView writes answers to out and all else to aside. Each committed answer
// appears once without a mark: a draft either grows into it or ends in cutMark.
type chatView struct {
	out, aside io.Writer
	err        error // from the first write to out that failed

	midLine bool
	down    bool

	// The response that is being drafted.
	turn     string
	shown    strings.Builder
	stripper stripper
}

func (v *chatView) draft(d *session.Draft) {
	if d.First {
		v.cut()
		v.turn = d.Turn
	}
	if d.Turn == v.turn {
		v.shown.WriteString(d.Text)
		v.write(v.stripper.strip(d.Text))
	}
}

func (v *chatView) entry(e *agent.Entry) {
	if e.Speaker != agent.Assistant && e.End != nil && e.Turn == v.turn {
		v.cut()
	}

	switch e.Speaker {
	case agent.Assistant:
		v.answer(e)
	case agent.User:
		v.note("> " + brief(e.Text()))
	case agent.ToolResult:
		if e.Outcome != agent.CallDone {
			v.note("  " + brief(string(e.Outcome)+": "+e.Text()))
		}
	case agent.Notice:
		if e.Approval != "" {
			v.note(escaped(e.Text()))
			return
		}
		if e.End == nil || e.End.Status != agent.TurnAnswered {
			v.note(e.Text())
			return
		}
		v.endLine()
		v.write(plain(e.Text()))
		v.endLine()
	}
}

// answer shows what the drafts have left out of a response.
func (v *chatView) answer(e *agent.Entry) {
	text, shown := e.Text(), v.shown.String()
	if rest, grew := strings.CutPrefix(text, shown); grew {
		v.write(v.stripper.strip(rest))
	} else if strings.TrimSpace(text) != strings.TrimSpace(shown) {
		v.cut()
		v.write(plain(text))
	}
	v.endDraft()

	for _, call := range e.Calls {
		v.note("→ " + brief(call.Name+" "+call.Arguments))
	}
	if e.End != nil && e.End.Truncated {
		v.note("[the answer stops here, at the model's output limit]")
	}
}

// cut marks the draft on show as void. The mark goes to out, which may be a file
// whose reader never sees aside.
func (v *chatView) cut() {
	if strings.TrimSpace(v.shown.String()) != "" {
		v.write(cutMark)
	}
	v.endDraft()
}

func (v *chatView) endDraft() {
	v.endLine()
	v.turn, v.stripper = "", inText
	v.shown.Reset()
}

// lost says, once for each outage, that the gateway is away.
func (v *chatView) lost() {
	v.cut()
	if !v.down {
		v.down = true
		v.note("[the gateway is away; reconnecting]")
	}
}

func (v *chatView) found() {
	if v.down {
		v.down = false
		v.note("[reconnected]")
	}
}

func (v *chatView) note(text string) {
	v.endLine()
	_, _ = io.WriteString(v.aside, plain(text)+"\n") // There is nowhere left to complain.
}

func (v *chatView) write(text string) {
	if text != "" {
		_, err := io.WriteString(v.out, text)
		v.err, v.midLine = cmp.Or(v.err, err), !strings.HasSuffix(text, "\n")
	}
}

func (v *chatView) endLine() {
	if v.midLine {
		v.write("\n")
	}
}
