package scenario

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
)

// drainAndRestart stops the gateway politely, however long that takes, and starts the next.
func (w *world) drainAndRestart() {
	w.process.stop()
	<-w.process.exited
	w.crashAndRestart()
}

func (w *world) cases() []api.Recovered {
	w.Helper()
	return get[api.RecoveryPage](w, "/recovery").Cases
}

func TestATurnThatDrainsAbortIsRefundedTenTimes(t *testing.T) {
	scenario(t, func(w *world) {
		w.config.Recovery.Drain = time.Second
		w.model.script.set(hang)
		w.start()
		w.chat.say("ann", "job-a")
		for restarts := 1; restarts <= 13; restarts++ {
			w.drainAndRestart()
			require.Equal(w, max(0, restarts-10), w.cases()[0].Attempts)
		}
		require.Empty(w, w.chat.having("ann", "I gave up"))
		w.drainAndRestart()
		require.Len(w, w.chat.having("ann", "I gave up"), 1)
	})
}

func TestAnAttemptThatCouldNotBePreparedIsRefunded(t *testing.T) {
	scenario(t, func(w *world) {
		w.model.script.set(hang)
		w.start()
		w.chat.say("ann", "job-a")
		w.kill()

		w.disk.scan.set(func() error { return errDisk })
		for range 6 {
			w.crashAndRestart()
			w.pass(2 * time.Second)
		}
		w.disk.scan.clear()
		w.pass(2 * time.Second)
		require.Len(w, w.model.requests.all(), 2)

		w.crashAndRestart()
		require.Equal(w, 2, w.cases()[0].Attempts, "the dispatch that did happen was paid for")
	})
}

func TestLastAttemptsTakeTurnsSoAKillerSpendsOnlyItsOwn(t *testing.T) {
	scenario(t, func(w *world) {
		w.model.script.set(hang)
		w.start()
		for i := range 6 {
			w.chat.say(fmt.Sprint("user", i), "job-good")
		}
		w.chat.say("user3x", "job-bad")
		w.crashAndRestart()
		w.crashAndRestart()

		w.model.script.set(func(a asked) (agent.Response, error) {
			time.Sleep(time.Second)
			if strings.Contains(a.text(), "job-bad") {
				w.process.die()
				return hang(a)
			}
			time.Sleep(time.Second)
			return careful(a)
		})
		for range 2 {
			w.crashAndRestart()
			w.pass(20 * time.Second)
		}
		require.Len(w, w.chat.having("user3x", "I gave up"), 1)
		require.Equal(w, 6, w.chat.triesOf("done-good"))
	})
}

func TestALastAttemptRunsAloneForThirtySeconds(t *testing.T) {
	scenario(t, func(w *world) {
		w.config.Recovery.Attempts = 1
		w.model.script.set(hang)
		w.start()
		w.chat.say("ann", "job-a")
		w.chat.say("bob", "job-b")
		w.crashAndRestart()
		w.chat.say("cat", "job-c") // Other work does not wait.
		w.pass(29 * time.Second)
		require.Len(w, w.model.requests.all(), 2+1+1)
		w.pass(time.Second)
		require.Len(w, w.model.requests.all(), 2+2+1)
	})
}

func TestTheAgeOfAnInterruptionRunsFromTheLastHeartbeat(t *testing.T) {
	for downtime, resumes := range map[time.Duration]bool{119 * time.Minute: true, 121 * time.Minute: false} {
		t.Run(downtime.String(), func(t *testing.T) {
			scenario(t, func(w *world) {
				w.config.Limits.TurnTime = 24 * time.Hour
				w.tools.during.set(untilCancelled)
				w.start()
				w.chat.say("ann", "job-a+look")
				w.chat.say("bob", "job-b+look")
				w.pass(3 * time.Hour)
				w.kill()
				w.tools.during.clear()
				w.pass(downtime)
				w.start()

				require.Equal(w, resumes, len(w.chat.having("ann", "done-a")) == 1)
				require.Equal(w, !resumes, len(w.chat.having("ann", "Send /retry")) == 1)
				w.chat.say("ann", "/retry")
				require.Len(w, w.chat.having("ann", "done-a"), 1)
				require.Equal(w, resumes, len(w.chat.having("ann", "nothing to retry")) == 1)
			})
		})
	}
}

func TestAShortBootDoesNotMakeOldWorkYoung(t *testing.T) {
	scenario(t, func(w *world) {
		w.interruptTool("job-a+look")
		w.pass(3 * time.Hour)
		w.strike(2, crashBefore) // The boot is recorded, and nothing else.
		w.start()
		w.kill()
		w.disk.commit.clear()
		w.start()
		require.Equal(w, []agent.TurnStatus{agent.TurnExpired}, w.endings("main:chat:ann"))
	})
}

func TestCurrentPermissionsApplyToAResumedTurn(t *testing.T) {
	t.Run("access is gone", func(t *testing.T) {
		scenario(t, func(w *world) {
			w.interruptTool("job-a+look")
			w.closeToStrangers()
			w.start()
			require.Equal(w, []string{"I stopped work on your request, because you no longer have access."}, w.chat.shows("ann"))
			require.Len(w, w.model.requests.all(), 1)
		})
	})
	t.Run("the role is lower", func(t *testing.T) {
		scenario(t, func(w *world) {
			w.interruptTool("job-a+look")
			w.channel(func(c *config.Channel) { c.Role = config.RoleMember })
			w.start()
			require.Equal(w, config.AccessWorkspace, w.tools.runs.all()[1].scope.Access)
		})
	})
	t.Run("the channel is gone", func(t *testing.T) {
		scenario(t, func(w *world) {
			w.interruptTool("job-a+look")
			w.config.Channels = map[string]config.Channel{"other": w.config.Channels["chat"]}
			w.start()
			summary := get[session.Summary](w, "/sessions/main:chat:ann")
			require.Equal(w, session.Tombstoned, summary.State)
			require.Contains(w, summary.Reason, `"chat" is no longer in the config`)
			require.Empty(w, w.chat.tries.all(), "no other account is guessed at")
		})
	})
	t.Run("a pairing holds", func(t *testing.T) {
		scenario(t, func(w *world) {
			w.closeToStrangers()
			w.start()
			w.chat.say("ann", "hello")
			w.approve(w.codeOf("ann"))
			w.kill()
			w.interruptTool("job-a+look")
			w.start()
			require.Len(w, w.chat.having("ann", "done-a"), 1)
		})
	})
}

func TestTheRecoveryReportFollowsEachCaseDownToItsDelivery(t *testing.T) {
	scenario(t, func(w *world) {
		w.tools.during.set(untilCancelled)
		w.chat.before.set(func(ctx context.Context, _ delivery.Outbound) *delivery.Outcome { return neverAnswering(ctx) })
		w.start()
		for i, job := range []string{"job-a+act", "job-b", "job-c+act"} {
			w.pass(time.Millisecond)
			w.chat.say([]string{"ann", "bob", "cat"}[i], job)
		}
		w.kill()
		w.chat.before.set(on("done-c", answering(delivery.Outcome{Status: delivery.Permanent})))
		w.start()

		var report []string
		for _, c := range w.cases() {
			report = append(report, fmt.Sprint(c.Session, " ", c.During, " ", c.Attempts, " ", c.Doubts, " ", c.Outcome, " ", c.Delivered))
		}
		require.Equal(w, []string{
			"main:chat:ann tool 1 [act] answered sent",
			"main:chat:bob send 0 []  unknown",
			"main:chat:cat tool 1 [act] answered failed",
		}, report)

		w.crashAndRestart()
		require.Empty(w, w.cases())
		require.Len(w, get[api.RecoveryPage](w, "/recovery?boot=2").Cases, 3)
	})
}

func TestMetricsCountRecoveryTurnsQueuesCommitsModelsAndDeliveries(t *testing.T) {
	scenario(t, func(w *world) {
		w.interruptTool("job-a+act")
		w.pass(time.Minute)
		w.start()
		w.model.script.set(hang)
		w.chat.say("bob", "job-b")
		w.chat.say("bob", "job-c")

		scraped := w.request("GET", "/metrics", "").body()
		for _, line := range []string{
			`holdfast_session_recovery_total{outcome="resumed"} 1`,
			`holdfast_session_recovery_total{outcome="finished"} 1`,
			`holdfast_session_recovery_total{outcome="tombstoned"} 0`,
			`holdfast_session_recovery_age_seconds_count 1`,
			`holdfast_turns_total{status="answered"} 1`,
			`holdfast_turns_running 1`,
			`holdfast_queued_messages{kind="session"} 1`,
			`holdfast_tool_calls_total{outcome="unknown"} 1`,
			`holdfast_commit_seconds_count{kind="session"} 3`,
			`holdfast_model_requests_total{outcome="ok",provider="p"} 1`,
			`holdfast_model_tokens_total{direction="input",provider="p"} 10`,
			`holdfast_deliveries_total{result="sent"} 1`,
		} {
			require.Contains(w, scraped, line+"\n")
		}
		require.Regexp(w, `holdfast_session_recovery_age_seconds_sum 6[0-2]`, scraped)
		require.Equal(w, 401, w.request("GET", "/metrics", "", "Authorization", "").status())
	})
}
