package scenario

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

func takingAMinute(ctx context.Context) {
	select {
	case <-time.After(time.Minute):
	case <-ctx.Done():
	}
}

func TestAChatTurnParksAfterItsStepAndGoesOnUnchargedAndUnannounced(t *testing.T) {
	scenario(t, func(w *world) {
		w.access(config.AccessWorkspace)
		w.model.script.set(func(a asked) (agent.Response, error) {
			if len(a.Messages) < 12 {
				return calls(call("act", strings.Repeat("a", len(a.Messages))))
			}
			return careful(a)
		})
		w.tools.during.set(takingAMinute)
		w.start()
		w.chat.say("ann", "job-a")
		for steps := 1; steps <= 6; steps++ {
			require.Len(w, w.tools.runs.all(), steps)
			w.drainAndRestart()
			require.Equal(w, "parked", w.cases()[0].During)
			require.Zero(w, w.cases()[0].Attempts)
		}
		require.Equal(w, []string{"done-a"}, w.chat.shows("ann"))
		require.NotContains(w, w.outcomes("main:chat:ann"), agent.CallUnknown)
		require.NotContains(w, w.model.newest().text(), "restarted")
	})
}

func TestADrainFinishesWhatHasACallerAndRefusesNewAPIWork(t *testing.T) {
	scenario(t, func(w *world) {
		w.tools.during.set(takingAMinute)
		w.start()
		running := w.complete("job-a+look+act", `,"user":"u"`)
		queued := w.complete("job-b", `,"user":"u"`, "Idempotency-Key", "b")
		nobodyWaits := decode[api.Turn](w, w.send("other", "job-c+look+act"), http.StatusAccepted)
		w.terminate()

		for _, refused := range []*exchange{
			w.complete("job-d", ""),
			w.send("notes", "job-d"),
			w.request(http.MethodGet, api.Prefix+"/sessions/other/turns/"+nobodyWaits.Turn+"?wait=5", ""),
			w.request(http.MethodGet, api.Prefix+"/sessions/other/events", ""),
		} {
			require.Equal(w, http.StatusServiceUnavailable, refused.status())
			require.Contains(w, refused.body(), api.CodeRestarting)
			require.Equal(w, "1", refused.header.Get("Retry-After"))
		}
		require.Equal(w, http.StatusServiceUnavailable, w.request(http.MethodGet, "/readyz", "").status())

		w.pass(2*time.Minute + time.Second)
		require.True(w, w.exited())
		require.Contains(w, running.body(), "done-a")
		require.Equal(w, http.StatusServiceUnavailable, queued.status())
		require.Contains(w, queued.body(), "the request is stored")
		require.Zero(w, w.tools.count("act", "c"))

		w.crashAndRestart()
		require.Contains(w, w.complete("job-b", `,"user":"u"`, "Idempotency-Key", "b").body(), "done-b")
		require.Len(w, w.endings("u"), 2)
	})
}

func TestApprovalsAndStopsStillCountInADrain(t *testing.T) {
	scenario(t, func(w *world) {
		w.askBeforeActing()
		w.tools.during.set(untilCancelled)
		w.start()
		w.chat.say("ann", "job-a+act")
		w.chat.say("bob", "job-b+look")
		w.terminate()

		require.Equal(w, http.StatusOK, w.post("/approvals/"+w.waitingApproval()+"/approve").status())
		w.chat.say("bob", "/stop")
		w.pass(time.Second)
		require.True(w, w.exited())
		require.Equal(w, []string{"Stopped."}, w.chat.shows("bob"))

		w.tools.during.clear()
		w.crashAndRestart()
		require.Len(w, w.chat.having("ann", "done-a"), 1)
		require.Equal(w, 1, w.tools.count("act", "a"))
	})
}

func TestADrainEndsAtItsDeadlineOrASecondSignalAndItsCallIsInDoubt(t *testing.T) {
	for name, cut := range map[string]func(*world){
		"deadline": func(w *world) { w.pass(5 * time.Minute) },
		"signal":   func(w *world) { w.process.hurry() },
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				w.tools.during.set(untilCancelled)
				w.start()
				w.chat.say("ann", "job-a+act")
				w.terminate()
				require.False(w, w.exited())
				cut(w)
				w.pass(100 * time.Millisecond)
				require.True(w, w.exited())

				w.crashAndRestart()
				require.Equal(w, []string{resumed, "done-a"}, w.chat.shows("ann"), "an abort is no failure")
				require.Equal(w, []agent.CallOutcome{agent.CallUnknown}, w.outcomes("main:chat:ann"))
				require.Zero(w, w.cases()[0].Attempts)
			})
		})
	}
}

func TestADrainDoesNotWaitForAChannelThatIsDown(t *testing.T) {
	scenario(t, func(w *world) {
		open := w.model.gate()
		w.start()
		w.chat.say("ann", "job-a")
		w.post("/channels/chat/stop")
		open()
		w.terminate()
		w.pass(3 * time.Second)
		require.True(w, w.exited())

		w.crashAndRestart()
		w.post("/channels/chat/start")
		require.Equal(w, []string{"done-a"}, w.chat.shows("ann"))
	})
}

// restarting asks for a restart until it is refused.
func restarting(a asked) (agent.Response, error) {
	if a.last().Outcome == agent.CallRefused {
		return careful(a)
	}
	return calls(agent.Call{ID: "r", Name: "restart", Arguments: `{"reason":"asked to"}`}, call("act", "after"))
}

func TestTheRestartToolReportsBackAndContinuesOnce(t *testing.T) {
	for name, crash := range map[string]bool{"in good order": false, "with a crash after its commit": true} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				w.model.script.set(func(a asked) (agent.Response, error) {
					if strings.Contains(a.text(), "will not again") {
						return careful(a)
					}
					return restarting(a)
				})
				w.disk.commit.set(func(c *persistence.Commit) fate {
					if crash && strings.Contains(string(c.Snapshot), "sentinel") {
						return crashAfter
					}
					return applied
				})
				w.start()
				w.chat.post(channels.Inbound{Chat: "team", Thread: "55", Text: "restart, then job-a"})
				w.pass(time.Second)
				if !crash {
					require.ErrorIs(w, w.process.result, holdfast.ErrRestart)
				}
				require.Empty(w, w.tools.runs.all())
				w.disk.commit.clear()

				w.crashAndRestart()
				w.pass(time.Minute)
				require.False(w, w.exited())
				w.crashAndRestart()
				shown := w.chat.shows("team")
				require.Regexp(w, `^The gateway has restarted, in \S+\ done-a$`, strings.Join(shown, " "))
				require.Equal(w, "55", w.chat.landed.all()[0].Route.Thread)
			})
		})
	}
}

func TestOnlyAnOwnerCanHaveTheGatewayRestarted(t *testing.T) {
	scenario(t, func(w *world) {
		w.channel(func(c *config.Channel) { c.Role = config.RoleMember })
		w.model.script.set(func(a asked) (agent.Response, error) {
			if len(a.Messages) > 1 {
				return careful(a)
			}
			return restarting(a)
		})
		w.start()
		w.chat.say("ann", "job-a")
		w.pass(time.Minute)
		require.False(w, w.exited())
		require.Equal(w, agent.CallRefused, w.outcomes("main:chat:ann")[0])
	})
}

// crashLoop starts a gateway with the usual breaker, and crashes it some times.
func (w *world) crashLoop(crashes int) {
	w.config.Recovery.BreakerBoots = 0
	w.start()
	for range crashes {
		w.pass(10 * time.Second)
		w.crashAndRestart()
	}
}

func TestTheBreakerHoldsChannelsUntilAStableWindowHasPassed(t *testing.T) {
	scenario(t, func(w *world) {
		w.crashLoop(2)
		require.Equal(w, channels.Up, w.status().Channels[0].State)
		w.crashAndRestart()

		w.chat.say("ann", "job-a")
		require.Equal(w, 1, w.chat.unconfirmed())
		require.Contains(w, w.complete("job-b", "").body(), "done-b")
		require.Contains(w, w.request(http.MethodGet, "/readyz", "").body(), "holdfast channels start")
		require.Contains(w, w.status().Channels[0].Detail, "holdfast channels start chat")
		require.Len(w, w.logged("holdfast channels start"), 1)

		w.pass(5*time.Minute - time.Second)
		require.Empty(w, w.chat.shows("ann"))
		w.pass(time.Second)
		require.Equal(w, []string{"done-a"}, w.chat.shows("ann"))
		require.Equal(w, "ok", w.status().Status)
	})
}

func TestRequestedRestartsAndSlowCrashesDoNotTripTheBreaker(t *testing.T) {
	scenario(t, func(w *world) {
		w.crashLoop(0)
		for range 5 {
			w.drainAndRestart()
		}
		for range 5 {
			w.pass(3 * time.Minute)
			w.crashAndRestart()
		}
		require.Empty(w, w.logged("breaker"))
	})
}

func TestAnOperatorOverridesTheBreakerAndAStopOutlastsIt(t *testing.T) {
	scenario(t, func(w *world) {
		w.crashLoop(3)
		w.chat.say("ann", "job-a")
		require.Equal(w, http.StatusNoContent, w.post("/channels/chat/start").status())
		require.Equal(w, []string{"done-a"}, w.chat.shows("ann"))

		w.post("/channels/chat/stop")
		w.chat.say("ann", "job-b")
		w.crashAndRestart()
		w.pass(time.Hour)
		require.Equal(w, channels.Stopped, w.status().Channels[0].State)
		require.Equal(w, 1, w.chat.unconfirmed())
		require.Equal(w, http.StatusNotFound, w.post("/channels/nonesuch/start").status())
	})
}

func TestATombstoneClearsTheCrashesThatItsTurnAccountsFor(t *testing.T) {
	scenario(t, func(w *world) {
		w.config.Recovery.BreakerBoots = 0
		w.entomb("job-bad")
		synctest.Wait()
		w.chat.say("bob", "job-b")
		require.Equal(w, []string{"done-b"}, w.chat.shows("bob"))
		require.Len(w, w.chat.having("ann", "I gave up"), 1)
	})
}

func TestAnUnreadableRecordOfBootsStartsTheGatewayDegraded(t *testing.T) {
	scenario(t, func(w *world) {
		w.interruptTool("job-a+look")
		w.tamper(persistence.Address{Tenant: persistence.DefaultTenant, Kind: "guardian", Name: "guardian"}, func(_ persistence.Claim, c *persistence.Commit) {
			c.Snapshot = []byte("{torn")
		})
		w.start()
		require.Len(w, w.chat.having("ann", "done-a"), 1)
		require.Equal(w, "degraded", w.status().Status)
		require.Contains(w, w.status().Startup[0], "record of earlier boots")
	})
}

func TestTheRestartToolAsksWhetherARestartCanWork(t *testing.T) {
	scenario(t, func(w *world) {
		w.options = append(w.options, holdfast.WithRestart(func() error { return errors.New("the program is gone") }))
		w.model.script.set(func(a asked) (agent.Response, error) {
			if a.last().Speaker == agent.User {
				return calls(agent.Call{ID: "r", Name: "restart", Arguments: "{}"})
			}
			return reply("ok")
		})
		w.start()
		require.Equal(w, 409, w.post("/restart").status())
		w.chat.say("ann", "restart please")
		w.pass(time.Minute)
		require.False(w, w.exited())
	})
}

func TestNewWithTextIsNewWork(t *testing.T) {
	t.Run("drain", func(t *testing.T) {
		scenario(t, func(w *world) {
			w.tools.during.set(takingAMinute)
			w.start()
			w.chat.say("ann", "job-a+look")
			w.terminate()
			require.Equal(w, 503, w.complete("job-b+act", `,"user":"k"`).status())
			w.complete("/new job-b+act", `,"user":"k"`)
			require.Zero(w, w.tools.count("act", "b"))
		})
	})
	t.Run("disk", func(t *testing.T) {
		scenario(t, func(w *world) {
			w.start()
			w.disk.ready.set(func() error { return persistence.ErrDiskFull })
			require.Equal(w, 503, w.send("k", "/new job-b+act").status())
		})
	})
}
