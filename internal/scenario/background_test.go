package scenario

import (
	"context"
	"encoding/json"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	proc "github.com/holdfast-gateway/holdfast/internal/process"
	"github.com/holdfast-gateway/holdfast/internal/simulated"
)

// commands is the background commands of one process, and the tool "launch", which
// starts one that takes a minute. With "server" as its job it never ends.
type commands struct {
	mu      sync.Mutex
	running map[string]chan proc.Exit
}

func (c *commands) exitOf(id string) chan proc.Exit {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.running[id]
}

func (c *commands) end(id string, exit proc.Exit) {
	select {
	case c.exitOf(id) <- exit:
	default:
	}
}

func (c *commands) Await(ctx context.Context, id string) (proc.Exit, bool) {
	if c.exitOf(id) == nil {
		return proc.Exit{}, false
	}
	select {
	case exit := <-c.exitOf(id):
		return exit, true
	case <-ctx.Done():
		return proc.Exit{}, true
	}
}

func (c *commands) Kill(id string) { c.end(id, proc.Exit{Status: "killed", Killed: true}) }

// forget is what becomes of a tenant's own table when the tenant stops.
func (c *commands) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.running)
}

func (c *commands) options() []holdfast.Option {
	c.running = map[string]chan proc.Exit{}
	return []holdfast.Option{holdfast.WithSimulated(simulated.Parts{Commands: c}), holdfast.WithTools(agent.Tool{
		ToolSpec: agent.ToolSpec{Name: "launch", Parameters: json.RawMessage(`{"type":"object"}`)},
		Needs:    config.AccessWorkspace,
		Run: func(_ context.Context, scope agent.Scope, arguments json.RawMessage) (string, error) {
			id, err := scope.Tasks.NewID()
			if err != nil {
				return "", err
			}
			c.mu.Lock()
			c.running[id] = make(chan proc.Exit, 1)
			c.mu.Unlock()

			server := string(arguments) == call("launch", "server").Arguments
			if !server {
				time.AfterFunc(time.Minute, func() { c.end(id, proc.Exit{Status: "exit status 0", Output: "done-build " + token}) })
			}
			scope.Tasks.Started(agent.Background{ID: id, Command: string(arguments), Asked: server, Keep: func() {}})
			return "started " + id, nil
		},
	})}
}

// launching has the model launch a command, say so, and then play on.
func (w *world) launching(job string, then func(asked) (agent.Response, error)) {
	w.model.script.set(func(a asked) (agent.Response, error) {
		switch len(a.Messages) {
		case 1:
			return calls(call("launch", job))
		case 3:
			return reply("started")
		}
		return then(a)
	})
}

func TestACommandsExitWakesItsSession(t *testing.T) {
	scenario(t, func(w *world) {
		w.launching("build", summing)
		w.start()
		w.chat.say("ann", "build it")
		require.Equal(w, []task.State{task.Running}, w.taskStates())
		w.pass(time.Hour)
		require.Equal(w, []string{"started", "sum done-build"}, w.chat.shows("ann"))
		require.Contains(w, w.model.newest().last().Text(), "done-build [secret]")
		require.Equal(w, []task.State{task.Succeeded}, w.taskStates())
	})
}

func TestACommandIsNotRecoveredAndItsSessionIsTold(t *testing.T) {
	scenario(t, func(w *world) {
		w.launching("build", func(asked) (agent.Response, error) { return calls(call("launch", "build")) })
		w.start()
		w.chat.say("ann", "build it")
		w.crashAndRestart()
		require.Contains(w, w.model.newest().last().Text(), "is interrupted. Its process is gone")
		require.Equal(w, []task.State{task.Interrupted}, w.taskStates())
		w.waitingApproval() // To start it again is to repeat a doubtful call.
	})
}

func TestADrainWaitsForALongCommandAndNotForAServer(t *testing.T) {
	for job, want := range map[string]task.State{"build": task.Succeeded, "server": task.Interrupted} {
		scenario(t, func(w *world) {
			w.launching(job, summing)
			w.start()
			w.chat.say("ann", "go")
			began := time.Now()
			w.drainAndRestart()
			require.Equal(w, []task.State{want}, w.taskStates())
			require.Less(w, time.Since(began), 2*time.Minute)
		})
	}
}

func TestStopKillsCommandsAndTheirNumberIsBounded(t *testing.T) {
	scenario(t, func(w *world) {
		w.config.Limits.BackgroundCommands = 2
		w.model.script.set(func(a asked) (agent.Response, error) {
			if a.last().Outcome == agent.CallFailed {
				return reply(a.last().Text())
			}
			return calls(call("launch", "server"))
		})
		w.start()
		w.chat.say("ann", "go")
		require.Len(w, w.chat.having("ann", "limits.background_commands"), 1)
		w.chat.say("ann", "/stop")
		require.Equal(w, []task.State{task.Cancelled, task.Cancelled}, w.taskStates())
		require.Len(w, w.model.requests.all(), 4)
	})
}
