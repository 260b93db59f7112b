package scenario

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/internal/simulated"
	"github.com/holdfast-gateway/holdfast/persistence"
)

func TestAScriptStopsAtADoubtfulCallAndTheModelGetsItsJournal(t *testing.T) {
	scenario(t, func(w *world) {
		script := code(`await act({job: "a"}); await act({job: "b", ms: 5000}); await act({job: "c"})`)
		w.scripting(script, code(`await act({job: "c"}); await act({ms: 5000, job: "b"})`))
		w.start()
		w.chat.say("ann", "go")
		w.crashAndRestart()

		r := w.report()
		require.Equal(w, "outcome_unknown", r.Code)
		require.Equal(w, []string{`act {"job":"a"}: done, act saw a`, `act {"job":"b","ms":5000}: unknown`}, r.Journal)
		require.Len(w, w.tools.runs.all(), 3)
		require.Len(w, w.chat.having("ann", "could take effect twice"), 1, "another script cannot repeat it unasked")
	})
}

func TestFinishedReadsAreNotMadeAgain(t *testing.T) {
	scenario(t, func(w *world) {
		w.run(`await look({job: "a"}); return look({job: "b", ms: 5000})`)
		w.pass(time.Second)
		w.crashAndRestart()
		w.pass(time.Minute)
		require.Equal(w, []int{1, 2}, []int{w.tools.count("look", "a"), w.tools.count("look", "b")})
		require.Equal(w, "completed", w.report().Status)
	})
}

func TestAScriptThatDepartsFromItsJournalStops(t *testing.T) {
	scenario(t, func(w *world) {
		w.run(`await act({job: typeof extra}); await sleep(60e3); await act({job: "after"})`)
		w.options = append(w.options, holdfast.WithTools(agent.Tool{ToolSpec: agent.ToolSpec{Name: "extra"}}))
		w.crashAndRestart()
		w.pass(2 * time.Minute)
		require.Equal(w, "replay_diverged", w.report().Code)
		require.Len(w, w.report().Journal, 1)
		require.Len(w, w.tools.runs.all(), 1)
	})
}

func TestARestartSafeScriptHoldsItsWholeTurnAfterARestart(t *testing.T) {
	for _, mode := range []config.CodeMode{config.CodeOn, config.CodeOff} {
		scenario(t, func(w *world) {
			w.scripting(code(`return look({job: "a", ms: 5000})`, "restart_safe", true), code(`await act({job: "a"})`), call("act", "b"))
			w.start()
			w.chat.say("ann", "go")
			w.agent(func(a *config.Agent) { a.CodeMode = mode })
			w.crashAndRestart()
			w.pass(time.Minute)

			require.Zero(w, w.tools.count("act", "a")+w.tools.count("act", "b"))
			require.Len(w, w.chat.having("ann", "was only to read"), 1)
		})
	}
}

func TestADrainParksAScriptBetweenItsWrites(t *testing.T) {
	scenario(t, func(w *world) {
		w.run(`for (const job of "abc") await act({job, ms: 1000}); return "all"`)
		w.terminate()
		w.pass(1500 * time.Millisecond)
		require.True(w, w.exited())
		require.Len(w, w.tools.runs.all(), 1)

		w.crashAndRestart()
		w.pass(time.Minute)
		require.JSONEq(w, `"all"`, string(w.report().Value))
		require.Len(w, w.tools.runs.all(), 3)
	})
}

func TestAScriptThatKillsTheGatewaySpendsItsTurnsAttempts(t *testing.T) {
	scenario(t, func(w *world) {
		w.run(`await look({job: "a", ms: 3600e3})`)
		for range 5 {
			w.crashAndRestart()
		}
		require.Equal(w, 4, w.tools.count("look", "a"))
		require.Len(w, w.chat.having("ann", "/recover"), 1)
		w.requireNoJournal()
	})
}

// generator writes scripts. What goes into their trace is the same in every run. What they
// write also holds the clock and the winners of close races, which a crash may change, and
// which must then be what the script goes on to believe.
type generator struct {
	*rand.Rand
	writes int
}

func (g *generator) call() string {
	ms := []int{0, 1, 30, 70}[g.IntN(4)]
	switch g.IntN(5) {
	case 0:
		return fmt.Sprintf("sleep(%d).then(() => 'slept')", []int{ms, 5000}[g.IntN(2)])
	case 1, 2:
		return fmt.Sprintf("look({job: 'r%d', ms: %d})", g.IntN(100), ms)
	}
	g.writes++
	return fmt.Sprintf("put('w%d', %d)", g.writes, ms)
}

func (g *generator) statements(depth int) string {
	var out strings.Builder
	for range 1 + g.IntN(2) {
		switch kind := g.IntN(7); {
		case kind == 0 && depth > 0:
			fmt.Fprintf(&out, "for (let i = 0; i < 2; i++) {\n%s}\n", g.statements(depth-1))
		case kind == 1 && depth > 0:
			fmt.Fprintf(&out, "if (Math.random() < 0.5) {\n%s} else {\n%s}\n", g.statements(depth-1), g.statements(depth-1))
		case kind == 2:
			fmt.Fprintf(&out, "trace.push(await Promise.all([%s, %s, %s]))\n", g.call(), g.call(), g.call())
		case kind == 3:
			fmt.Fprintf(&out, "winner = await Promise.race([%s, %s])\n", g.call(), g.call())
		case kind == 4:
			out.WriteString("trace.push(Math.random())\n")
		default:
			fmt.Fprintf(&out, "trace.push(await %s)\n", g.call())
		}
	}
	return out.String()
}

func (g *generator) script() string {
	return `const trace = [], written = []
let winner
function put(name, ms) {
	const job = [written.length, name, Date.now(), winner].join(" ")
	written.push(job)
	return act({job, ms}).then(() => name)
}
` + g.statements(2) + g.statements(2) + "await put('last', 0)\nreturn {trace, written}"
}

// seededIDs gives every script the same id, and so the same random numbers.
type seededIDs struct{ actors.GoScheduler }

func (s seededIDs) NewID(now time.Time) string {
	id := s.GoScheduler.NewID(now)
	return id[:len(id)-8] + "00000000"
}

type scriptValue struct {
	Trace   json.RawMessage
	Written []string
}

// runScriptThrough runs a script to its end, through whatever the faults do.
func runScriptThrough(t *testing.T, source string, faults func(*world)) (r report, value scriptValue, written []string) {
	scenario(t, func(w *world) {
		w.options = append(w.options, holdfast.WithSimulated(simulated.Parts{Scheduler: seededIDs{}}))
		w.scripting(code(source))
		w.start()
		faults(w)
		w.chat.say("ann", "go")
		for range 10_000 {
			if w.process.dead.Load() {
				w.crashAndRestart()
			} else if requests := w.model.requests.all(); len(requests) > 0 && len(w.model.newest().results()) > 0 {
				break
			}
			time.Sleep(50 * time.Millisecond)
			synctest.Wait()
		}
		if r = w.report(); r.Status == "completed" {
			require.NoError(w, json.Unmarshal(r.Value, &value))
		}
		for _, run := range w.tools.runs.all() {
			if run.tool == "act" {
				written = append(written, run.job)
			}
		}
	})
	return r, value, written
}

// crashes returns the ways to kill a gateway at its nth chance, and again soon after it is back.
func crashes(n int, struck *atomic.Bool) map[string]func(*world) {
	atCommit := func(fault fate) func(*world) {
		return func(w *world) {
			var commits atomic.Int32
			w.disk.commit.set(func(c *persistence.Commit) fate {
				if c.Actor.Kind != "session" {
					return applied
				}
				if count := int(commits.Add(1)); count != n && count != n+2 {
					return applied
				}
				struck.Store(true)
				return fault
			})
		}
	}
	return map[string]func(*world){
		"before a commit": atCommit(crashBefore),
		"after a commit":  atCommit(crashAfter),
		"within a call": func(w *world) {
			var runs atomic.Int32
			w.tools.during.set(func(context.Context) {
				if int(runs.Add(1)) == n {
					struck.Store(true)
					w.process.die()
				}
			})
		},
	}
}

func TestAScriptThatIsKilledAnywhereEndsAsAnUnbrokenOneOrStopsInDoubt(t *testing.T) {
	seeds := race.Either(24, 3)
	var finished, doubtful atomic.Int32
	t.Cleanup(func() {
		t.Log(finished.Load(), "killed runs finished, and", doubtful.Load(), "stopped at a doubtful call")
		require.NotZero(t, finished.Load()*doubtful.Load())
	})
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			source := (&generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}).script()
			r, unbroken, _ := runScriptThrough(t, source, func(*world) {})
			require.Equal(t, "completed", r.Status, "%+v\n%s", r, source)

			var struck atomic.Bool
			for n := 1; n == 1 || struck.Swap(false); n++ {
				for name, crash := range crashes(n, &struck) {
					where := fmt.Sprintf("killed %s, number %d, in\n%s", name, n, source)
					r, value, written := runScriptThrough(t, source, crash)

					places := make([]string, len(written))
					for i, job := range written {
						places[i] = strings.Fields(job)[0]
					}
					require.Len(t, slices.Compact(slices.Sorted(slices.Values(places))), len(written), "a write ran twice: %q; %s", written, where)
					if r.Status != "completed" {
						doubtful.Add(1)
						require.Equal(t, "outcome_unknown", r.Code, "%+v; %s", r, where)
						require.Contains(t, r.Journal[len(r.Journal)-1], ": unknown", where)
						continue
					}
					finished.Add(1)
					require.JSONEq(t, string(unbroken.Trace), string(value.Trace), where)
					require.ElementsMatch(t, value.Written, written, where)
				}
			}
		})
	}
}

func TestAnIdempotentCallRunsAgainUnderItsKeyAndIsNoRead(t *testing.T) {
	for name, made := range map[string][]agent.Call{
		"direct":       {call("charge", "a"), call("charge", "a")},
		"nested":       {code(`await charge({job: "a"}); await charge({job: "a"})`)},
		"restart-safe": {code(`await charge({job: "a"})`, "restart_safe", true)},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				var keys list[string]
				w.options = append(w.options, holdfast.WithTools(agent.Tool{
					ToolSpec: agent.ToolSpec{Name: "charge"}, Replay: agent.Idempotent,
					Run: func(ctx context.Context, scope agent.Scope, _ json.RawMessage) (string, error) {
						if keys.add(scope.Key); len(keys.all()) == 1 {
							untilCancelled(ctx)
						}
						return "charged", nil
					},
				}))
				w.scripting(made...)
				w.start()
				w.chat.say("ann", "go")
				w.crashAndRestart()

				require.Len(w, w.chat.having("ann", "done"), 1)
				if seen := keys.all(); name == "restart-safe" {
					require.Empty(w, seen)
				} else {
					require.Equal(w, []string{seen[0], seen[0], seen[2]}, seen)
					require.NotEqual(w, seen[0], seen[2])
				}
			})
		})
	}
}
