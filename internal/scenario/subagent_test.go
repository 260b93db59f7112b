package scenario

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const backSoon = "I am working on it, and will be back with the result."

// use returns a call of any tool. Its arguments come as name, value, name, value.
func use(tool string, arguments ...any) agent.Call {
	named := map[string]any{}
	for i := 0; i < len(arguments); i += 2 {
		named[arguments[i].(string)] = arguments[i+1]
	}
	encoded, _ := json.Marshal(named)
	return agent.Call{ID: tool + string(encoded), Name: tool, Arguments: string(encoded)}
}

func (a asked) isChild() bool { return strings.Contains(a.Messages[0].Text(), "handed you") }

// all returns the matches of a pattern in a text, each once.
func all(pattern, text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(pattern).FindAllString(text, -1))))
}

const childKey = `main:subagent:[\w.]+\w`

// summing is a parent that answers with the results in its newest message.
func summing(a asked) (agent.Response, error) {
	return reply("sum " + strings.Join(all(`done-\w+|timed_out|cancelled|failed`, a.last().Text()), " "))
}

// delegating has a parent spawn tasks and yield, and then play on. Children are careful.
func (w *world) delegating(then func(asked) (agent.Response, error), tasks ...string) {
	w.model.script.set(func(a asked) (agent.Response, error) {
		switch {
		case a.isChild():
			return careful(a)
		case len(a.Messages) > 1:
			return then(a)
		}
		var all []agent.Call
		for _, text := range tasks {
			all = append(all, use("sessions_spawn", "task", text))
		}
		return calls(append(all, use("sessions_yield"))...)
	})
}

func (w *world) parentRequests() []asked {
	return slices.DeleteFunc(w.model.requests.all(), asked.isChild)
}

func (w *world) taskStates() (states []task.State) {
	w.Helper()
	for _, t := range get[api.TaskPage](w, "/tasks?limit=1000").Tasks {
		states = append(states, t.State)
	}
	slices.Sort(states)
	return states
}

func TestChildrenRunInParallelAndWakeAYieldedParentOnce(t *testing.T) {
	scenario(t, func(w *world) {
		w.config.Limits.ConcurrentTurns = 3
		w.delegating(summing, "job-1+look", "job-2+look+act", "job-3+act")
		w.tools.during.set(takingAMinute)
		w.start()
		w.chat.say("ann", "delegate")
		require.Equal(w, []task.State{task.Running, task.Running, task.Running}, w.taskStates(), "a parent that waits holds no slot")
		w.pass(2 * time.Minute)

		require.Equal(w, []string{backSoon, "sum done-1 done-2 done-3"}, w.chat.shows("ann"))
		require.Len(w, w.parentRequests(), 2)
		require.Equal(w, []task.State{task.Succeeded, task.Succeeded, task.Succeeded}, w.taskStates())
		require.Empty(w, w.chat.typing.all())
	})
}

func TestAnAPICallerGetsTheAnswerThatFollowsTheChildren(t *testing.T) {
	for name, yields := range map[string]bool{"it yields": true, "it answers too early": false} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				w.config.Limits.ConcurrentTurns = 1
				w.model.script.set(func(a asked) (agent.Response, error) {
					switch {
					case a.isChild():
						return careful(a)
					case len(a.Messages) == 1:
						return calls(use("sessions_spawn", "task", "job-1+look"))
					case a.last().Speaker == agent.User:
						return summing(a)
					case yields:
						return calls(use("sessions_yield"))
					}
					return reply("It is under way.")
				})
				w.tools.during.set(takingAMinute)
				w.start()
				answer := w.complete("delegate", "")
				w.pass(time.Minute)
				require.Contains(w, answer.body(), `"content":"sum done-1"`)
			})
		})
	}
}

func TestEveryKindOfEndReachesTheParentOnceEvenIfItIsBusy(t *testing.T) {
	scenario(t, func(w *world) {
		w.model.script.set(func(a asked) (agent.Response, error) {
			switch text := a.text(); {
			case a.isChild() && strings.Contains(text, "fail"):
				return failing(agent.Unusable, "no credit")
			case a.isChild() && strings.Contains(text, "hang"):
				return hang(a)
			case a.isChild():
				return careful(a)
			case len(a.Messages) == 1:
				return calls(use("sessions_spawn", "task", "job-1"), use("sessions_spawn", "task", "fail"), use("sessions_spawn", "task", "hang on"),
					use("sessions_spawn", "task", "hang", "runTimeoutSeconds", 10), call("look", "parent"))
			}
			return summing(a)
		})
		w.tools.during.set(takingAMinute)
		w.start()
		w.chat.say("ann", "delegate")
		w.pass(20 * time.Second)
		open := get[api.TaskPage](w, "/tasks?open=true").Tasks
		require.Equal(w, "hang on", open[0].Label)
		require.Equal(w, http.StatusNoContent, w.post("/tasks/"+open[0].ID+"/cancel").status())
		require.Equal(w, http.StatusConflict, w.post("/tasks/"+open[0].ID+"/cancel").status())
		w.pass(time.Hour)
		w.crashAndRestart()

		require.Equal(w, []string{"sum cancelled done-1 failed timed_out"}, w.chat.shows("ann"))
		require.Len(w, w.parentRequests(), 2)
	})
}

func TestSilenceFromAParentIsSuccess(t *testing.T) {
	scenario(t, func(w *world) {
		w.delegating(func(asked) (agent.Response, error) { return reply("NO_REPLY") }, "job-1")
		w.start()
		w.chat.say("ann", "delegate")
		w.pass(time.Hour)
		require.Equal(w, []string{backSoon}, w.chat.shows("ann"))
		require.Len(w, w.parentRequests(), 2)
	})
}

// nesting has every agent spawn until it is refused, and then hang.
func nesting(a asked) (agent.Response, error) {
	switch a.last().Outcome {
	case "":
		return calls(use("sessions_spawn", "task", "deeper"))
	case agent.CallDone:
		return calls(use("sessions_yield"))
	}
	return hang(a)
}

func TestStopAndNewReachTheWholeTree(t *testing.T) {
	for _, command := range []string{"/stop", "/new"} {
		t.Run(command, func(t *testing.T) {
			scenario(t, func(w *world) {
				w.model.script.set(nesting)
				w.start()
				w.chat.say("ann", "delegate")
				refused := slices.DeleteFunc(w.model.requests.all(), func(a asked) bool { return !strings.Contains(a.last().Text(), "nest at most 5 deep") })
				require.Len(w, refused, 1)
				deepest, requests := refused[0], len(w.model.requests.all())

				w.chat.say("ann", command)
				require.Error(w, deepest.ctx.Err())
				w.crashAndRestart()
				w.pass(time.Hour)
				require.Equal(w, slices.Repeat([]task.State{task.Cancelled}, 5), w.taskStates())
				require.Len(w, w.model.requests.all(), requests, "nothing of the old tree wakes the session")
				require.Len(w, w.chat.shows("ann"), 2)
			})
		})
	}
}

func TestAChildThatCannotBeStoppedIsReportedAndThenLost(t *testing.T) {
	scenario(t, func(w *world) {
		w.delegating(summing, "job-1+look")
		w.tools.during.set(untilCancelled)
		w.start()
		w.chat.say("ann", "delegate")
		w.chat.say("bob", "delegate")
		children := get[api.TaskPage](w, "/tasks").Tasks
		w.kill()
		for _, child := range children {
			w.tamper(persistence.Address{Tenant: persistence.DefaultTenant, Kind: "session", Name: child.Runner.Name}, func(_ persistence.Claim, c *persistence.Commit) {
				c.Snapshot = []byte("{torn")
			})
		}
		w.start()
		w.chat.say("ann", "/stop")
		w.pass(10 * time.Second)
		require.Len(w, w.chat.having("ann", "could not stop"), 1)

		w.pass(4 * time.Minute)
		require.Len(w, w.parentRequests(), 2)
		w.pass(time.Minute)
		require.Contains(w, w.taskStates(), task.Lost)
		require.Contains(w, w.model.newest().last().Text(), "is lost")
	})
}

func TestADrainLetsChildrenFinishAndTheParentWakesAfterIt(t *testing.T) {
	scenario(t, func(w *world) {
		w.delegating(summing, "job-1+look+act")
		w.tools.during.set(takingAMinute)
		w.start()
		w.chat.say("ann", "delegate")
		w.drainAndRestart()
		require.Equal(w, []string{backSoon, "sum done-1"}, w.chat.shows("ann"))
	})
}
