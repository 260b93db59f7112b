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
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/race"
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

// workload starts some work, and returns the check of how it has ended.
type workload func(*world) (audit func())

// conversing is turns over a chat and HTTP, with tools, a long reply and a platform's wait.
func conversing(w *world) func() {
	var waits atomic.Int32
	w.chat.before.set(on("b-2", func(context.Context) *delivery.Outcome {
		if waits.Add(1) > 1 {
			return nil
		}
		return &delivery.Outcome{Status: delivery.Wait, After: 2 * time.Second}
	}))
	ask := func() *exchange { return w.complete("job-h+act", `,"user":"u"`, "Idempotency-Key", "k") }
	w.chat.say("ann", "job-a+look+act")
	w.chat.say("ann", "job-b+long")
	w.start()
	ask()

	return func() {
		answer := ask()
		require.Equal(w, http.StatusOK, answer.status())
		require.Contains(w, answer.body(), "done-h")
		require.Len(w, w.endings("u"), 1)
		w.auditChat("ann", "done-a", "done-b", "b-2", "b-3", "b-4", "b-5")
		require.LessOrEqual(w, w.tools.count("act", "a"), 1)
		require.LessOrEqual(w, w.tools.count("act", "h"), 1)
	}
}

// handingOver is a subagent, a background command and a job, which one turn starts.
func handingOver(w *world) func() {
	w.model.script.set(func(a asked) (agent.Response, error) {
		switch {
		case a.isChild(), a.isJob():
			return careful(a)
		case !slices.ContainsFunc(a.Messages, func(m *agent.Message) bool { return len(m.Calls) > 0 }):
			return calls(use("sessions_spawn", "task", "job-c+act"), use("cron", "action", "add", "at", "5s", "message", "job-j+act"), call("launch", "build"))
		}
		return reply("NO_REPLY")
	})
	w.chat.say("ann", "go")
	w.start()

	return func() {
		require.LessOrEqual(w, w.tools.count("act", "c"), 1)
		require.LessOrEqual(w, w.tools.count("act", "j"), 1)
		require.LessOrEqual(w, len(w.chat.having("ann", "done-j")), 1)
		require.Empty(w, get[api.TaskPage](w, "/tasks?open=true").Tasks)

		var heard string
		for _, entry := range w.transcript("main:chat:ann") {
			if entry.Speaker == agent.Note || entry.Job != "" {
				heard += entry.Text() + entry.Job + "\n"
			}
		}
		require.Equal(w, 1, strings.Count(heard, `"job-c+act",`), "the subagent's end is heard once")
		jobs := get[api.JobPage](w, "/cron").Jobs
		require.Len(w, jobs, 1)
		require.Regexp(w, `^(interrupted )*(succeeded|interrupted)$`, w.history(jobs[0].ID))
		require.Contains(w, heard, jobs[0].ID)
	}
}

// compacting is a conversation that outgrows its window, on a model that fails over.
func compacting(w *world) func() {
	w.agent(func(a *config.Agent) { a.Queue, a.Fallbacks = config.QueueFollowup, []string{"p/second"} })
	w.config.Models = map[string]config.Model{"second": {Model: "p/second", ContextWindow: 6000}}
	w.model.script.set(func(a asked) (agent.Response, error) {
		switch {
		case a.Model == "m":
			return agent.Response{}, &agent.ModelError{Failure: agent.Transient, Reason: "limited", RetryAfter: time.Hour}
		case a.isSummary():
			return listing(a)
		}
		return careful(a)
	})
	w.chat.say("ann", "job-a "+strings.Repeat("字", 1700))
	w.chat.say("ann", "job-b "+strings.Repeat("字", 1700))
	w.start()

	return func() {
		w.auditChat("ann", "done-a", "done-b")
		require.Len(w, w.entriesOf(agent.Summary), 1)
		require.Contains(w, w.model.newest().text(), "NOTES")
		used := w.usage()
		require.Equal(w, 3, used.Lines[0].Calls, "each stored response is counted once")
		require.Equal(w, agent.Usage{Input: 30, Output: 15}, used.Lines[0].Usage)
	}
}

// exchangingFiles is an album that comes in, and a file that goes out.
func exchangingFiles(w *world) func() {
	w.write("out.txt", "made")
	w.model.script.set(func(asked) (agent.Response, error) {
		return calls(use("message", "files", []string{"out.txt"}, "final", true))
	})
	w.chat.attach("album", "", document("a.txt", "first"))
	w.chat.attach("album", "", document("b.txt", "second"))
	w.start()

	return func() {
		w.auditChat("ann", "out.txt: made")
		require.Len(w, w.entriesOf(agent.User), 1)
		require.Len(w, w.inbox(), 2)
	}
}

// runThroughFaults has one fault hit the first boot and another the next, and checks
// that nothing is lost or repeated.
func runThroughFaults(t *testing.T, work workload, fault fate, first, second int) (struckFirst, struckSecond bool) {
	scenario(t, func(w *world) {
		defer func() {
			if w.Failed() {
				w.Logf("fault %d at commit %d and then %d: the chat shows %q", fault, first, second, w.chat.shows("ann"))
			}
		}()
		struck := w.strike(first, fault)
		audit := work(w)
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
		w.pass(2 * time.Minute)
		audit()

		w.pass(time.Second) // For the meter to add up what the audit has used.
		unfinished, err := w.stored.Unfinished(w.Context(), time.Now().Add(time.Hour))
		require.NoError(w, err)
		require.Empty(w, unfinished)
	})
	return struckFirst, struckSecond
}

// auditChat checks that each text arrived once and in order, or else that the chat
// was warned and that /resend brings it.
func (w *world) auditChat(chat string, texts ...string) { //nolint:unparam // Each scenario names its chat, as it does to say something there.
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
	stride := race.Either(1, 17)
	for workName, work := range map[string]workload{
		"conversing": conversing, "handing over": handingOver, "compacting": compacting, "exchanging files": exchangingFiles,
		"using an outside agent": usingAnOutsideAgent, "prompting": prompting, "updating": updating,
	} {
		for faultName, fault := range faults {
			t.Run(workName+", "+faultName, func(t *testing.T) {
				t.Parallel()
				runs := 0
				for first, more := 1, true; more && !t.Failed(); first += stride {
					for second, again := 1, true; again && !t.Failed(); second++ {
						more, again = runThroughFaults(t, work, fault, first, second)
						runs++
					}
				}
				t.Log(runs, "pairs of faults")
				require.Greater(t, runs*stride, 20)
			})
		}
	}
}
