package session

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

// doubt is an unsafe call whose outcome is not known.
type doubt struct {
	Tool string `json:"tool"`
	// Digest is that of the arguments, however they were spaced, ordered or escaped.
	Digest string `json:"digest,omitempty"`
}

// hookDoubt stands for hooks that were cut short. Nothing says what they were doing.
var hookDoubt = doubt{Tool: string(config.BeforeAgentReply)}

// doubtOf identifies a call by what it does: a command that is given more time is
// still the same command.
func doubtOf(call agent.Call) doubt {
	canonical := call.Arguments
	var arguments map[string]any
	decoder := json.NewDecoder(strings.NewReader(call.Arguments))
	decoder.UseNumber()
	if decoder.Decode(&arguments) == nil {
		delete(arguments, "timeout")
		for name, value := range arguments {
			if text, ok := value.(string); ok && name == "command" {
				arguments[name] = strings.TrimSpace(text)
			}
		}
		canonical = string(actors.Encode(arguments))
	}
	return doubt{Tool: call.Name, Digest: digest(canonical)}
}

// concern is why a call needs a person's approval.
type concern string

const (
	concernRepeat  concern = "repeat"
	concernDoubt   concern = "doubt"
	concernAskedTo concern = "config"
)

func (c concern) String() string {
	switch c {
	case concernRepeat:
		return "it repeats a call whose outcome is unknown, so it could take effect twice"
	case concernDoubt:
		return "something earlier in this turn was cut short, and its outcome is unknown"
	}
	return "the config asks for approval of this tool"
}

// concern returns why the first open call needs an approval that it does not have, or "".
func (m *machine) concern(settings *Settings, access config.Access, replay agent.Replay) concern {
	t, call := m.Turn, m.Turn.Calls[0]
	doubtful := replay != agent.Safe && len(t.Doubts) > 0

	var c concern
	switch {
	case t.Approval != nil:
		return "" // The turn goes on with one only once it is granted.
	case doubtful && slices.Contains(t.Doubts, doubtOf(call)):
		c = concernRepeat
	case doubtful && (access != config.AccessFull || slices.Contains(t.Doubts, hookDoubt)):
		c = concernDoubt
	case slices.Contains(settings.Config.Agents[m.name.Agent()].Ask, call.Name):
		c = concernAskedTo
	default:
		return ""
	}

	wanted := grantFor(t, c)
	if slices.ContainsFunc(m.Grants, func(g grant) bool { return g.covers(wanted) }) {
		return ""
	}
	return c
}

// grant is an owner's standing approval of one exact call, for one sender.
type grant struct {
	doubt
	Sender string `json:"sender"`
	// Repeat says that it was given in the knowledge that the call may run twice.
	Repeat bool `json:"repeat,omitempty"`
}

func grantFor(t *turn, c concern) grant {
	return grant{doubt: doubtOf(t.Calls[0]), Sender: t.Origin.Sender, Repeat: c == concernRepeat}
}

func (g grant) covers(wanted grant) bool {
	return g.doubt == wanted.doubt && g.Sender == wanted.Sender && (g.Repeat || !wanted.Repeat)
}
