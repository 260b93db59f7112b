package scenario

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/internal/race"
)

func TestTheFirstFailureAfterAnInterruptionIsTold(t *testing.T) {
	race.SkipBulk(t)
	scenario(t, func(w *world) {
		w.model.script.set(hang)
		w.start()
		id := w.schedule(`"every":"1d","message":"job-a"`)
		w.pass(24*time.Hour + time.Second)
		w.crashAndRestart()
		w.model.script.set(func(asked) (agent.Response, error) {
			return agent.Response{}, &agent.ModelError{Failure: agent.Rejected}
		})
		w.pass(4 * 24 * time.Hour)
		require.NotEmpty(w, w.chat.having("ann", "failed"), "%s %q", w.history(id), w.chat.shows("ann"))
	})
}

func TestAnEmptyAnswerIsNotSilenceOnPurpose(t *testing.T) {
	scenario(t, func(w *world) {
		w.model.script.set(func(asked) (agent.Response, error) { return agent.Response{Truncated: true}, nil })
		w.start()
		id := w.schedule(`"at":"1m","message":"remind me of my pills"`)
		w.pass(10 * time.Minute)
		require.Equal(w, "failed failed failed", w.history(id))
		require.Len(w, w.chat.having("ann", "empty answer"), 1)
	})
}

func TestAJobsTimeoutCoversItsWaiting(t *testing.T) {
	scenario(t, func(w *world) {
		var n atomic.Int32
		w.model.script.set(func(asked) (agent.Response, error) {
			if n.Add(1) > 20 {
				return reply("at last")
			}
			return calls(call("launch", "build"), use("sessions_yield"))
		})
		w.start()
		id := w.schedule(`"at":"1s","timeout":"15s","message":"build"`)
		w.pass(15 * time.Minute)
		require.Equal(w, "timed_out", w.history(id))
	})
}

func TestPostsDoNotFillTheChatsContext(t *testing.T) {
	race.SkipBulk(t)
	scenario(t, func(w *world) {
		w.model.script.set(func(a asked) (agent.Response, error) {
			if a.isJob() {
				return reply(strings.Repeat("disk is fine. ", 150))
			}
			return reply("hi")
		})
		w.start()
		w.schedule(`"every":"5m","message":"report"`)
		w.pass(48*time.Hour + time.Second)
		w.chat.say("ann", "hello")
		require.Less(w, len(w.model.newest().text()), 20_000)
	})
}

func TestTwoEditsInOneResponseBothHold(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()
		id := w.schedule(`"every":"1h","message":"job-old"`)
		w.model.script.set(func(a asked) (agent.Response, error) {
			if len(a.Messages) == 1 {
				return calls(use("cron", "action", "edit", "id", id, "message", "job-new"), use("cron", "action", "edit", "id", id, "every", "2h"))
			}
			return reply("ok")
		})
		w.chat.say("ann", "change it")
		require.Contains(w, w.request("GET", api.Prefix+"/cron/"+id, "").body(), `"message":"job-new"`)
	})
}

func TestAJobThatOnlyEverGetsReplacedIsTold(t *testing.T) {
	scenario(t, func(w *world) {
		w.tools.during.set(takingAMinute)
		w.start()
		w.schedule(`"every":"25s","message":"job-a+look","overlap":"replace"`)
		w.pass(20 * time.Minute)
		require.NotContains(w, w.taskStates(), task.Succeeded)
		require.NotEmpty(w, w.chat.shows("ann"))
	})
}

func TestAJobThatOnlyWaitsAtACrashHearsOfItsChildren(t *testing.T) {
	scenario(t, func(w *world) {
		w.tools.during.set(takingAMinute)
		w.model.script.set(func(a asked) (agent.Response, error) {
			switch {
			case a.isChild():
				return careful(a)
			case strings.HasSuffix(a.last().Text(), "delegate"):
				return calls(use("sessions_spawn", "task", "job-1+look"), use("sessions_yield"))
			}
			return reply("It was cut short.")
		})
		w.start()
		id := w.schedule(`"at":"1s","message":"delegate"`)
		w.pass(2 * time.Second)
		w.crashAndRestart()
		w.pass(time.Second)
		require.Equal(w, "succeeded", w.history(id))
		require.Contains(w, w.model.newest().last().Text(), "is interrupted")
	})
}

func TestAnEditOfTheZoneKeepsTheSchedule(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()
		id := w.schedule(`"cron":"0 9 * * *","tz":"Europe/Berlin","message":"job-a","max_late":"2d"`)
		edited := w.request("PATCH", api.Prefix+"/cron/"+id, `{"tz":"Asia/Shanghai"}`).body()
		require.Contains(w, edited, "T09:00:00+08:00")
		require.Contains(w, edited, `"max_late":"48h0m0s"`)
		require.Contains(w, w.request("PATCH", api.Prefix+"/cron/"+id, `{"timeout":"5h"}`).body(), "raise limits.turn_time")
	})
}

func TestAnAlertThatCannotBeSentIsHeld(t *testing.T) {
	scenario(t, func(w *world) {
		w.model.script.set(func(asked) (agent.Response, error) {
			return agent.Response{}, &agent.ModelError{Failure: agent.Rejected}
		})
		w.chat.before.set(func(context.Context, delivery.Outbound) *delivery.Outcome {
			return &delivery.Outcome{Status: delivery.Permanent}
		})
		w.start()
		id := w.schedule(`"every":"1h","message":"job-a"`)
		w.pass(time.Hour)
		require.Equal(w, "failed", w.history(id))
		require.Empty(w, w.chat.shows("ann"))

		w.chat.before.clear()
		w.chat.say("ann", "/resend")
		require.Len(w, w.chat.having("ann", "Your scheduled job"), 1)
	})
}

func TestAThousandJobsThatAreDoneDoNotHideALiveOne(t *testing.T) {
	race.SkipBulk(t)
	scenario(t, func(w *world) {
		w.start()
		for range 1001 {
			w.schedule(`"at":"1s","message":"job-old"`)
			w.pass(2 * time.Second)
		}
		id := w.schedule(`"every":"1h","message":"job-live"`)

		require.Contains(w, w.askCron("ann", "action", "list", "all", true), id)
	})
}
