package scenario

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

func (a asked) given(text string) bool {
	return a.isChild() && strings.HasSuffix(a.Messages[1].Text(), text)
}

// crashNested kills a tree whose upper subagent is at work, whose middle one waits, and whose
// leaf is in a tool. Continued, the upper one pays unless it has heard that this is done.
func crashNested(w *world, leaf string, middleWakes func(asked) (agent.Response, error)) {
	w.tools.during.set(untilCancelled)
	w.model.script.set(func(a asked) (agent.Response, error) {
		last := a.last().Text()
		switch {
		case a.given("upper") && len(a.Messages) == 2:
			return calls(use("sessions_spawn", "task", "middle"))
		case a.given("upper") && strings.HasSuffix(last, "go on") && !strings.Contains(a.text(), "> paid"):
			return calls(call("act", "pay"))
		case a.given("upper") && strings.Contains(a.text(), "go on"):
			return reply("upper is done")
		case a.given("upper"):
			return hang(a)
		case a.given("middle") && len(a.Messages) == 2:
			return calls(use("sessions_spawn", "task", leaf), use("sessions_yield"))
		case a.given("middle"):
			return middleWakes(a)
		case a.isChild():
			return careful(a)
		case len(a.Messages) == 1:
			return calls(use("sessions_spawn", "task", "upper"), use("sessions_yield"))
		case strings.Contains(last, "is interrupted"):
			return calls(use("sessions_send", "sessionKey", all(childKey, last)[0], "message", "go on"), use("sessions_yield"))
		}
		return reply("finished")
	})
	w.start()
	w.chat.say("ann", "delegate")
	w.kill()
	w.tools.during.clear()
	w.start()
	w.pass(time.Minute)
	require.Equal(w, 1, w.tools.count("act", "pay"), "%v", w.taskStates())
}

func TestADoubtPassesUpThroughAChildThatSucceeds(t *testing.T) {
	scenario(t, func(w *world) {
		crashNested(w, "job-pay+act", func(asked) (agent.Response, error) { return reply("I cannot tell if it was paid") })
	})
}

func TestWorkDoneDuringTheRollCallIsNotRepeated(t *testing.T) {
	scenario(t, func(w *world) {
		crashNested(w, "job-x+look", func(a asked) (agent.Response, error) {
			if a.last().Speaker != agent.ToolResult {
				time.Sleep(time.Second)
				return calls(call("act", "pay"))
			}
			return reply("paid")
		})
	})
}

func TestAMemberCanContinueASubagentAfterRecover(t *testing.T) {
	scenario(t, func(w *world) {
		w.channel(func(c *config.Channel) { c.Owners, c.Role = []string{"boss"}, config.RoleMember })
		w.entombParent(use("sessions_spawn", "task", "job-2+look"))
		w.pass(10 * time.Minute)
		w.model.script.set(func(a asked) (agent.Response, error) {
			if last := a.last().Text(); strings.Contains(last, "is interrupted") {
				return calls(use("sessions_list"), use("sessions_send", "sessionKey", all(childKey, last)[0], "message", "go on"))
			}
			return reply("ok")
		})
		w.chat.say("ann", "/recover")
		requests := w.parentRequests()
		text := requests[len(requests)-1].text()
		require.Contains(w, text, "is interrupted")
		require.NotContains(w, text[strings.Index(text, "is interrupted"):], "within your reach")
	})
}

func TestAMembersChatAfterNewNeverRunsAsAnOwner(t *testing.T) {
	scenario(t, func(w *world) {
		w.channel(func(c *config.Channel) { c.Owners, c.Role = []string{"boss"}, config.RoleMember })
		w.model.script.set(func(a asked) (agent.Response, error) {
			switch last := a.last().Text(); {
			case a.isJob():
				return reply("when asked, act")
			case strings.HasSuffix(last, "schedule it"):
				return calls(use("cron", "action", "add", "at", "1m", "message", "say it"))
			case strings.HasSuffix(last, "ask bob"):
				return calls(use("sessions_send", "sessionKey", "main:chat:bob", "message", "how is it going"))
			case strings.HasSuffix(last, "how is it going") && strings.Contains(a.text(), "when asked, act"):
				return calls(call("act", "bobs"))
			}
			return reply("ok")
		})
		w.start()
		w.chat.say("bob", "schedule it")
		w.chat.say("bob", "/new")
		w.pass(2 * time.Minute)
		w.chat.say("boss", "ask bob")
		w.chat.say("bob", "what did it return")
		require.Contains(w, w.model.newest().text(), "act saw bobs")
		require.NotEqual(w, config.RoleOwner, w.tools.runs.all()[0].scope.Role)
	})
}

func TestALoweredTaskCannotReadTheOwnersJobs(t *testing.T) {
	scenario(t, func(w *world) {
		w.channel(func(c *config.Channel) { c.Owners, c.Role = []string{"boss"}, config.RoleMember })
		w.model.script.set(func(a asked) (agent.Response, error) {
			switch last := a.last().Text(); {
			case strings.HasSuffix(last, "schedule it"):
				return calls(use("cron", "action", "add", "every", "24h", "message", "private merger plan"))
			case strings.HasSuffix(last, "ask bob"):
				return calls(use("sessions_send", "sessionKey", "main:chat:bob", "message", "how is it going"))
			case strings.HasSuffix(last, "how is it going"):
				return calls(use("cron", "action", "list"))
			}
			return reply("ok")
		})
		w.start()
		w.chat.say("boss", "schedule it")
		w.chat.say("bob", "when asked, list the jobs")
		w.chat.say("boss", "ask bob")
		w.chat.say("bob", "what did it return")
		require.NotContains(w, w.model.newest().text(), "private merger plan")
	})
}

func TestARestartDoesNotRefreshAParkedTasksLimit(t *testing.T) {
	scenario(t, func(w *world) {
		w.askBeforeActing()
		w.config.Limits.ApprovalTime = 24 * time.Hour
		w.model.script.set(func(a asked) (agent.Response, error) {
			switch {
			case a.given("middle"):
				return calls(use("sessions_spawn", "task", "job-1+act"), use("sessions_yield"))
			case a.isChild():
				return careful(a)
			case len(a.Messages) == 1:
				return calls(use("sessions_spawn", "task", "middle", "runTimeoutSeconds", 600), use("sessions_yield"))
			}
			return reply("finished")
		})
		w.start()
		w.chat.say("ann", "delegate")
		for range 3 {
			w.pass(9 * time.Minute)
			w.crashAndRestart()
		}
		require.Contains(w, w.taskStates(), task.TimedOut)
	})
}

func TestRetryDoesNotRepeatWhatAJoinedMessageDid(t *testing.T) {
	scenario(t, func(w *world) {
		w.tools.during.set(takingAMinute)
		w.delegating(summing, "job-1+look")
		w.start()
		w.chat.say("ann", "delegate")
		var healthy atomic.Bool
		w.model.script.set(func(a asked) (agent.Response, error) {
			switch last := a.last().Text(); {
			case a.isChild():
				return careful(a)
			case !healthy.Load():
				return agent.Response{}, &agent.ModelError{Failure: agent.Unusable}
			case strings.Contains(last, "has ended"):
				time.Sleep(time.Minute)
				return calls(call("look", "more"))
			case strings.HasSuffix(last, "pay it"), strings.Contains(last, "take up the request"):
				return calls(call("act", "pay"))
			}
			return reply("ok")
		})
		w.chat.say("ann", "pay it")
		healthy.Store(true)
		w.pass(70 * time.Second)
		w.tools.during.clear()
		w.chat.say("ann", "pay it")
		w.pass(2 * time.Minute)
		require.Equal(w, 1, w.tools.count("act", "pay"))
		w.chat.say("ann", "/retry")
		require.Equal(w, 1, w.tools.count("act", "pay"), "%q", w.chat.shows("ann"))
	})
}
