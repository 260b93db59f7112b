package scenario

import (
	"context"
	"encoding/json"
	"fmt"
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
	"github.com/holdfast-gateway/holdfast/config"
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

// interruptChildren leaves ann's agent with one finished child, and one whose unsafe call a crash has cut short.
func (w *world) interruptChildren(then func(asked) (agent.Response, error)) {
	w.delegating(then, "job-1", "job-2+look+act")
	w.tools.during.set(func(ctx context.Context) {
		if w.tools.count("act", "2") > 0 {
			<-ctx.Done()
		}
	})
	w.start()
	w.chat.say("ann", "delegate")
	w.kill()
	w.tools.during.clear()
	w.pass(time.Minute)
}

func TestAChildIsHandedBackAndNeverRelaunched(t *testing.T) {
	scenario(t, func(w *world) {
		w.interruptChildren(func(asked) (agent.Response, error) { return reply("") })
		before := len(w.model.requests.all())
		w.start()
		w.pass(time.Hour)

		require.Len(w, w.model.requests.all(), before+1, "only the parent is asked")
		note := w.model.newest().last().Text()
		require.Regexp(w, `(?s)succeeded.\n> done-1.*"job-2\+look\+act", is interrupted.*Outcome unknown: "act .*sessions_send`, note)
		require.Equal(w, []task.State{task.Interrupted, task.Succeeded}, w.taskStates())
		require.Len(w, w.chat.having("ann", "cut this work short, and it was not taken up again: job-2"), 1, "silence about it earns a notice")

		child := regexp.MustCompile(`- Subagent (` + childKey + `)`).FindStringSubmatch(note)[1]
		require.Equal(w, []agent.TurnStatus{agent.TurnInterrupted}, w.endings(child))
		require.Equal(w, "interrupted", w.cases()[0].Outcome)
		require.Equal(w, "subagent-registry", w.logged("handed back")[0].Data["subsystem"])
	})
}

// continuing is a parent that sends each interrupted child on.
func continuing(a asked) (agent.Response, error) {
	if child := regexp.MustCompile(`- Subagent (` + childKey + `)`).FindStringSubmatch(a.last().Text()); child != nil {
		return calls(use("sessions_send", "sessionKey", child[1], "message", "go on"), use("sessions_yield"))
	}
	return summing(a)
}

func TestContinuingAKeptChildRepeatsNoneOfItsSteps(t *testing.T) {
	scenario(t, func(w *world) {
		w.access(config.AccessWorkspace)
		w.interruptChildren(continuing)
		w.start()
		require.Equal(w, []string{backSoon, "sum done-2"}, w.chat.shows("ann"))
		require.Equal(w, []int{1, 1}, []int{w.tools.count("look", "2"), w.tools.count("act", "2")})
	})
}

func TestAChildsDoubtBindsWhoeverGoesOnAndItsApprovalIsAskedInTheChat(t *testing.T) {
	for name, parent := range map[string]func(asked) (agent.Response, error){
		"the parent itself": func(asked) (agent.Response, error) { return calls(call("act", "2")) },
		"a replacement": func(asked) (agent.Response, error) {
			return calls(use("sessions_spawn", "task", "job-2+act"), use("sessions_yield"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				w.interruptChildren(func(a asked) (agent.Response, error) {
					if strings.Contains(a.last().Text(), "is interrupted") {
						return parent(a)
					}
					return reply("finished")
				})
				w.start()
				require.Equal(w, 1, w.tools.count("act", "2"))
				w.crashAndRestart()

				press := w.chat.landed.all()[1].Part.Buttons[0].Command
				w.chat.say("ann", press)
				w.chat.say("ann", press)
				require.Equal(w, 2, w.tools.count("act", "2"))
				require.Len(w, w.chat.having("ann", "finished"), 1)
				require.Len(w, w.chat.having("ann", "closed already"), 1)
			})
		})
	}
}

func TestAChildThatKeepsBeingInterruptedIsWedged(t *testing.T) {
	scenario(t, func(w *world) {
		w.delegating(continuing, "job-1")
		parent, _ := w.model.script.get()
		w.model.script.set(func(a asked) (agent.Response, error) {
			if a.isChild() {
				return hang(a)
			}
			return parent(a)
		})
		w.start()
		w.chat.say("ann", "delegate")
		for range 5 {
			w.crashAndRestart()
		}
		require.Len(w, slices.DeleteFunc(w.model.requests.all(), func(a asked) bool { return !a.isChild() }), 1+2)
		require.Regexp(w, `(?s)is wedged, and cannot be continued.*failed.*after 2 continuations`, w.model.newest().text())
		require.Len(w, w.chat.having("ann", "sum failed"), 1)
	})
}

func TestATaskThatKillsTheProcessIsNotReplacedForEver(t *testing.T) {
	scenario(t, func(w *world) {
		w.model.script.set(func(a asked) (agent.Response, error) {
			switch {
			case a.isChild():
				return hang(a)
			case a.last().Outcome == agent.CallRefused:
				return reply("gave up")
			}
			return calls(use("sessions_spawn", "task", "job-1"), use("sessions_yield"))
		})
		w.start()
		w.chat.say("ann", "delegate")
		for range 10 {
			w.crashAndRestart()
		}
		require.Len(w, w.taskStates(), 5)
		require.Len(w, w.chat.having("ann", "gave up"), 1)
	})
}

func TestAnInterruptedParentHearsOfItsChildrenInItsRecoveryInput(t *testing.T) {
	scenario(t, func(w *world) {
		w.config.Limits.Subagents = 40
		w.model.script.set(func(a asked) (agent.Response, error) {
			switch {
			case len(a.Messages) == 1:
				var spawns []agent.Call
				for i := range 40 {
					spawns = append(spawns, use("sessions_spawn", "task", fmt.Sprint("job-", i)))
				}
				return calls(spawns...)
			case strings.Contains(a.last().Text(), "sessions_list shows"):
				return calls(use("sessions_list"))
			}
			return hang(a)
		})
		w.start()
		w.chat.say("ann", "delegate")
		w.crashAndRestart()

		requests := w.parentRequests()
		require.Len(w, requests, 4)
		require.Equal(w, 32, strings.Count(requests[2].last().Text(), "is interrupted"))
		require.Contains(w, requests[2].last().Text(), "And 8 more")
		require.Equal(w, 40, strings.Count(requests[3].last().Text(), `"state":"interrupted"`))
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

func TestFanOutAndTheTreesStepsAreBounded(t *testing.T) {
	scenario(t, func(w *world) {
		w.delegating(summing, "job-1", "job-2", "job-3", "job-4", "job-5", "job-6")
		w.start()
		w.chat.say("ann", "delegate")
		require.Contains(w, w.model.newest().text(), "5 subagents are running, which is the limit")
		require.Len(w, w.taskStates(), 5)
	})
	scenario(t, func(w *world) {
		w.config.Limits.TreeSteps = 200
		w.model.script.set(func(asked) (agent.Response, error) { // Everyone spawns again, whatever they hear.
			return calls(use("sessions_spawn", "task", "again"), use("sessions_spawn", "task", "and again"), use("sessions_yield"))
		})
		w.start()
		w.chat.say("ann", "delegate")
		w.pass(time.Hour)
		require.LessOrEqual(w, len(w.model.requests.all()), 200)
		require.Len(w, w.chat.having("ann", "limits.tree_steps"), 1)
	})
}

func TestAChildHasItsOwnModelAndNoMoreAuthorityThanItsParent(t *testing.T) {
	scenario(t, func(w *world) {
		w.channel(func(c *config.Channel) { c.Role = config.RoleMember })
		w.model.script.set(func(a asked) (agent.Response, error) {
			switch {
			case !a.isChild() && len(a.Messages) == 1:
				return calls(use("sessions_spawn", "task", "job-0", "model", "nobody/m"), use("sessions_spawn", "task", "job-1+act", "model", "p/small"), use("sessions_yield"))
			case !a.isChild():
				return summing(a)
			case len(a.Messages) == 2:
				return calls(use("exec", "command", "true"), use("restart"), use("cron", "action", "add", "every", "1h", "message", "x"), use("message", "text", "hi"))
			}
			return careful(a)
		})
		w.start()
		w.chat.say("ann", "delegate")

		child := w.model.requests.all()[2]
		require.Equal(w, "small", child.Model)
		require.Equal(w, 4, strings.Count(child.text(), "Not run"))
		scope := w.tools.runs.all()[0].scope
		require.Equal(w, []string{"chat:ann", "member", "workspace"}, []string{scope.Sender, string(scope.Role), string(scope.Access)})
		require.Contains(w, w.model.newest().text(), "provider is one of: p")
	})
}

func TestSessionToolsReachOnlyTheCallersTreeUnlessAnOwnerCalls(t *testing.T) {
	scenario(t, func(w *world) {
		w.channel(func(c *config.Channel) { c.Owners, c.Role = []string{"boss"}, config.RoleMember })
		w.delegating(summing, "job-secret")
		w.start()
		w.chat.say("ann", "delegate")
		child := all(childKey, w.model.newest().text())[0]

		w.model.script.set(func(a asked) (agent.Response, error) {
			if !strings.HasSuffix(a.last().Text(), "pry") {
				return reply("NO_REPLY")
			}
			return calls(use("sessions_list", "all", true), use("sessions_history", "sessionKey", child), use("sessions_send", "sessionKey", child, "message", "hello"))
		})
		pries := func(chat string) []agent.CallOutcome {
			before := len(w.outcomes("main:chat:" + chat))
			w.chat.say(chat, "pry")
			return w.outcomes("main:chat:" + chat)[before:]
		}
		allowed, refused := []agent.CallOutcome{agent.CallDone, agent.CallDone, agent.CallDone}, []agent.CallOutcome{agent.CallDone, agent.CallFailed, agent.CallRefused}
		w.chat.say("bob", "hello")
		w.chat.say("boss", "hello")
		require.Equal(w, refused, pries("bob"))
		require.NotContains(w, w.model.newest().text(), "secret")
		require.Equal(w, allowed, pries("ann"))
		require.Equal(w, allowed, pries("boss"))
		w.chat.say("ann", "/new")
		require.Equal(w, refused, pries("ann"), "a reset starts a new tree")
	})
}

func TestTwoSessionsCannotKeepAnsweringEachOther(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()
		w.chat.say("bob", "hello")
		w.model.script.set(func(a asked) (agent.Response, error) {
			other := "main:chat:bob"
			if strings.Contains(a.text(), "hello") {
				other = "main:chat:ann"
			}
			if a.last().Speaker == agent.User && !strings.Contains(a.last().Text(), "has ended") {
				return calls(use("sessions_send", "sessionKey", other, "message", "thanks"))
			}
			return reply("noted")
		})
		w.chat.say("ann", "tell bob")
		w.pass(time.Hour)
		require.Equal(w, []task.State{task.Succeeded}, w.taskStates())
		require.Equal(w, []string{"ok"}, w.chat.shows("bob"))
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

func TestATombstoneKeepsWhatChildrenLeftUntilItIsLifted(t *testing.T) {
	scenario(t, func(w *world) {
		w.config.Recovery.Attempts = 1
		w.model.script.set(hang)
		w.tools.during.set(untilCancelled)
		w.start()
		w.chat.say("ann", "delegate")

		// On its last attempt the parent hands out work, and hangs again.
		w.model.script.set(func(a asked) (agent.Response, error) {
			switch {
			case a.isChild():
				return careful(a)
			case !strings.Contains(a.text(), "accepted"):
				return calls(use("sessions_spawn", "task", "job-1"), use("sessions_spawn", "task", "job-2+act"))
			}
			return hang(a)
		})
		w.crashAndRestart()
		w.crashAndRestart()
		require.Len(w, w.chat.having("ann", "I gave up"), 1)

		before := len(w.model.requests.all())
		w.crashAndRestart()
		w.pass(time.Hour)
		require.Len(w, w.model.requests.all(), before, "no child wakes a tombstoned session")

		w.model.script.set(func(asked) (agent.Response, error) { return calls(call("act", "2")) })
		w.chat.say("ann", "/recover")
		require.Regexp(w, `(?s)> done-1.*"job-2\+act", is interrupted.*Outcome unknown: "act `, w.model.newest().text())
		w.waitingApproval()
		require.Equal(w, 1, w.tools.count("act", "2"))
	})
}

func TestAChildIsNotBlamedForTheDoubtsThatItWasHanded(t *testing.T) {
	scenario(t, func(w *world) {
		w.interruptChildren(func(a asked) (agent.Response, error) {
			if strings.Contains(a.text(), "job-3") {
				return reply("enough")
			}
			return calls(use("sessions_spawn", "task", "job-3+act"), use("sessions_yield"))
		})
		w.tools.during.set(untilCancelled)
		w.start()
		w.crashAndRestart()

		require.Regexp(w, `"job-3\+act", is interrupted.\n  In doubt before this run: "act .*2.*\n  Outcome unknown: "act .*3.*\nCheck`, w.model.newest().last().Text())
	})
}
