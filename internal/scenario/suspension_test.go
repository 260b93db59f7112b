package scenario

import (
	"bytes"
	"context"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence/memory"
	"github.com/holdfast-gateway/holdfast/tenants"
)

// move starts another gateway, with no state.
func (w *world) move() {
	w.kill()
	w.stored, w.config.StateDir = memory.New(), w.TempDir()
	w.start()
}

// inFlight are workloads that stay where they are until the world's hooks are cleared.
var inFlight = map[string]workload{
	"a model call": func(w *world) func() {
		w.model.script.set(hang)
		w.chat.say("ann", "job-a")
		return func() { require.Len(w, w.chat.having("ann", "done-a"), 1) }
	},
	"an unsafe tool": func(w *world) func() {
		w.tools.during.set(untilCancelled)
		w.chat.say("ann", "job-a+act")
		return func() {
			require.Equal(w, 1, w.tools.count("act", "a"))
			require.Equal(w, []agent.CallOutcome{agent.CallUnknown}, w.outcomes("main:chat:ann"))
			require.Len(w, w.chat.having("ann", "done-a"), 1)
		}
	},
	"a send": func(w *world) func() {
		w.chat.after.set(on("a-2", neverAnswering))
		w.chat.say("ann", "job-a+long")
		return func() { w.auditChat("ann", "done-a", "a-2", "a-3", "a-4", "a-5") }
	},
	"a platform's wait": func(w *world) func() {
		w.chat.before.set(on("done-a", answering(delivery.Outcome{Status: delivery.Wait, After: time.Minute})))
		w.chat.say("ann", "job-a")
		return func() { require.Equal(w, []string{"done-a"}, w.chat.shows("ann")) }
	},
	"an approval": func(w *world) func() {
		w.editAcme(func(s *config.Tenant) {
			s.Agents["main"] = config.Agent{Model: "p/m", Access: config.AccessWorkspace, Ask: []string{"act"}}
		})
		w.chat.say("ann", "job-a+act")
		id := w.waitingApproval()
		return func() {
			require.Equal(w, id, w.waitingApproval())
			w.chat.say("ann", "/approve")
			require.Equal(w, 1, w.tools.count("act", "a"))
			require.Len(w, w.chat.having("ann", "done-a"), 1)
		}
	},
	"a job that comes due": func(w *world) func() {
		w.chat.say("ann", "hello")
		id := w.schedule(`"at":"1m","message":"job-j+act"`)
		return func() {
			require.Equal(w, "succeeded", w.history(id))
			require.Equal(w, 1, w.tools.count("act", "j"))
			require.Len(w, w.chat.having("ann", "done-j"), 1)
		}
	},
	"a job's run": func(w *world) func() {
		w.chat.say("ann", "hello")
		w.tools.during.set(untilCancelled)
		id := w.schedule(`"at":"1s","message":"job-j+act"`)
		w.pass(2 * time.Second)
		return func() {
			require.Equal(w, "interrupted", w.history(id))
			require.Equal(w, 1, w.tools.count("act", "j"))
		}
	},
	"a subagent": func(w *world) func() {
		w.tools.during.set(untilCancelled)
		w.delegating(summing, "job-c+act")
		w.chat.say("ann", "go")
		return func() {
			require.Equal(w, 1, w.tools.count("act", "c"))
			require.Equal(w, []task.State{task.Interrupted}, w.taskStates())
			require.Len(w, w.endings("main:chat:ann"), 1)
			require.Len(w, w.places(0, "is interrupted"), 1, "its parent hears so once")
		}
	},
}

// editAcme changes acme's settings, and keeps its secrets.
func (w *world) editAcme(edit func(*config.Tenant)) {
	w.Helper()
	_, text, err := w.tenants().Get(acme)
	require.NoError(w, err)
	settings, err := config.ParseTenant([]byte(text))
	require.NoError(w, err)
	edit(&settings)
	w.lodge(acme, settings)
}

func (w *world) activity() []int {
	return []int{len(w.model.requests.all()), len(w.tools.runs.all()), len(w.chat.tries.all())}
}

func TestWorkInFlightRestsThroughASuspensionAndGoesOnOnce(t *testing.T) {
	meanwhile := map[string]func(*world, config.Tenant){
		"in one boot":    func(*world, config.Tenant) {},
		"across a crash": func(w *world, _ config.Tenant) { w.crashAndRestart() },
		"on another gateway": func(w *world, settings config.Tenant) {
			file := w.export()
			w.move()
			w.crashAndRestart()
			require.NoError(w, w.tenants().Import(w.Context(), acme, "", bytes.NewReader(file)))
			w.editAcme(func(s *config.Tenant) { s.Channels = settings.Channels })
		},
	}
	for name, work := range inFlight {
		for where, happen := range meanwhile {
			t.Run(name+", "+where, func(t *testing.T) {
				scenario(t, func(w *world) {
					settings := config.Tenant{Channels: w.config.Channels}
					w.host(lodger(config.Quotas{}))
					check := work(w)
					w.suspend()
					w.model.script.clear()
					w.tools.during.clear()
					w.chat.before.clear()
					w.chat.after.clear()

					before, stored := w.activity(), w.dump(acme)
					w.chat.say("bob", "job-z")
					happen(w, settings)
					w.pass(2 * time.Minute)
					require.Equal(w, before, w.activity())
					require.Len(w, w.dump(acme), len(stored))
					require.Equal(w, 1, w.chat.unconfirmed())

					w.resume()
					w.pass(time.Minute)
					check()
					require.Equal(w, []string{"done-z"}, w.chat.shows("bob"))
					for _, found := range w.cases() {
						require.Zero(w, found.Attempts)
					}
				})
			})
		}
	}
}

func TestSuspensionsSpendNoAttempts(t *testing.T) {
	scenario(t, func(w *world) {
		w.host(lodger(config.Quotas{}))
		open := w.model.gate()
		w.chat.say("ann", "job-a")
		for range 6 {
			w.suspend()
			w.resume()
		}
		require.Len(w, w.model.requests.all(), 7, "each resumption is at once")
		open()
		require.Len(w, w.chat.having("ann", "done-a"), 1)
		require.Zero(w, w.cases()[0].Attempts)
	})
}

func TestASuspensionLetsAShortStepFinish(t *testing.T) {
	scenario(t, func(w *world) {
		w.host(lodger(config.Quotas{}))
		w.tools.during.set(func(context.Context) { time.Sleep(3 * time.Second) })
		w.chat.say("ann", "job-a+act")
		w.suspend()
		require.Empty(w, w.chat.shows("ann"))
		w.resume()
		require.Equal(w, []agent.CallOutcome{agent.CallDone}, w.outcomes("main:chat:ann"))
		require.Equal(w, []string{"done-a"}, w.chat.shows("ann"))
	})
}

func TestASuspensionEndsABackgroundCommandAndItsSessionIsToldOnce(t *testing.T) {
	scenario(t, func(w *world) {
		w.host(lodger(config.Quotas{}))
		w.launching("server", careful)
		w.chat.say("ann", "serve it")
		require.Equal(w, []task.State{task.Running}, w.taskStates())
		w.suspend()
		w.process.commands.forget()
		w.resume()
		w.pass(time.Minute)
		require.Equal(w, []task.State{task.Interrupted}, w.taskStates())
		require.Equal(w, 1, strings.Count(w.model.newest().text(), "Its process is gone"))
	})
}

func TestAnErasedTenantLeavesNothingInMemoryForItsSuccessor(t *testing.T) {
	scenario(t, func(w *world) {
		settings := lodger(config.Quotas{Sessions: 2, DailyTokens: 1000})
		w.start()
		w.status()
		w.lodge(neighbour, lodger(config.Quotas{}))
		w.pass(time.Minute)
		goroutines := runtime.NumGoroutine()

		w.lodge(acme, settings)
		_, key := w.addKey(tenants.Admin)
		w.fill(acme, "s", 1)
		w.model.script.set(hang)
		w.fill(acme, "t", 1)
		require.NoError(w, w.submit(acme, "t0", "job-waits"))
		stream := w.request(http.MethodGet, api.Prefix+"/sessions/t0/events", "", "Authorization", "Bearer "+key)
		require.Equal(w, http.StatusOK, stream.status())

		require.NoError(w, w.tenants().Erase(w.Context(), acme))
		w.pass(time.Minute)
		w.requireNothingOfAcme()
		status := w.status()
		require.Equal(w, []int{0, 0, 0}, []int{status.SessionsInMemory, status.TurnsRunning, status.TurnsWaiting})
		require.LessOrEqual(w, runtime.NumGoroutine(), goroutines)

		w.model.script.clear()
		w.lodge(acme, settings)
		w.tenant = acme
		require.Empty(w, w.usage().Lines)
		require.Zero(w, get[api.TenantDetail](w, "/tenants/acme").Use.Queued)
		w.fill(acme, "new", 2)
		require.Equal(w, 2, w.sessionCount())
	})
}

func TestAnExportThatIsCutShortLeavesNothingAndAWholeOneHasItsSecrets(t *testing.T) {
	scenario(t, func(w *world) {
		w.host(lodger(config.Quotas{}))
		w.chat.say("ann", "job-a")
		var locked bytes.Buffer
		require.ErrorIs(w, w.tenants().Export(w.Context(), acme, passphrase, &locked), tenants.ErrConflict)
		w.suspend()
		file := w.export()
		require.NoError(w, w.tenants().Export(w.Context(), acme, passphrase, &locked))

		w.move()
		for cut := len(file) - 1; cut >= 0; cut -= 41 {
			require.Error(w, w.tenants().Import(w.Context(), acme, "", bytes.NewReader(file[:cut])), cut)
			w.requireNothingOfAcme()
		}
		require.NoError(w, w.tenants().Import(w.Context(), acme, passphrase, &locked))
		w.resume()
		w.chat.say("ann", "job-b")
		require.Equal(w, []string{"done-a", "done-b"}, w.chat.shows("ann"))
	})
}

func TestATenantWhoseSettingsCannotBeReadIsNotExportedWithoutThem(t *testing.T) {
	scenario(t, func(w *world) {
		w.host(lodger(config.Quotas{}))
		w.suspend()
		w.kill()
		w.config.StateDir = w.TempDir() // which has no keyring
		w.start()

		var file bytes.Buffer
		require.ErrorContains(w, w.tenants().Export(w.Context(), acme, "", &file), "its settings cannot be read")
		require.Zero(w, file.Len())
	})
}
