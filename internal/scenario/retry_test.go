package scenario

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
)

func TestAnOperatorsRecoverLendsNoAuthorityAndAnswersTheChat(t *testing.T) {
	scenario(t, func(w *world) {
		w.channel(func(c *config.Channel) { c.Role = "" })
		w.model.script.set(hang)
		w.start()
		w.chat.say("ann", "job-a+act")
		for range 4 {
			w.crashAndRestart()
		}
		w.model.script.clear()
		require.Contains(w, w.request("POST", "/api/v1/sessions/main:chat:ann/messages?wait=1", `{"text":"/recover"}`).body(), "Taking it up again")
		require.Empty(w, w.tools.runs.all(), "a guest's request ran a tool")
		require.Len(w, w.chat.having("ann", "done-a"), 1)
	})
}

func TestAnOwnersRetryInAGroupKeepsAGuestsAuthority(t *testing.T) {
	scenario(t, func(w *world) {
		w.channel(func(c *config.Channel) { c.Role, c.Owners = "", []string{"boss"} })
		w.model.script.set(hang)
		w.start()
		say := func(who, text string) {
			w.chat.post(channels.Inbound{Chat: "g", Group: true, Addressed: true, SenderID: who, Text: text})
		}
		say("guest", "job-a+act")
		say("boss", "/stop")
		w.model.script.clear()
		say("boss", "/retry")
		require.Empty(w, w.tools.runs.all())
		require.Len(w, w.chat.having("g", "done-a"), 1)
	})
}

func TestAnOperatorsStopIsToldToTheChat(t *testing.T) {
	scenario(t, func(w *world) {
		w.model.script.set(hang)
		w.start()
		w.chat.say("ann", "job-a")
		w.chat.say("ann", "job-b")
		w.send("main:chat:ann", "/new")
		w.pass(time.Minute)
		require.Len(w, w.chat.having("ann", "The operator has stopped"), 1)
	})
}
