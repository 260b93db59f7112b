package scenario

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/restore"
	"github.com/holdfast-gateway/holdfast/agent/hooks"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/internal/doctor"
	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/memory"
)

// backUp returns the way to end the gateway, and put a copy of the store as it is now in its place.
func (w *world) backUp() (restoreIt func()) {
	mark, copied := restore.Mark(time.Now()), memory.New()
	require.NoError(w, copied.Load(w.Context(), persistence.DefaultTenant, func(yield func(persistence.Entry, error) bool) {
		if yield(mark, nil) {
			w.stored.Dump(w.Context(), persistence.DefaultTenant)(yield)
		}
	}))
	return func() {
		w.kill()
		w.pass(time.Second)
		w.stored = copied
	}
}

func (w *world) resumeRestored() {
	w.Helper()
	require.Equal(w, http.StatusOK, w.post("/backup/resume").status())
}

func (w *world) findings(level doctor.Level) (messages []string) {
	for _, f := range decode[doctor.Report](w, w.post("/doctor"), http.StatusOK).Findings {
		if f.Level == level && f.Check != "permissions" && f.Check != "disk" {
			messages = append(messages, f.Check+": "+f.Message)
		}
	}
	return messages
}

func TestARestoredGatewayDoesNothingUntilItIsResumed(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()
		require.Equal(w, http.StatusConflict, w.post("/backup/resume").status(), "it was not restored")
		w.schedule(`"every":"1m","message":"job-tick"`)
		w.chat.say("bob", "job-b")
		w.backUp()()
		w.chat.say("ann", "job-a")

		for range 2 {
			w.crashAndRestart()
			w.pass(time.Hour)
			require.Equal(w, "unavailable", w.status().Status)
			require.Contains(w, w.status().Problems[0], "holdfast backup resume")
		}
		refused := w.request(http.MethodPost, api.Prefix+"/sessions/s/messages", `{"text":"job-c"}`)
		require.Equal(w, http.StatusConflict, refused.status())
		require.Contains(w, refused.body(), "restored_paused")
		require.Len(w, get[api.SessionPage](w, "/sessions").Sessions, 1, "it can be read")
		require.Len(w, w.findings(doctor.Warning), 1, "and a fix does not resume it")
		require.Empty(w, w.chat.shows("ann"))

		w.resumeRestored()
		w.resumeRestored()
		w.pass(time.Second)
		require.Equal(w, "ok", w.status().Status)
		require.Equal(w, []string{"done-a"}, w.chat.having("ann", "done-"), "the slots that passed are not made up for")

		w.crashAndRestart()
		w.chat.say("bob", "job-new+act")
		require.Equal(w, []string{"done-b", "done-new"}, w.chat.shows("bob"), "new work is in no doubt")
		w.pass(time.Minute)
		require.Len(w, w.chat.having("ann", "done-tick"), 1)
	})
}

func TestWorkThatWentOnAfterABackupIsNotRepeatedUnasked(t *testing.T) {
	scenario(t, func(w *world) {
		open := w.model.gate()
		w.start()
		w.chat.say("ann", "job-a+look+act")
		restoreIt := w.backUp()
		open()
		w.pass(time.Second)
		require.Equal(w, 1, w.tools.count("act", "a"))

		restoreIt()
		w.start()
		w.resumeRestored()
		w.pass(time.Second)
		require.Equal(w, []int{2, 1}, []int{w.tools.count("look", "a"), w.tools.count("act", "a")}, "it may look, even with full access no more")
		require.Contains(w, w.model.newest().text(), "restored from a backup")
		require.Len(w, w.chat.having("ann", "may have dealt with this already"), 1)

		w.crashAndRestart()
		w.chat.say("ann", "/approve "+w.waitingApproval())
		require.Equal(w, 2, w.tools.count("act", "a"))
		require.Len(w, w.chat.having("ann", "may have dealt with this already"), 1)
	})
}

func TestAnApprovalFromBeforeABackupIsAskedForAgain(t *testing.T) {
	scenario(t, func(w *world) {
		w.askBeforeActing()
		w.start()
		w.chat.say("ann", "job-a+act")
		first := w.waitingApproval()
		restoreIt := w.backUp()
		w.chat.say("ann", "/approve "+first)

		restoreIt()
		w.start()
		w.resumeRestored()
		w.pass(time.Second)
		w.chat.say("ann", "/approve "+first)
		require.NotEqual(w, first, w.waitingApproval())
		require.Len(w, w.chat.having("ann", "may have done this since"), 1)
		require.Equal(w, 1, w.tools.count("act", "a"))
	})
}

func TestRepliesThatWaitedInABackupAreHeldForResend(t *testing.T) {
	scenario(t, func(w *world) {
		w.chat.before.set(on("done-a", answering(delivery.Outcome{Status: delivery.Wait, After: time.Minute})))
		w.start()
		w.chat.say("ann", "job-a+long")
		w.backUp()()
		w.chat.before.clear()

		w.start()
		w.resumeRestored()
		w.pass(2 * time.Minute)
		require.Len(w, w.chat.shows("ann"), 1)
		require.Contains(w, w.chat.shows("ann")[0], "/resend")

		w.chat.say("ann", "/resend")
		require.Equal(w, []string{"done-a", "a-2", "a-3", "a-4", "a-5"}, w.chat.shows("ann")[1:])
	})
}

func TestASendThatWasUnderWayInABackupIsNotSettledBySendingAgain(t *testing.T) {
	scenario(t, func(w *world) {
		w.chat.deduplicates, w.chat.forgetsKeys = true, true
		w.chat.before.set(on("done-a", neverAnswering))
		w.start()
		w.chat.say("ann", "job-a")
		w.backUp()()
		w.chat.before.clear()

		w.start()
		w.resumeRestored()
		w.pass(time.Minute)
		require.Empty(w, w.chat.having("ann", "done-a"))
		w.chat.say("ann", "/resend")
		require.Len(w, w.chat.having("ann", "done-a"), 1)
	})
}

func TestWhatAPlatformDeliversAgainAfterARestoreIsInDoubt(t *testing.T) {
	scenario(t, func(w *world) {
		var seen list[hooks.Message]
		w.beforeReply(func(_ context.Context, m hooks.Message) (hooks.Handling, error) {
			seen.add(m)
			return hooks.Handling{}, nil
		})
		u := w.withUpdater()
		w.start()
		restoreIt := w.backUp()
		earlier := []channels.Inbound{w.chat.say("ann", "/update"), w.chat.say("ann", "/resend"), w.chat.say("ann", "job-a+act")}
		w.pass(time.Minute)

		restoreIt()
		w.chat.push(channels.Batch{Messages: earlier})
		w.start()
		w.resumeRestored()
		w.pass(time.Minute)
		require.Len(w, u.updates(), 1)
		require.Len(w, w.chat.having("ann", "Send it again if you still want it"), 2)
		require.Equal(w, 1, w.tools.count("act", "a"))
		require.Equal(w, []bool{false, true}, []bool{seen.all()[0].Recovered, seen.all()[1].Recovered})

		w.chat.say("ann", "/update")
		require.Len(w, u.updates(), 2)
	})
}

func TestAJobThatRunsOnceIsNotRunAgainByARestore(t *testing.T) {
	for name, wait := range map[string]time.Duration{"before its slot": 0, "during its run": time.Minute} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				open := w.model.gate()
				w.start()
				w.schedule(`"at":"2000-01-01T00:01:00Z","message":"job-a+act"`)
				w.pass(wait)
				restoreIt := w.backUp()
				open()
				w.pass(2 * time.Minute)

				restoreIt()
				w.start()
				w.resumeRestored()
				w.pass(time.Hour)
				require.Equal(w, 1, w.tools.count("act", "a"))
				require.Len(w, w.chat.having("ann", "backup"), 1, "its chat is told")
			})
		})
	}
}

func TestABackupBetweenAnyTwoCommitsOfAJobOrAResendRepeatsNoMessage(t *testing.T) {
	begin := map[string]func(*world) (then func()){
		"a job": func(w *world) func() {
			w.schedule(`"at":"2000-01-01T00:01:00Z","message":"job-a"`)
			return func() { w.pass(2 * time.Minute) }
		},
		"a resend": func(w *world) func() {
			w.chat.before.set(on("done-a", answering(delivery.Outcome{Status: delivery.Permanent})))
			w.chat.say("ann", "job-a")
			w.chat.before.clear()
			return func() { w.chat.say("ann", "/resend") }
		},
	}
	for name, prepare := range begin {
		for at := range race.Either[int64](8, 3) {
			scenario(t, func(w *world) {
				w.start()
				then := prepare(w)
				var seen atomic.Int64
				restoreIt := w.backUp()
				w.disk.commit.set(func(*persistence.Commit) fate {
					if seen.Add(1) == at+1 {
						restoreIt = w.backUp()
					}
					return applied
				})
				then()
				w.disk.commit.clear()

				restoreIt()
				w.start()
				w.resumeRestored()
				w.pass(time.Hour)
				require.Len(w, w.chat.having("ann", "done-a"), 1, "%s, backed up at commit %d", name, at)
			})
		}
	}
}

func TestAFaultAtAnyCommitOfAResumeRepeatsNothing(t *testing.T) {
	commits := race.Either[int64](14, 3) // 14 is more than a resume and what follows it take.
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		for at := range commits {
			scenario(t, func(w *world) {
				open := w.model.gate()
				w.start()
				w.chat.say("ann", "job-a+act")
				restoreIt := w.backUp()
				open()
				w.pass(time.Second)
				restoreIt()

				var seen atomic.Int64
				w.start()
				w.disk.commit.set(func(*persistence.Commit) fate {
					if seen.Add(1) == at+1 {
						return faults[name]
					}
					return applied
				})
				w.post("/backup/resume")
				w.pass(10 * time.Second)
				w.disk.commit.clear()

				w.crashAndRestart()
				w.resumeRestored()
				w.pass(time.Minute)
				require.Equal(w, 1, w.tools.count("act", "a"), "%s at commit %d", name, at)
				w.waitingApproval()
				require.Empty(w, w.findings(doctor.Failure))
			})
		}
	}
}

func TestDoctorNamesATombstoneAndTheBreakerAndLiftsNeither(t *testing.T) {
	scenario(t, func(w *world) {
		w.model.script.set(hang)
		w.start()
		w.chat.say("ann", "job-a")
		for range 4 {
			w.crashAndRestart()
		}
		for range 2 {
			require.Equal(w, []string{"tombstones: the session main:chat:ann of default takes no messages, because its turn was interrupted 4 times"}, w.findings(doctor.Warning))
			require.Empty(w, w.findings(doctor.Failure))
		}

		w.config.Recovery.BreakerBoots = 2
		for range 2 {
			w.crashAndRestart()
		}
		for range 2 {
			require.Contains(w, strings.Join(w.findings(doctor.Failure), "\n"), "breaker: the gateway has crashed repeatedly")
		}
	})
}
