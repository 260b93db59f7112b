package scenario

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// strike has a fault hit the commit with a number, counting from now, and reports
// afterwards whether there were that many.
func (w *world) strike(number int, fault fate) (struck func() bool) {
	var commits atomic.Int32
	w.disk.commit.set(func(*persistence.Commit) fate {
		if int(commits.Add(1)) == number {
			return fault
		}
		return applied
	})
	return func() bool { return int(commits.Load()) >= number }
}

// runThroughFaults does a little of everything, with one fault in the first boot
// and another in the next, and checks that nothing is lost or repeated.
func runThroughFaults(t *testing.T, fault fate, first, second int) (struckFirst, struckSecond bool) {
	scenario(t, func(w *world) {
		defer func() {
			if w.Failed() {
				w.Logf("fault %d at commit %d and then %d: the chat shows %q", fault, first, second, w.chat.shows("ann"))
			}
		}()
		var waits atomic.Int32
		w.chat.before.set(on("b-2", func(context.Context) *delivery.Outcome {
			if waits.Add(1) > 1 {
				return nil
			}
			return &delivery.Outcome{Status: delivery.Wait, After: 2 * time.Second}
		}))
		ask := func() *exchange { return w.complete("job-h+act", `,"user":"u"`, "Idempotency-Key", "k") }

		struck := w.strike(first, fault)
		w.chat.say("ann", "job-a+look+act")
		w.chat.say("ann", "job-b+long")
		w.start()
		ask()
		w.pass(20 * time.Second)
		struckFirst = struck()

		w.kill()
		struck = w.strike(second, fault)
		w.start()
		w.pass(20 * time.Second)
		struckSecond = struck()

		w.kill()
		w.disk.commit.clear()
		w.start()
		w.pass(time.Minute)
		answer := ask()
		require.Equal(w, http.StatusOK, answer.status())
		require.Contains(w, answer.body(), "done-h")
		require.Len(w, w.endings("u"), 1)
		w.auditChat("ann", "done-a", "done-b", "b-2", "b-3", "b-4", "b-5")
		require.LessOrEqual(w, w.tools.count("act", "a"), 1)
		require.LessOrEqual(w, w.tools.count("act", "h"), 1)

		unfinished, err := w.stored.Unfinished(w.Context(), time.Now().Add(time.Hour))
		require.NoError(w, err)
		require.Empty(w, unfinished)
	})
	return struckFirst, struckSecond
}

// auditChat checks that each text arrived once and in order, or else that the chat
// was warned and that /resend brings it.
func (w *world) auditChat(chat string, texts ...string) {
	shown := slices.DeleteFunc(w.chat.shows(chat), func(text string) bool { return !slices.Contains(texts, text) })
	expected := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !slices.Contains(shown, text) })
	require.Equal(w, expected, shown, "repeated, or out of order")
	if len(shown) == len(texts) {
		return
	}

	require.Contains(w, w.chat.shows(chat), doubt, "lost in silence")
	for range 2 {
		w.chat.say(chat, "/resend")
	}
	w.pass(time.Minute)
	require.Subset(w, w.chat.shows(chat), texts, strings.Join(w.chat.shows(chat), "\n"))
}

func TestNoFaultAtAnyCommitLosesOrRepeatsWork(t *testing.T) {
	for name, fault := range map[string]fate{
		"crash before": crashBefore, "crash after": crashAfter, "error before": failBefore, "error after": failAfter,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runs := 0
			for first, more := 1, true; more && !t.Failed(); first++ {
				for second, again := 1, true; again && !t.Failed(); second++ {
					more, again = runThroughFaults(t, fault, first, second)
					runs++
				}
			}
			t.Log(runs, "pairs of faults")
			require.Greater(t, runs, 20)
		})
	}
}
