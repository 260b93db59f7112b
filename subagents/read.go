package subagents

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	listedMax     = 100
	historyUsual  = 30
	historyMax    = 200
	entryBytesMax = 4000
	// resultBytesMax leaves room, within a tool's output, for how to get the rest.
	resultBytesMax = agent.ToolOutputBytesMax - 1<<10
)

// Sessions is what the tools that read need of the sessions.
type Sessions interface {
	Get(context.Context, persistence.Tenant, session.Name) (session.Summary, error)
	List(ctx context.Context, tenant persistence.Tenant, after session.Name, limit int) ([]session.Summary, error)
	Entries(context.Context, persistence.Tenant, session.Name, session.Page) ([]agent.Entry, error)
}

// Readers returns sessions_list and sessions_history. They ask for the sessions when they run.
func Readers(sessions func() Sessions) []agent.Tool {
	return []agent.Tool{
		reader("sessions_list", "List your subagents and their doubtful calls. all: every session, for an owner.",
			`{"type":"object","properties":{"all":{"type":"boolean"},"after":{"type":"string"}}}`, sessions, list),
		reader("sessions_history", "Read a session's newest messages. before: an entry number. full: uncut.",
			`{"type":"object","properties":{"sessionKey":{"type":"string"},"limit":{"type":"integer"},"before":{"type":"integer"},"includeTools":{"type":"boolean"},"full":{"type":"boolean"}},"required":["sessionKey"]}`,
			sessions, history),
	}
}

func reader[A any](name, description, schema string, sessions func() Sessions, run func(context.Context, Sessions, agent.Scope, A) (string, error)) agent.Tool {
	return agent.Tool{
		ToolSpec: agent.ToolSpec{Name: name, Description: description, Parameters: json.RawMessage(schema)},
		Replay:   agent.Safe,
		Needs:    config.AccessReadOnly,
		Run: func(ctx context.Context, scope agent.Scope, arguments json.RawMessage) (string, error) {
			args, err := agent.DecodeArguments[A](arguments)
			if err != nil {
				return "", err
			}
			return run(ctx, sessions(), scope, args)
		},
	}
}

type listArguments struct {
	All   bool   `json:"all"`
	After string `json:"after"`
}

type row struct {
	Session session.Name `json:"sessionKey"`
	Label   string       `json:"label,omitempty"`
	State   string       `json:"state"`
	Reason  string       `json:"reason,omitempty"`
	Doubts  []string     `json:"outcomeUnknown,omitempty"`
}

func list(ctx context.Context, sessions Sessions, scope agent.Scope, args listArguments) (string, error) {
	prefix := scope.Tree
	if args.All && scope.Role == config.RoleOwner {
		prefix = scope.Agent + ":"
	}
	summaries, err := sessions.List(ctx, scope.Tenant, session.Name(max(prefix, args.After)), listedMax+1)
	if err != nil {
		return "", err
	}

	var out strings.Builder
	for i, s := range summaries {
		if !strings.HasPrefix(string(s.Name), prefix) {
			break
		}
		line := actors.Encode(rowOf(s))
		if i > 0 && (i == listedMax || out.Len()+len(line) > resultBytesMax) {
			fmt.Fprintf(&out, "There are more: call again with after=%q.\n", summaries[i-1].Name)
			break
		}
		out.Write(append(line, '\n'))
	}
	return cmp.Or(out.String(), "There are none."), nil
}

func rowOf(s session.Summary) row {
	r := row{Session: s.Name, State: string(s.State), Reason: s.Reason}
	if d := s.Delegate; d != nil {
		r.Label, r.State = d.Label, string(d.State)
		for _, doubt := range d.Doubts {
			r.Doubts = append(r.Doubts, doubt.String())
		}
	}
	return r
}

type historyArguments struct {
	Session string `json:"sessionKey"`
	Limit   int    `json:"limit"`
	Before  uint64 `json:"before"`
	Tools   bool   `json:"includeTools"`
	Full    bool   `json:"full"`
}

func history(ctx context.Context, sessions Sessions, scope agent.Scope, args historyArguments) (string, error) {
	name, err := session.ParseName(args.Session, scope.Agent)
	own := args.Session == scope.Session || strings.HasPrefix(args.Session, scope.Tree)
	if err != nil || name.Agent() != scope.Agent || (!own && scope.Role != config.RoleOwner) {
		// One that is out of reach looks like one that is not there.
		return "", fmt.Errorf("%w as %q", session.ErrNoSession, agent.Clip(args.Session, 200))
	}
	summary, err := sessions.Get(ctx, scope.Tenant, name)
	if err != nil {
		return "", err
	}

	last := summary.LastSeq
	if args.Before > 0 {
		last = min(last, args.Before-1)
	}
	limit := uint64(min(cmp.Or(max(args.Limit, 0), historyUsual), historyMax))
	after := last - min(last, limit)
	entries, err := sessions.Entries(ctx, scope.Tenant, name, session.Page{After: after, Limit: int(limit)})
	// Where retention has taken the earlier ones, the page begins later.
	if entries = slices.DeleteFunc(entries, func(e agent.Entry) bool { return e.Seq > last }); len(entries) == 0 {
		return "There are no such entries.", err
	}
	return render(entries, args), err
}

// render returns as many of the newest entries as fit, oldest first.
func render(entries []agent.Entry, args historyArguments) string {
	each := entryBytesMax
	if args.Full {
		each = resultBytesMax
	}
	var lines []string
	var oldest uint64
	size := 0
	for _, entry := range slices.Backward(entries) {
		text := entry.Text()
		if args.Tools {
			for _, call := range entry.Calls {
				text += "\n(calls " + call.Name + " " + call.Arguments + ")"
			}
		}
		line := fmt.Sprintf("#%d %s: %s", entry.Seq, strings.TrimSpace(string(entry.Speaker)+" "+string(entry.Outcome)), agent.Clip(text, each))
		if size += len(line); size > resultBytesMax && len(lines) > 0 {
			break
		}
		oldest = entry.Seq
		if text != "" && (args.Tools || entry.Outcome == "") {
			lines = append(lines, line)
		}
	}
	if oldest > 1 {
		lines = append(lines, fmt.Sprintf("(for earlier entries, call again with before=%d)", oldest))
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}
