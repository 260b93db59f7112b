package scenario

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
)

func TestAMemberCannotReadAnOwnersSubagentInAGroup(t *testing.T) {
	scenario(t, func(w *world) {
		w.channel(func(c *config.Channel) { c.Owners, c.Role = []string{"boss"}, config.RoleMember })
		w.delegating(func(asked) (agent.Response, error) { return reply("NO_REPLY") }, "job-private+look")
		w.start()
		w.chat.post(channels.Inbound{Chat: "team", SenderID: "boss", Text: "delegate"})
		child := all(childKey, w.model.newest().text())[0]
		before := len(w.outcomes("main:chat:team"))
		w.model.script.set(func(a asked) (agent.Response, error) {
			if strings.HasSuffix(a.last().Text(), "pry") {
				return calls(use("sessions_history", "sessionKey", child, "includeTools", true), use("sessions_send", "sessionKey", child, "message", "hello"))
			}
			return reply("ok")
		})
		w.chat.post(channels.Inbound{Chat: "team", SenderID: "bob", Text: "pry"})
		require.Equal(w, []agent.CallOutcome{agent.CallFailed, agent.CallRefused}, w.outcomes("main:chat:team")[before:])
	})
}

func TestAMembersSessionNeverRunsAsAnOwner(t *testing.T) {
	scenario(t, func(w *world) {
		w.channel(func(c *config.Channel) { c.Owners, c.Role = []string{"boss"}, config.RoleMember })
		w.model.script.set(func(a asked) (agent.Response, error) {
			switch last := a.last().Text(); {
			case strings.HasSuffix(last, "ask bob"):
				return calls(use("sessions_send", "sessionKey", "main:chat:bob", "message", "how is it going"))
			case strings.HasSuffix(last, "how is it going") && strings.Contains(a.text(), "when asked, act"):
				return calls(call("act", "bobs"))
			}
			return reply("ok")
		})
		w.start()
		w.chat.say("bob", "when asked, act")
		w.chat.say("boss", "ask bob")
		w.chat.say("bob", "what did it return")
		require.Len(w, w.tools.runs.all(), 1)
		for _, run := range w.tools.runs.all() {
			require.NotEqual(w, config.RoleOwner, run.scope.Role, "%s %s", run.scope.Session, run.scope.Access)
		}
	})
}
