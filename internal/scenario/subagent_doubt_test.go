package scenario

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/agent"
)

func TestADoubtSurvivesAYield(t *testing.T) {
	scenario(t, func(w *world) {
		w.tools.during.set(untilCancelled)
		w.delegating(func(a asked) (agent.Response, error) {
			switch last := a.last().Text(); {
			case strings.Contains(last, "is interrupted"):
				return calls(use("sessions_spawn", "task", "job-check"), use("sessions_yield"))
			case strings.Contains(last, "done-check"):
				return calls(call("act", "pay"))
			}
			return reply("finished")
		}, "job-pay+act")
		w.start()
		w.chat.say("ann", "delegate")
		w.kill()
		w.tools.during.clear()
		w.start()
		w.pass(time.Minute)
		require.Equal(w, 1, w.tools.count("act", "pay"), "%q", w.chat.shows("ann"))
	})
}

func TestDowntimeDoesNotDiscardAChildsDoubt(t *testing.T) {
	scenario(t, func(w *world) {
		w.config.Limits.TurnTime = 30 * time.Minute
		w.tools.during.set(untilCancelled)
		w.delegating(func(a asked) (agent.Response, error) {
			if a.last().Speaker != agent.ToolResult {
				return calls(call("act", "pay"))
			}
			return reply("finished")
		}, "job-pay+act")
		w.start()
		w.send("main:api:x", "delegate")
		w.kill()
		w.tools.during.clear()
		w.pass(31 * time.Minute)
		w.start()
		w.pass(time.Minute)
		require.Equal(w, 1, w.tools.count("act", "pay"))
	})
}

func TestAContinuedChildIsNotReportedAsDropped(t *testing.T) {
	scenario(t, func(w *world) {
		w.tools.during.set(takingAMinute)
		w.delegating(func(a asked) (agent.Response, error) {
			if last := a.last().Text(); strings.Contains(last, "is interrupted") {
				return calls(use("sessions_send", "sessionKey", all(childKey, last)[0], "message", "go on job-2+look"))
			}
			return reply("NO_REPLY")
		}, "job-1+look")
		w.start()
		w.chat.say("ann", "delegate")
		w.crashAndRestart()
		w.pass(5 * time.Minute)
		require.Empty(w, w.chat.having("ann", "not taken up"))
	})
}

func TestADroppedSiblingIsReported(t *testing.T) {
	scenario(t, func(w *world) {
		w.tools.during.set(takingAMinute)
		w.delegating(func(a asked) (agent.Response, error) {
			if last := a.last().Text(); strings.Contains(last, "is interrupted") {
				return calls(use("sessions_send", "sessionKey", all(childKey, last)[0], "message", "go on"), use("sessions_yield"))
			}
			return reply("NO_REPLY")
		}, "job-1+look", "job-2+look")
		w.start()
		w.chat.say("ann", "delegate")
		w.crashAndRestart()
		w.pass(5 * time.Minute)
		require.NotEmpty(w, w.chat.having("ann", "not taken up"), "%q", w.chat.shows("ann"))
	})
}

func TestAWakeLeavesRetryAlone(t *testing.T) {
	scenario(t, func(w *world) {
		w.tools.during.set(takingAMinute)
		w.delegating(summing, "job-1+look")
		w.start()
		w.chat.say("ann", "delegate")
		w.model.script.set(func(a asked) (agent.Response, error) {
			if strings.HasSuffix(a.last().Text(), "second") {
				return agent.Response{}, &agent.ModelError{Failure: agent.Unusable}
			}
			return careful(a)
		})
		w.chat.say("ann", "second")
		w.pass(2 * time.Minute)
		w.chat.say("ann", "/retry")
		require.Empty(w, w.chat.having("ann", "nothing"), "%q", w.chat.shows("ann"))
	})
}
