package session

import (
	"slices"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

// hookDoubt stands for hooks that were cut short. Nothing says what they were doing.
var hookDoubt = agent.Doubt{Tool: string(config.BeforeAgentReply)}

// concern is why a call needs a person's approval.
type concern string

const (
	concernRepeat   concern = "repeat"
	concernDoubt    concern = "doubt"
	concernRestored concern = "restored"
	concernAskedTo  concern = "config"
	concernSafe     concern = "restart-safe"
	concernOutside  concern = "unconfined"
	concernOutsider concern = "outside-agent"
)

func (c concern) String() string {
	switch c {
	case concernRepeat:
		return "it repeats a call whose outcome is unknown, so it could take effect twice"
	case concernDoubt:
		return "something earlier in this turn was cut short, and its outcome is unknown"
	case concernRestored:
		return "the gateway was restored from a backup, and may have done this since that was taken"
	case concernSafe:
		return "a restart came during a script that was only to read"
	case concernOutside:
		return "this system has no sandbox, so it could reach all that the gateway can"
	case concernOutsider:
		return "the outside agent asks for permission"
	}
	return "the config asks for approval of this tool"
}

// judge returns why the first open call needs an approval, or why it is not to run at all.
func (m *machine) judge(settings *Settings, scope agent.Scope, replay agent.Replay) (_ concern, refusal string) {
	t := m.Turn
	scope.Script = t.Nested != 0
	if err := settings.Tools.Check(scope, t.Calls[0]); err != nil {
		return "", notRun(err.Error())
	}
	switch c := m.concern(settings, scope, replay); {
	case scope.Script && t.Script.Safe && replay != agent.Safe:
		return "", notRun("this script is restart_safe, so it can call only tools that change nothing")
	case t.Script != nil && (!scope.Script || t.Script.Granted == t.nested().Digest()):
		return "", "" // A script was let through when it began.
	case c != "" && t.Origin.Unattended:
		return "", notRun(c.String() + ", and nobody can approve it here. Tell the user, who can ask for it again")
	default:
		return c, ""
	}
}

func notRun(why string) string { return "Not run: " + why + "." }

// concern returns why the first open call needs an approval that it does not have, or "".
func (m *machine) concern(settings *Settings, scope agent.Scope, replay agent.Replay) concern {
	t, call := m.Turn, m.Turn.Calls[0]
	acts := replay != agent.Safe && replay != agent.Journaled
	doubtful := acts && len(t.Doubts) > 0 && !settings.Transactions[call.Name].Delegates

	var c concern
	switch {
	case t.Approval != nil:
		return "" // The turn goes on with one only once it is granted.
	case doubtful && t.Doubts.Has(agent.DoubtOf(call)):
		c = concernRepeat
	case doubtful && t.Doubts.Has(restoreDoubt):
		c = concernRestored
	case settings.Tools.Unconfined(scope, call):
		c = concernOutside
	case acts && t.RestartSafe:
		c = concernSafe
	case doubtful && (scope.Access != config.AccessFull || t.Doubts.Has(hookDoubt)):
		c = concernDoubt
	case settings.Config.Agents[m.name.Agent()].Asks(call.Name):
		c = concernAskedTo
	default:
		return ""
	}
	return m.unlessGranted(c)
}

// unlessGranted returns a concern about the first open call, or "" if an owner has approved that.
func (m *machine) unlessGranted(c concern) concern {
	wanted := grantFor(m.Turn, c)
	if m.Turn.Approval != nil || slices.ContainsFunc(m.Grants, func(g grant) bool { return g.covers(wanted) }) {
		return ""
	}
	return c
}

// grant is an owner's standing approval of one exact call, for one sender.
type grant struct {
	agent.Doubt
	Sender string `json:"sender"`
	// Repeat says that it was given in the knowledge that the call may run twice.
	Repeat bool `json:"repeat,omitempty"`
}

func grantFor(t *turn, c concern) grant {
	call := agent.DoubtOf(t.Calls[0])
	call.Arguments = "" // A hundred of these are in every snapshot.
	return grant{Doubt: call, Sender: t.Origin.Sender, Repeat: c == concernRepeat || c == concernRestored}
}

func (g grant) covers(wanted grant) bool {
	return g.Same(wanted.Doubt) && g.Sender == wanted.Sender && (g.Repeat || !wanted.Repeat)
}
