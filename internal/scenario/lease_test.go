package scenario

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
)

func (w *world) askForLease(seconds int) int {
	return w.request(http.MethodPost, api.Prefix+"/suspend", fmt.Sprintf(`{"seconds":%d}`, seconds)).status()
}

func TestASuspensionParksTurnsAndHoldsNewWorkUntilAResume(t *testing.T) {
	scenario(t, func(w *world) {
		w.tools.during.set(takingAMinute)
		w.start()
		w.chat.say("ann", "job-a+look+act")
		job := w.schedule(`"every":"10m","message":"job-j"`)
		require.Equal(w, http.StatusOK, w.askForLease(3600))
		require.Equal(w, 1, w.status().Operation.Working)

		w.chat.say("bob", "job-b")
		refused := w.complete("job-c", "")
		require.Equal(w, http.StatusServiceUnavailable, refused.status())
		require.Contains(w, refused.body(), api.CodeSuspended)
		require.Contains(w, w.request(http.MethodGet, "/readyz", "").body(), "holdfast resume")

		w.pass(11 * time.Minute)
		require.Zero(w, w.status().Operation.Working)
		require.Zero(w, w.chat.unconfirmed())
		require.Len(w, w.model.requests.all(), 1)

		require.Equal(w, http.StatusNoContent, w.post("/resume").status())
		w.pass(2 * time.Minute)
		require.Len(w, w.chat.having("ann", "done-a"), 1)
		require.Empty(w, w.chat.having("ann", "restart"))
		require.Equal(w, 1, w.tools.count("act", "a"))
		require.Equal(w, []string{"done-b"}, w.chat.shows("bob"))
		require.Equal(w, "succeeded", w.history(job))
		require.Equal(w, "ok", w.status().Status)
	})
}

func TestALeaseRunsOutUnlessItIsRenewed(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()
		require.GreaterOrEqual(w, w.askForLease(3601), 400)
		w.askForLease(60)
		w.chat.say("ann", "job-a")
		w.pass(50 * time.Second)
		w.askForLease(60)
		w.pass(59 * time.Second)
		require.Empty(w, w.chat.shows("ann"))
		w.pass(time.Second)
		require.Equal(w, []string{"done-a"}, w.chat.shows("ann"))
		require.Zero(w, w.status().Operation.SuspendedUntil)
	})
}

func TestASuspensionHoldsRecovery(t *testing.T) {
	scenario(t, func(w *world) {
		w.interruptTool("job-a+look")
		w.disk.unfinished.set(func() error { time.Sleep(time.Second); return nil })
		w.start()
		w.askForLease(60)
		w.pass(59 * time.Second)
		require.Empty(w, w.chat.shows("ann"))
		require.Zero(w, w.cases()[0].Attempts)
		w.pass(5 * time.Second)
		require.Equal(w, []string{resumed, "done-a"}, w.chat.shows("ann"))
		w.disk.unfinished.clear()
	})
}

func TestAScriptWaitsOutASuspensionAndRepeatsNothing(t *testing.T) {
	scenario(t, func(w *world) {
		w.run(`for (const job of "abc") await act({job, ms: 1000}); return "all"`)
		w.askForLease(60)
		w.pass(59 * time.Second)
		require.Len(w, w.tools.runs.all(), 1)
		w.pass(time.Minute)
		require.JSONEq(w, `"all"`, string(w.report().Value))
		require.Len(w, w.tools.runs.all(), 3)
	})
}

func TestACrashEndsASuspensionAndStillCountsAsOne(t *testing.T) {
	scenario(t, func(w *world) {
		w.config.Recovery = config.Recovery{BreakerBoots: 1}
		w.start()
		w.askForLease(60)
		w.crashAndRestart()
		require.Zero(w, w.status().Operation.SuspendedUntil)
		require.NotZero(w, w.status().Boot.BreakerUntil)
	})
}

func TestTheEndOfALeaseDoesNotUndoADrain(t *testing.T) {
	scenario(t, func(w *world) {
		w.tools.during.set(takingAMinute)
		w.start()
		w.chat.say("ann", "job-a+look")
		w.askForLease(5)
		w.terminate()
		w.pass(10 * time.Second)
		require.Contains(w, w.complete("job-b", "").body(), api.CodeRestarting)
		require.Equal(w, http.StatusServiceUnavailable, w.askForLease(5))
	})
}
