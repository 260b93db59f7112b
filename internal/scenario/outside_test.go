package scenario

import (
	"context"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/outside"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/acptest"
	"github.com/holdfast-gateway/holdfast/internal/simulated"
)

// outsider is the world's outside agent, whose command "stall" lasts until it is killed, and "nap" a minute.
type outsider struct {
	forgetful         bool
	launches, running atomic.Int32
	commands          list[string]
}

func (w *world) withOutsider(settings config.OutsideAgent) *outsider {
	o := &outsider{}
	settings.Command = "coder --acp"
	w.config.ACP = map[string]config.OutsideAgent{"coder": settings}
	w.options = append(w.options, holdfast.WithSimulated(simulated.Parts{Outside: func(ctx context.Context, _ outside.Task, stdin io.Reader, stdout, _ io.Writer) error {
		o.launches.Add(1)
		o.running.Add(1)
		defer o.running.Add(-1)
		acptest.Agent{Shell: o.shell, Loads: !o.forgetful}.Serve(ctx, stdin, stdout)
		return ctx.Err()
	}}))
	return o
}

func (o *outsider) shell(ctx context.Context, command string) string {
	switch o.commands.add(command); command {
	case "stall":
		<-ctx.Done()
	case "nap":
		time.Sleep(time.Minute)
	}
	return "ran " + command
}

func outsource(script string) agent.Call {
	return use("sessions_spawn", "runtime", "acp", "agentId", "coder", "label", "mend", "task", script)
}

// outsourcing has the parent hand out a script and yield, then make each further call in turn, and then say what it last heard.
func (w *world) outsourcing(script string, then ...func(child string) agent.Call) {
	w.model.script.set(func(a asked) (agent.Response, error) {
		made := len(slices.DeleteFunc(slices.Clone(a.Messages), func(m *agent.Message) bool { return len(m.Calls) == 0 }))
		switch {
		case made == 0:
			return calls(outsource(script), use("sessions_yield"))
		case made <= len(then):
			return calls(then[made-1](regexp.MustCompile(childKey).FindString(a.text())), use("sessions_yield"))
		}
		return reply("heard")
	})
}

func sendOn(message string) func(string) agent.Call {
	return func(child string) agent.Call { return use("sessions_send", "sessionKey", child, "message", message) }
}

func (w *world) heard() string { return w.model.newest().last().Text() }

func (w *world) outsideChild() string {
	return regexp.MustCompile(childKey).FindString(w.model.newest().text())
}

func (w *world) waitingApprovals() []session.Approval {
	w.Helper()
	return get[api.ApprovalList](w, "/approvals").Approvals
}

// decideOnly decides, in the parent's chat, the one approval that waits.
func (w *world) decideOnly(command, reason string) {
	w.Helper()
	waiting := w.waitingApprovals()
	require.Len(w, waiting, 1)
	require.Contains(w, waiting[0].Reason, reason)
	w.chat.say("ann", strings.Replace(command, "ID", waiting[0].ID, 1))
}

func TestAnOutsideAgentsAnswerIsHandedOverAndItsTranscriptKept(t *testing.T) {
	scenario(t, func(w *world) {
		o := w.withOutsider(config.OutsideAgent{})
		w.outsourcing("say 先看看\nrun make\nsay mended with provider-key-2c9e41aa",
			func(child string) agent.Call {
				return use("sessions_history", "sessionKey", child, "includeTools", true)
			})
		w.start()
		w.chat.say("ann", "go")

		require.Regexp(w, `(?s)"mend", has ended: succeeded.\n> mended with \[secret\]\n`, w.model.newest().text())
		require.Contains(w, w.model.newest().text(), "#2 assistant: 先看看\n#3 assistant: \n(calls exec {\"command\":\"make\"})\n#4 tool done: ran make\n")
		require.Equal(w, []task.State{task.Succeeded}, w.taskStates())
		require.Equal(w, "coder", get[session.Summary](w, "/sessions/"+w.outsideChild()).Delegate.Outside)
		require.Zero(w, o.running.Load())

		w.send(w.outsideChild(), "say something else")
		require.Equal(w, []agent.TurnStatus{agent.TurnAnswered, agent.TurnRefused}, w.endings(w.outsideChild()))
		require.EqualValues(w, 1, o.launches.Load())
	})
}

func TestOnlyAConfigWithOutsideAgentsPaysForTheirSchema(t *testing.T) {
	scenario(t, func(w *world) {
		spawn := func() string {
			tools := w.model.newest().Tools
			return string(tools[slices.IndexFunc(tools, func(s agent.ToolSpec) bool { return s.Name == "sessions_spawn" })].Parameters)
		}
		w.outsourcing("say hello")
		w.start()
		w.chat.say("ann", "go")
		require.NotContains(w, spawn(), "runtime")
		require.Contains(w, w.model.newest().text(), "there are no outside agents")

		w.config.ACP = map[string]config.OutsideAgent{"coder": {Command: "coder"}}
		require.NoError(w, w.reload())
		w.chat.say("ann", "again")
		require.Contains(w, spawn(), `"agentId":{"type":"string","enum":["coder"]}`)
	})
}

func TestAnOutsideAgentIsContinuedInItsConversationOrSaysWhyNot(t *testing.T) {
	for forgetful, want := range map[bool]string{false: "succeeded.\n> loaded kept-7\n", true: "has kept no conversation that can be continued"} {
		scenario(t, func(w *world) {
			w.withOutsider(config.OutsideAgent{}).forgetful = forgetful
			w.outsourcing("recall", sendOn("recall"))
			w.start()
			w.chat.say("ann", "go")
			require.Contains(w, w.heard(), want)
		})
	}
}

func TestAnOutsideAgentsRequestsAreApprovalsInTheParentsChat(t *testing.T) {
	scenario(t, func(w *world) {
		o := w.withOutsider(config.OutsideAgent{})
		w.outsourcing("ask push\nask push\nask push\nask wipe\nask late\nsay over")
		w.start()
		w.chat.say("ann", "go")
		require.Len(w, w.chat.having("ann", `{"command":"push"}`), 1)
		require.Empty(w, o.commands.all())

		w.decideOnly("/approve ID", "asks for permission")
		w.decideOnly("/approve ID always", "asks for permission")
		w.decideOnly("/deny ID", "asks for permission")
		w.pass(31 * time.Minute)

		require.Equal(w, []string{"push", "push", "push"}, o.commands.all())
		require.Contains(w, w.heard(), "succeeded.\n> refused; over")
		done, refused := agent.CallDone, agent.CallRefused
		require.Equal(w, []agent.CallOutcome{done, done, done, refused, refused}, w.outcomes(w.outsideChild()))
	})
}

func TestAPolicyAnswersAnOutsideAgentWithoutAsking(t *testing.T) {
	for policy, ran := range map[config.Permissions][]string{config.PermissionsAllow: {"push"}, config.PermissionsDeny: nil} {
		scenario(t, func(w *world) {
			o := w.withOutsider(config.OutsideAgent{Permissions: policy})
			w.outsourcing("ask push\nsay over")
			w.start()
			w.chat.say("ann", "go")
			require.Contains(w, w.heard(), "succeeded")
			require.ElementsMatch(w, ran, o.commands.all())
		})
	}
}

func TestACallerThatCannotBeAskedPermitsAnOutsideAgentNothing(t *testing.T) {
	scenario(t, func(w *world) {
		o := w.withOutsider(config.OutsideAgent{})
		w.outsourcing("ask push")
		w.start()
		require.Equal(w, http.StatusOK, w.complete("go", "").status())
		require.Contains(w, w.heard(), "refused;")
		require.Empty(w, o.commands.all())
	})
}

func TestAnOutsideAgentHasNoMoreAuthorityThanItsSpawner(t *testing.T) {
	for want, limit := range map[string]func(*world){
		"runs only for an owner":    func(w *world) { w.channel(func(c *config.Channel) { c.Role = config.RoleMember }) },
		"needs `access: workspace`": func(w *world) { w.access(config.AccessReadOnly) },
		"has no outside agents": func(w *world) {
			w.config.Agents["other"] = config.Agent{Model: "p/m"}
			w.config.ACP["coder"] = config.OutsideAgent{Command: "coder", Agents: []string{"other"}}
		},
	} {
		scenario(t, func(w *world) {
			o := w.withOutsider(config.OutsideAgent{Unconfined: true})
			limit(w)
			w.outsourcing("run make")
			w.start()
			w.chat.say("ann", "go")
			require.Contains(w, w.model.newest().text(), want)
			require.Zero(w, o.launches.Load())
		})
	}
}

func TestAnOutsideAgentStartsOnlyWhereACommandWouldWithoutAnApproval(t *testing.T) {
	for reason, limit := range map[string]func(*world){
		"no sandbox":  func(w *world) { w.access(config.AccessWorkspace) },
		"config asks": func(w *world) { w.agent(func(a *config.Agent) { a.Ask = []string{"exec"} }) },
	} {
		for command, heard := range map[string]string{"/approve ID": "succeeded", "/deny ID": "failed.\n> Not run: the user denied it"} {
			scenario(t, func(w *world) {
				o := w.withOutsider(config.OutsideAgent{})
				limit(w)
				w.outsourcing("say hello")
				w.start()
				w.chat.say("ann", "go")
				w.crashAndRestart()
				require.Zero(w, o.launches.Load())

				w.decideOnly(command, reason)
				require.Contains(w, w.heard(), heard)
			})
		}
	}
}

func TestAnOutsideAgentIsStoppedWithItsParentItsTimeOrItsAuthority(t *testing.T) {
	for state, end := range map[task.State]func(*world){
		task.Cancelled: func(w *world) { w.chat.say("ann", "/stop") },
		task.TimedOut:  func(w *world) { w.pass(5 * time.Minute) },
		task.Failed: func(w *world) {
			w.access(config.AccessReadOnly)
			require.NoError(w, w.reload())
			w.decideOnly("/approve ID", "")
		},
	} {
		scenario(t, func(w *world) {
			o := w.withOutsider(config.OutsideAgent{Timeout: 5 * time.Minute})
			w.outsourcing("ask push")
			w.start()
			w.chat.say("ann", "go")
			require.EqualValues(w, 1, o.running.Load())

			end(w)
			require.Equal(w, []task.State{state}, w.taskStates())
			require.Zero(w, o.running.Load())
			require.Empty(w, o.commands.all())
			require.Empty(w, w.waitingApprovals())
		})
	}
}

func TestAReloadThatTakesAnOutsideAgentAwayEndsItAtItsNextReport(t *testing.T) {
	for name, remove := range map[string]func(*world){
		"itself": func(w *world) { w.config.ACP = nil },
		"its agent": func(w *world) {
			w.config.Agents = map[string]config.Agent{"other": w.config.Agents["main"]}
			w.channel(func(c *config.Channel) { c.Agent = "other" })
		},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				o := w.withOutsider(config.OutsideAgent{})
				w.access(config.AccessWorkspace)
				w.outsourcing("run nap\nrun push")
				w.start()
				w.chat.say("ann", "go")
				w.decideOnly("/approve ID", "no sandbox")

				remove(w)
				require.NoError(w, w.reload())
				w.pass(2 * time.Minute)
				require.Equal(w, []task.State{task.Failed}, w.taskStates())
				require.Zero(w, o.running.Load())
			})
		})
	}
}
