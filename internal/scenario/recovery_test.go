package scenario

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const resumed = "I was interrupted by a restart, and am picking up where I left off."

// interruptTool crashes the gateway while the first call of ann's job runs, and does not restart it.
func (w *world) interruptTool(text string) {
	w.tools.during.set(untilCancelled)
	w.start()
	w.chat.say("ann", text)
	w.kill()
	w.tools.during.clear()
}

func TestATurnGoesOnFromItsLastCommitWithOneNoteAndOneNotice(t *testing.T) {
	scenario(t, func(w *world) {
		w.model.script.set(func(a asked) (agent.Response, error) {
			if a.last().Speaker == agent.ToolResult {
				a.stream("half an ans")
				return hang(a)
			}
			return careful(a)
		})
		w.start()
		w.chat.post(channels.Inbound{Chat: "team", Thread: "55", SenderID: "ann", Text: "job-a+act"})
		w.kill()

		open := w.model.gate()
		w.start()
		w.pass(10 * time.Second)
		require.Len(w, w.chat.typing.all(), 3)
		open()
		w.pass(time.Minute)
		require.Len(w, w.chat.typing.all(), 3, "typing ends with the turn")

		require.Equal(w, []string{resumed, "done-a"}, w.chat.shows("team"))
		for _, out := range w.chat.landed.all() {
			require.Equal(w, delivery.Route{Channel: "chat", Chat: "team", Thread: "55"}, out.Route)
		}
		require.Equal(w, 1, w.tools.count("act", "a"))
		require.Equal(w, 1, strings.Count(w.model.newest().text(), "The gateway restarted"))
		require.NotContains(w, w.model.newest().text(), "half an ans")
		require.Len(w, w.logged("resumed"), 1)
		require.Equal(w, "main-session-restart-recovery", w.logged("finished")[len(w.logged("finished"))-1].Data["subsystem"])
	})
}

func TestTheResumeNoticeIsNeverSentLate(t *testing.T) {
	scenario(t, func(w *world) {
		w.interruptTool("job-a+look")
		w.chat.connect.set(func(context.Context) { time.Sleep(30 * time.Second) })
		w.start()
		w.pass(time.Minute)
		require.Equal(w, []string{"done-a"}, w.chat.shows("ann"))
	})
}

func TestATurnWithNoChatRouteStaysPrivate(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()
		w.chat.say("ann", "job-a")
		w.model.script.set(hang)
		w.send("main:chat:ann", "job-b")
		w.kill()
		w.model.script.clear()
		w.start()
		w.pass(time.Minute)

		require.Equal(w, []string{"done-a"}, w.chat.shows("ann"))
		require.Empty(w, w.chat.typing.all())
		require.Equal(w, []agent.TurnStatus{agent.TurnAnswered, agent.TurnAnswered}, w.endings("main:chat:ann"))
	})
}

func TestASafeCallRunsAgain(t *testing.T) {
	scenario(t, func(w *world) {
		w.interruptTool("job-a+look")
		w.start()
		require.Equal(w, 2, w.tools.count("look", "a"))
		require.Equal(w, []agent.CallOutcome{agent.CallDone}, w.outcomes("main:chat:ann"))
		require.Equal(w, []string{resumed, "done-a"}, w.chat.shows("ann"))
	})
}

func TestEveryCallGetsOneResultWhateverComesBetween(t *testing.T) {
	scenario(t, func(w *world) {
		w.model.script.set(func(a asked) (agent.Response, error) {
			if len(a.Messages) == 1 {
				return calls(call("look", "1"), call("act", "2"), call("act", "3"))
			}
			return careful(a)
		})
		w.tools.during.set(func(ctx context.Context) {
			if len(w.tools.runs.all()) == 2 {
				<-ctx.Done()
			}
		})
		w.start()
		w.chat.say("ann", "job-a")
		w.chat.say("ann", "job-b")
		w.chat.say("ann", "/status")
		w.crashAndRestart()

		require.Equal(w, []agent.CallOutcome{agent.CallDone, agent.CallUnknown, agent.CallNotStarted}, w.outcomes("main:chat:ann"))
		require.Len(w, w.tools.runs.all(), 2)
		require.Equal(w, []string{"done-a", "done-b"}, w.chat.having("ann", "done-"))
	})
}

func TestADoubtfulCallIsNotRepeatedHoweverItIsSpelled(t *testing.T) {
	for access, others := range map[config.Access]int{config.AccessFull: 1, config.AccessWorkspace: 0} {
		t.Run(string(access), func(t *testing.T) {
			scenario(t, func(w *world) {
				w.access(access)
				w.tools.during.set(untilCancelled)
				w.start()
				w.complete("job-a+act", `,"user":"notes"`)
				w.kill()
				w.tools.during.clear()

				w.model.script.set(hang)
				w.start() // The doubt must outlast another restart.
				w.kill()
				w.model.script.set(func(a asked) (agent.Response, error) {
					if a.last().Speaker == agent.ToolResult {
						return careful(a)
					}
					return calls(agent.Call{ID: "again", Name: "act", Arguments: `{ "job" : "\u0061" }`}, call("look", "a"), call("act", "other"))
				})
				w.start()

				require.Equal(w, 1, w.tools.count("act", "a"))
				require.Equal(w, 1, w.tools.count("look", "a"))
				require.Equal(w, others, w.tools.count("act", "other"))
				require.Contains(w, w.model.newest().text(), "nobody can approve it here")
				require.Equal(w, []agent.TurnStatus{agent.TurnAnswered}, w.endings("notes"))
			})
		})
	}
}

// entomb spends the attempts of a turn in ann's chat.
func (w *world) entomb(text string) {
	w.model.script.set(func(a asked) (agent.Response, error) {
		if strings.Contains(a.text(), text) && (len(a.Messages) > 1 || !strings.Contains(text, "+act")) {
			return hang(a)
		}
		return careful(a)
	})
	w.start()
	w.chat.say("ann", text)
	for range 4 {
		w.crashAndRestart()
	}
	w.model.script.clear()
}

func TestATurnThatSpendsItsAttemptsTombstonesOnlyItsOwnSession(t *testing.T) {
	scenario(t, func(w *world) {
		w.entomb("job-bad")
		require.Len(w, w.model.requests.all(), 1+3)
		require.Len(w, w.chat.having("ann", "I gave up"), 1)

		w.crashAndRestart()
		w.chat.say("bob", "job-b")
		require.Equal(w, []string{"done-b"}, w.chat.shows("bob"))
		require.Equal(w, session.Tombstoned, get[session.Summary](w, "/sessions/main:chat:ann").State)

		for range 5 {
			w.chat.say("ann", "hello?")
		}
		require.Len(w, w.chat.having("ann", "was not run"), 1, "reminders are rate-limited")
		w.pass(10 * time.Minute)
		w.chat.say("ann", "hello?")
		require.Len(w, w.chat.having("ann", "was not run"), 2)

		warnings := w.logged("refused a message")
		require.Len(w, warnings, 6)
		require.Equal(w, logrus.WarnLevel, warnings[0].Level)
		require.Regexp(w, `main:chat:ann.*interrupted 4 times.*/new`, fmt.Sprint(warnings[0].Data["session"], warnings[0].Data["reason"]))
		require.Equal(w, http.StatusConflict, w.send("main:chat:ann", "hello?").status())
		require.Len(w, w.model.requests.all(), 1+3+1)

		w.chat.say("ann", "/new")
		w.chat.say("ann", "job-c")
		require.Len(w, w.chat.having("ann", "done-c"), 1)
		require.NotContains(w, w.model.newest().text(), "job-bad")
	})
}

func TestRecoverGoesOnWithTheHistory(t *testing.T) {
	scenario(t, func(w *world) {
		w.entomb("job-a")
		w.chat.say("ann", "/recover")
		require.Len(w, w.chat.having("ann", "done-a"), 1)
		w.chat.say("ann", "/recover")
		require.Len(w, w.chat.having("ann", "nothing to recover"), 1)
	})
}

func TestAnAttemptIsChargedBeforeItIsDispatched(t *testing.T) {
	scenario(t, func(w *world) {
		w.model.script.set(func(a asked) (agent.Response, error) {
			w.process.die() // The request itself brings the process down.
			return hang(a)
		})
		w.start()
		w.chat.say("ann", "job-a")
		for range 10 {
			w.crashAndRestart()
		}
		require.Len(w, w.model.requests.all(), 1+3)
	})
}

func TestWaitingForASlotCostsNoAttempt(t *testing.T) {
	scenario(t, func(w *world) {
		w.model.script.set(hang)
		w.start()
		for i := range 3 {
			w.chat.say(fmt.Sprint("user", i), "job-a")
		}
		w.config.Limits.ConcurrentTurns = 1
		for range 3 {
			w.crashAndRestart()
			require.Equal(w, 2, w.status().TurnsWaiting)
		}
		require.Len(w, w.logged("resumed"), 3)
	})
}

func TestAStoppedTurnStaysStopped(t *testing.T) {
	scenario(t, func(w *world) {
		var cancelled atomic.Bool
		w.tools.during.set(func(ctx context.Context) { <-ctx.Done(); cancelled.Store(true) })
		w.start()
		for _, text := range []string{"job-a+act", "job-b", "job-c", "/stop"} {
			w.chat.say("ann", text)
		}
		require.True(w, cancelled.Load())
		w.crashAndRestart()
		w.pass(time.Hour)

		require.Equal(w, []string{"Stopped. 2 waiting messages were cancelled."}, w.chat.shows("ann"))
		require.Equal(w, []agent.CallOutcome{agent.CallCancelled}, w.outcomes("main:chat:ann"))
		require.Len(w, w.model.requests.all(), 1)
	})
}

func TestAStopThatWasStoredComesBeforeTheResume(t *testing.T) {
	scenario(t, func(w *world) {
		w.tools.during.set(untilCancelled)
		w.start()
		w.chat.say("ann", "job-a+act")
		w.disk.commit.set(func(*persistence.Commit) fate { return crashAfter })
		w.chat.say("ann", "/stop")
		w.kill()
		w.disk.commit.clear()
		w.start()

		require.Equal(w, []string{"Stopped."}, w.chat.shows("ann"))
		require.Equal(w, []agent.CallOutcome{agent.CallUnknown}, w.outcomes("main:chat:ann"))
		require.Len(w, w.model.requests.all(), 1)
	})
}

func TestAPanicInAToolTakesThePathOfACrash(t *testing.T) {
	scenario(t, func(w *world) {
		w.tools.during.set(func(context.Context) { panic("a bug in the tool") })
		w.start()
		w.chat.say("ann", "job-a+act")
		w.chat.say("bob", "job-b+look")
		w.chat.say("cat", "job-c")
		w.pass(time.Minute)

		require.Equal(w, []string{resumed, "done-a"}, w.chat.shows("ann"))
		require.Equal(w, 1, w.tools.count("act", "a"))
		require.Len(w, w.chat.having("bob", "I gave up"), 1)
		require.Equal(w, 1+3, w.tools.count("look", "b"))
		require.Equal(w, []string{"done-c"}, w.chat.shows("cat"))
		require.Contains(w, w.logged("an actor failed")[0].Data["stack"], "recovery_test.go")
		require.Empty(w, w.status().Faults)
	})
}

func TestResumedTurnsKeepTheirOwnRouteAndIdentity(t *testing.T) {
	scenario(t, func(w *world) {
		w.channel(func(c *config.Channel) { c.Owners, c.AllowFrom, c.Role = []string{"ann"}, []string{"bob"}, "" })
		w.interruptTool("my secret is 1234. job-a+look")
		w.chat.say("bob", "job-b+look")
		w.start()

		require.Equal(w, []string{resumed, "done-a"}, w.chat.shows("ann"))
		require.Equal(w, []string{"done-b"}, w.chat.shows("bob"))
		for _, a := range w.model.requests.all() {
			require.False(w, strings.Contains(a.text(), "1234") && strings.Contains(a.text(), "job-b"))
		}
		scopes := map[string]agent.Scope{}
		for _, run := range w.tools.runs.all() {
			scopes[run.job] = run.scope
		}
		require.Equal(w, []string{"chat:ann", "chat:bob"}, []string{scopes["a"].Sender, scopes["b"].Sender})
		require.Equal(w, []config.Access{config.AccessFull, config.AccessWorkspace}, []config.Access{scopes["a"].Access, scopes["b"].Access})
		require.NotContains(w, scopes["b"].Workspace, scopes["a"].Workspace)
	})
}
