package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// sayMany has Alice send numbered messages, and returns them.
func (g *gateway) sayMany(text string, count int) (said []string) {
	for i := range count {
		said = append(said, fmt.Sprint(text, " ", i+1))
		g.Telegram.Say(alice, said[i])
	}
	return said
}

func TestMessagesSentWhileItWasDownAreAnsweredInOrder(t *testing.T) {
	g := started(t)
	g.kill()
	written := time.Date(2024, time.March, 15, 12, 0, 0, 0, time.UTC)
	g.Telegram.Post(holdfasttest.TelegramPost{Chat: alice, Text: "long ago", Time: written})
	said := append([]string{"long ago"}, g.sayMany("offline", 5)...)

	g.start()

	require.Equal(t, said, g.answers(alice))
	require.True(t, g.modelRemembers("2024-03-1"), "a message keeps the time at which it was written")
}

func TestFollowUpsSurviveAKill(t *testing.T) {
	g := started(t)
	model := g.stallModel(1)
	said := g.sayMany("held", 1)
	receive(g, model.stalled)
	said = append(said, g.sayMany("behind", 10)...)
	g.confirms()

	g.kill()
	said = append(said, g.sayMany("while down", 5)...)
	g.start()

	require.Equal(t, said, g.answers(alice))
	require.LessOrEqual(t, g.count(alice, "restart"), 1)
}

func TestFollowUpsSurviveADrainWithNoNotice(t *testing.T) {
	g := started(t)
	model := g.stallModel(1)
	said := g.sayMany("held", 1)
	receive(g, model.stalled)
	said = append(said, g.sayMany("behind", 10)...)

	require.NoError(t, g.Terminate())
	require.Eventually(t, func() bool { return !g.Ready(g.ctx) }, patience, time.Millisecond)
	said = append(said, g.sayMany("while draining", 5)...)
	g.confirms()
	close(model.release)
	require.NoError(t, g.Wait(g.ctx))
	require.Len(t, g.Model.Requests(), 1, "a drain starts nothing")

	g.start()

	require.Equal(t, said, g.answers(alice))
	require.Zero(t, g.count(alice, "restart"))
}

func TestARedeliveredUpdateDoesNothing(t *testing.T) {
	g := started(t)
	reset := g.Telegram.Say(alice, "/new")
	hello := g.Telegram.Say(alice, "hello")
	g.hears(alice, "re: hello")

	g.kill()
	g.Telegram.Reoffer(reset)
	g.Telegram.Reoffer(hello)
	g.start()

	require.Equal(t, []string{"hello"}, g.answers(alice))
	require.Equal(t, 1, g.count(alice, "new conversation"))
}

func TestANewTokenIsNotSilencedByTheOldOnesUpdates(t *testing.T) {
	const firstID = 900_000
	t.Parallel()
	for name, c := range map[string]struct {
		token  string
		nextID int64
	}{
		"same bot, lower ids":  {"7000001:another-token-0123456789abcdef", 10},
		"same bot, same ids":   {"7000001:another-token-0123456789abcdef", firstID},
		"other bot, lower ids": {"7000002:another-token-0123456789abcdef", 10},
	} {
		t.Run(name, func(t *testing.T) {
			g := prepare(t)
			g.Telegram.SetNextUpdateID(firstID)
			g.start()
			g.Telegram.Say(alice, "before")
			g.hears(alice, "re: before")
			g.confirms()
			g.stop()

			g.Telegram.SetToken(c.token)
			g.Telegram.SetNextUpdateID(c.nextID)
			g.Telegram.Say(alice, "after")
			g.Env = []string{"HOLDFAST_CHANNELS_TELEGRAM_TOKEN=" + c.token}
			g.start()

			require.Equal(t, []string{"before", "after"}, g.answers(alice))
			require.Contains(t, g.Log(), "token has changed")
		})
	}
}
