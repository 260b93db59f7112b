package scenario

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
)

func TestACallNeedsBothTheAgentsAccessAndTheSendersRole(t *testing.T) {
	const ran, no = agent.CallDone, agent.CallRefused
	const asks = agent.CallNotStarted // for want of a sandbox, until it is stopped
	for _, row := range []struct {
		access          config.Access
		sender          string
		look, act, exec agent.CallOutcome
	}{
		{config.AccessFull, "owner", ran, ran, agent.CallFailed}, // It ran, and wants a command.
		{config.AccessFull, "member", ran, ran, asks},
		{config.AccessFull, "guest", no, no, no},
		{config.AccessWorkspace, "owner", ran, ran, asks},
		{config.AccessReadOnly, "owner", ran, no, no},
		{config.AccessReadOnly, "member", ran, no, no},
	} {
		t.Run(fmt.Sprint(row.access, " ", row.sender), func(t *testing.T) {
			scenario(t, func(w *world) {
				w.access(row.access)
				w.channel(func(c *config.Channel) {
					c.Owners, c.AllowFrom, c.Role = []string{"owner"}, []string{"member", "*"}, ""
				})
				w.model.script.set(func(a asked) (agent.Response, error) {
					if len(a.Messages) > 1 {
						return careful(a)
					}
					return calls(call("look", "a"), call("act", "a"), agent.Call{ID: "e", Name: "exec", Arguments: "{}"})
				})
				w.start()
				w.chat.say(row.sender, "job-a")
				require.Equal(w, row.exec == asks, len(w.chat.having(row.sender, "this system has no sandbox")) == 1)
				w.chat.say(row.sender, "/stop")
				require.Equal(w, []agent.CallOutcome{row.look, row.act, row.exec}, w.outcomes("main:chat:"+row.sender))
				require.Len(w, w.model.newest().Tools, len(w.model.requests.all()[0].Tools))
			})
		})
	}
}

func (w *world) closeToStrangers() {
	w.channel(func(c *config.Channel) { c.AllowFrom, c.Role = nil, "" })
}

func (w *world) codeOf(chat string) string {
	shown := w.chat.having(chat, "pairing code")
	return regexp.MustCompile(`\b[A-HJ-NP-Z2-9]{8}\b`).FindString(shown[len(shown)-1])
}

func (w *world) approve(code string) *exchange {
	return w.request(http.MethodPost, api.Prefix+"/pairing/requests/"+code+"/approve", "")
}

func TestAStrangerGetsOneCodeAndNothingElseUntilPaired(t *testing.T) {
	scenario(t, func(w *world) {
		w.closeToStrangers()
		w.start()
		for _, text := range []string{"job-a", "/status", "job-b"} {
			w.chat.say("ann", text)
		}
		w.chat.say("bob", "hello")
		require.Len(w, w.chat.shows("ann"), 1)
		require.Empty(w, w.model.requests.all())

		w.crashAndRestart()
		require.Len(w, get[channels.Pairings](w, "/pairing").Requests, 2)
		require.Equal(w, config.RoleOwner, decode[channels.Paired](w, w.approve(strings.ToLower(w.codeOf("ann"))), http.StatusOK).Role)
		require.Equal(w, http.StatusNotFound, w.approve(w.codeOf("ann")).status())

		w.crashAndRestart()
		w.chat.say("ann", "job-c")
		require.Equal(w, []string{"done-c"}, w.chat.having("ann", "done-"))

		require.Equal(w, http.StatusNoContent, w.request(http.MethodDelete, api.Prefix+"/pairing/senders/chat/ann", "").status())
		w.chat.say("ann", "job-d")
		require.Len(w, w.chat.having("ann", "pairing code"), 2)
		require.Equal(w, config.RoleMember, decode[channels.Paired](w, w.approve(w.codeOf("bob")), http.StatusOK).Role,
			"ownership does not pass on by itself")
	})
}

func TestPairingRequestsAreFewAndExpire(t *testing.T) {
	scenario(t, func(w *world) {
		w.closeToStrangers()
		w.start()
		for i := range 10 {
			w.chat.say(fmt.Sprint("user", i), "hello")
		}
		require.Len(w, w.chat.landed.all(), 3)

		require.Equal(w, http.StatusNoContent, w.request(http.MethodDelete, api.Prefix+"/pairing/requests/"+w.codeOf("user0"), "").status())
		w.chat.say("user9", "hello")
		require.Len(w, w.chat.shows("user9"), 1)

		w.pass(time.Hour)
		require.Equal(w, http.StatusNotFound, w.approve(w.codeOf("user1")).status())
		require.Empty(w, get[channels.Pairings](w, "/pairing").Requests)
	})
}

func TestInAGroupOnlyKnownSendersWhoAddressTheBotAreAnswered(t *testing.T) {
	scenario(t, func(w *world) {
		w.channel(func(c *config.Channel) { c.AllowFrom, c.Role = []string{"ann", "bob"}, "" })
		w.start()
		write := func(sender string, addressed bool, text string) {
			w.chat.post(channels.Inbound{Chat: "team", Group: true, SenderID: sender, SenderName: sender + " 李", Addressed: addressed, Text: text})
		}
		write("ann", false, "job-chatter")
		write("eve", true, "job-stranger")
		write("ann", true, "job-a")
		write("bob", true, "job-b")
		require.Equal(w, []string{"done-a", "done-b"}, w.chat.shows("team"))
		require.Regexp(w, `(?s)"ann 李"\] job-a.*"bob 李"\] job-b`, w.model.newest().text())

		w.channel(func(c *config.Channel) { c.AllowFrom, c.RequireMention = []string{"ann", "*"}, new(false) })
		w.crashAndRestart()
		write("ann", false, "job-c")
		write("eve", true, "/new")
		require.Equal(w, []string{"done-c", "In a group, only owners and members can use that command."}, w.chat.shows("team")[2:])
	})
}

func TestOnlyTheListedGroupsAndSendersAreHeard(t *testing.T) {
	scenario(t, func(w *world) {
		w.channel(func(c *config.Channel) {
			c.AllowFrom, c.Groups = []string{"ann", "bob", "cy"}, []string{"team", "board=ann", "*=cy"}
		})
		w.start()
		for _, chat := range []string{"team", "board", "pub"} {
			for _, sender := range []string{"ann", "bob", "cy", "eve"} {
				w.chat.post(channels.Inbound{Chat: chat, SenderID: sender, Group: true, Addressed: true, Text: "job-" + sender})
			}
		}
		require.Equal(w, []string{"done-ann", "done-bob", "done-cy"}, w.chat.shows("team"))
		require.Equal(w, []string{"done-ann", "done-cy"}, w.chat.shows("board"))
		require.Equal(w, []string{"done-cy"}, w.chat.shows("pub"))
	})
}

func TestACommandFromASenderWhoHasNoneIsPlainText(t *testing.T) {
	scenario(t, func(w *world) {
		w.channel(func(c *config.Channel) {
			c.Owners, c.AllowFrom, c.CommandsFrom = []string{"ann"}, []string{"bob", "cy"}, []string{"bob"}
			c.Role = config.RoleMember
		})
		w.start()
		for _, sender := range []string{"ann", "bob", "cy"} {
			w.chat.post(channels.Inbound{Chat: "team", SenderID: sender, Group: true, Addressed: true, Text: "/stop job-" + sender})
		}
		require.Equal(w, []string{"Nothing is running.", "Nothing is running.", "done-cy"}, w.chat.shows("team"))
	})
}

func TestEachTopicHasItsOwnSession(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()
		for _, thread := range []string{"55", "", "56"} {
			w.chat.post(channels.Inbound{Chat: "team", Thread: thread, Group: true, Addressed: true, Text: "job-t" + thread})
			require.Len(w, w.model.newest().Messages, 1)
		}
		for _, out := range w.chat.landed.all() {
			require.Equal(w, "done-t"+out.Route.Thread, out.Part.Text)
		}
	})
}
