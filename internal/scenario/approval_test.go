package scenario

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
)

// stubborn repeats a call whose outcome is unknown.
func stubborn(a asked) (agent.Response, error) {
	for _, message := range slices.Backward(a.Messages) {
		if message.Speaker == agent.ToolResult && message.Outcome == agent.CallUnknown {
			return calls(call("act", "a"))
		} else if message.Speaker == agent.ToolResult {
			break
		}
	}
	return careful(a)
}

func (w *world) askBeforeActing() { w.agent(func(a *config.Agent) { a.Ask = []string{"act"} }) }

// waitingApproval returns the id of the one approval that waits.
func (w *world) waitingApproval() string {
	w.Helper()
	approvals := get[api.ApprovalList](w, "/approvals").Approvals
	require.Len(w, approvals, 1)
	return approvals[0].ID
}

func (w *world) post(path string) *exchange { return w.request(http.MethodPost, api.Prefix+path, "") }

func TestARepeatOfADoubtfulCallWaitsForAnApprovalThatOutlivesRestarts(t *testing.T) {
	scenario(t, func(w *world) {
		w.interruptTool("job-a+act")
		w.model.script.set(stubborn)
		w.start()
		prompt := w.chat.landed.all()[1].Part
		require.Regexp(w, `(?s)could take effect twice.*\{"job":"a"\}`, prompt.Text)
		require.Equal(w, "Approve", prompt.Buttons[0].Label)

		for range 5 {
			w.crashAndRestart()
		}
		w.pass(10 * time.Minute)
		status := w.status()
		require.Equal(w, []int{0, 0, 1}, []int{status.TurnsRunning, status.SessionsInMemory, status.ApprovalsWaiting}, "it holds no slot, and no memory")
		require.Equal(w, 1, w.tools.count("act", "a"))

		for _, press := range []int{0, 0, 2} {
			w.chat.say("ann", prompt.Buttons[press].Command)
		}
		require.Equal(w, 2, w.tools.count("act", "a"))
		require.Len(w, w.chat.having("ann", "May I run"), 1)
		require.Len(w, w.chat.having("ann", "done-a"), 1)
		require.Len(w, w.chat.having("ann", "closed already: approved"), 2)
	})
}

func TestAnApprovalIsForOneRun(t *testing.T) {
	scenario(t, func(w *world) {
		w.askBeforeActing()
		w.model.script.set(stubborn)
		w.tools.during.set(untilCancelled)
		w.start()
		w.chat.say("ann", "job-a+act")
		first := w.waitingApproval()
		w.chat.say("ann", "/approve")
		w.crashAndRestart()

		w.chat.say("ann", "/approve "+first)
		require.NotEqual(w, first, w.waitingApproval())
		require.Equal(w, 1, w.tools.count("act", "a"))
	})
}

func TestADenialOrAnExpiryRefusesTheCallAndTheTurnGoesOn(t *testing.T) {
	for state, end := range map[session.ApprovalState]func(*world){
		session.Denied:  func(w *world) { w.chat.say("ann", "/deny") },
		session.Expired: func(w *world) { w.pass(30 * time.Minute) },
	} {
		t.Run(string(state), func(t *testing.T) {
			scenario(t, func(w *world) {
				w.askBeforeActing()
				w.start()
				w.chat.say("ann", "job-a+act")
				id := w.waitingApproval()
				w.crashAndRestart()
				end(w)

				require.Len(w, w.chat.having("ann", "done-a"), 1)
				require.Equal(w, []agent.CallOutcome{agent.CallRefused}, w.outcomes("main:chat:ann"))
				require.Equal(w, state, get[session.Approval](w, "/approvals/"+id).State)
				require.Equal(w, http.StatusConflict, w.post("/approvals/"+id+"/approve").status())
				require.Empty(w, w.tools.runs.all())
			})
		})
	}
}

func TestOnlyAnOwnerApproves(t *testing.T) {
	scenario(t, func(w *world) {
		w.askBeforeActing()
		w.channel(func(c *config.Channel) { c.Owners, c.AllowFrom, c.Role = []string{"boss"}, []string{"ann", "bob"}, "" })
		w.start()
		write := func(sender, text string) {
			w.chat.post(channels.Inbound{Chat: "team", Group: true, Addressed: true, SenderID: sender, Text: text})
		}
		write("ann", "job-a+act")
		id := w.waitingApproval()
		write("ann", "/approve "+id)
		write("bob", "/deny "+id)
		w.chat.say("boss", "/approve "+id) // Another session knows nothing of it.
		require.Len(w, w.chat.having("team", "Only an owner"), 2)
		require.Equal(w, id, w.waitingApproval())

		write("boss", "/approve "+id)
		require.Equal(w, "chat:ann", w.tools.runs.all()[0].scope.Sender, "it runs with its own sender's authority")
		require.Equal(w, "chat:boss", get[session.Approval](w, "/approvals/"+id).By)
	})
}

func TestAlwaysCoversOnlyTheExactCallAndNoRepeatOfADoubt(t *testing.T) {
	scenario(t, func(w *world) {
		w.askBeforeActing()
		w.model.script.set(stubborn)
		w.start()
		w.chat.say("ann", "job-a+act")
		approved := decode[session.Approval](w, w.post("/approvals/"+w.waitingApproval()+"/approve?always=true"), http.StatusOK)
		require.Equal(w, session.ApprovedAlways, approved.State)
		require.Len(w, w.chat.having("ann", "The operator has decided"), 1)

		w.crashAndRestart()
		w.chat.say("ann", "/new job-a+act")
		require.Equal(w, 2, w.tools.count("act", "a"))
		w.chat.say("ann", "job-b+act")
		w.waitingApproval()

		w.tools.during.set(untilCancelled)
		w.chat.say("ann", "/new job-a+act")
		w.crashAndRestart()
		w.waitingApproval()
		require.Equal(w, 3, w.tools.count("act", "a"))

		w.chat.say("ann", "/deny all")
		w.chat.say("ann", "/new job-a+act")
		w.waitingApproval()
		require.Equal(w, 3, w.tools.count("act", "a"))
	})
}

func TestABareApproveCannotReachACallThatWasAskedAboutLater(t *testing.T) {
	scenario(t, func(w *world) {
		w.askBeforeActing()
		w.start()
		early := channels.Inbound{ID: "early", Chat: "ann", SenderID: "ann", Text: "/approve", Time: time.Now()}
		w.pass(time.Minute)
		w.chat.say("ann", "job-a+act")
		w.chat.push(channels.Batch{Messages: []channels.Inbound{early}})
		w.pass(time.Second)
		w.waitingApproval()
	})
}

func TestAMessageDuringAnApprovalSteersOrIsToldThatItWaits(t *testing.T) {
	scenario(t, func(w *world) {
		w.askBeforeActing()
		w.start()
		w.chat.say("ann", "job-a+act")
		id := w.waitingApproval()
		w.chat.say("ann", "no, job-b")
		require.Equal(w, session.Withdrawn, get[session.Approval](w, "/approvals/"+id).State)
		require.Equal(w, []string{"done-a", "done-b"}, w.chat.having("ann", "done-"))

		w.agent(func(a *config.Agent) { a.Queue = config.QueueFollowup })
		require.NoError(w, w.reload())
		for _, text := range []string{"job-c+act", "job-d", "job-e", "/approve"} {
			w.chat.say("ann", text)
		}
		require.Len(w, w.chat.having("ann", "Your message waits"), 1)
		require.Equal(w, []string{"done-c", "done-d", "done-e"}, w.chat.having("ann", "done-")[2:])
	})
}

func TestAfterADoubtOnlySafeToolsRunUnasked(t *testing.T) {
	scenario(t, func(w *world) {
		w.access(config.AccessWorkspace)
		w.interruptTool("job-a+act")
		w.model.script.set(func(a asked) (agent.Response, error) {
			if a.last().Speaker == agent.ToolResult {
				return careful(a)
			}
			return calls(call("look", "a"), call("act", "other"))
		})
		w.start()
		require.Equal(w, 1, w.tools.count("look", "a"))
		require.Zero(w, w.tools.count("act", "other"))

		w.post("/approvals/" + w.waitingApproval() + "/approve")
		require.Equal(w, 1, w.tools.count("act", "other"))
	})
}

func TestDoubtPassesToRetryAndRecover(t *testing.T) {
	for command, giveUp := range map[string]func(*world){
		"/retry": func(w *world) {
			w.pass(3 * time.Hour)
			w.start()
		},
		"/recover": func(w *world) {
			w.model.script.set(hang)
			for range 4 {
				w.crashAndRestart()
			}
		},
	} {
		t.Run(command, func(t *testing.T) {
			scenario(t, func(w *world) {
				w.interruptTool("job-a+act")
				giveUp(w)
				require.Len(w, w.chat.having("ann", command), 1)

				w.model.script.set(stubborn)
				w.chat.say("ann", command)
				w.waitingApproval()
				require.Equal(w, 1, w.tools.count("act", "a"))
			})
		})
	}
}
