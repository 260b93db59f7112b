package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// ask sends a message, and returns the function that waits for its one answer.
type ask func(g *gateway, text string) (answer func() string)

func overTelegram(g *gateway, text string) func() string {
	g.Telegram.Say(alice, text)
	return func() string {
		g.hears(alice, echoPrefix)
		answers := g.answers(alice)
		require.Len(g.t, answers, 1)
		return echoPrefix + answers[0]
	}
}

func overNativeAPI(g *gateway, text string) func() string {
	message := holdfasttest.APIMessage{Session: "notes", Text: text, Key: "once"}
	accepted, err := g.Send(g.ctx, message)
	require.NoError(g.t, err)
	require.Equal(g.t, http.StatusAccepted, accepted.Code)

	return func() string {
		again, err := g.Send(g.ctx, message)
		require.NoError(g.t, err)
		require.Equal(g.t, accepted.Turn, again.Turn, "a retry joins its turn")

		answer, err := g.Await(g.ctx, message.Session, accepted.Turn)
		require.NoError(g.t, err)
		return answer.Text
	}
}

func overCompletions(stream bool) ask {
	return func(g *gateway, text string) func() string {
		var answer holdfasttest.APIAnswer
		done := make(chan error, 1)
		go func() {
			var err error
			answer, err = g.Complete(g.ctx, holdfasttest.APIMessage{Session: "notes", Text: text, Key: "once"}, stream)
			done <- err
		}()
		return func() string {
			require.NoError(g.t, receive(g, done))
			require.Greater(g.t, answer.Tries, 1)
			return answer.Text
		}
	}
}

func overEachDoor(t *testing.T, scenario func(*testing.T, *gateway, ask)) {
	t.Parallel()
	for name, door := range map[string]ask{
		"telegram": overTelegram, "native": overNativeAPI,
		"completion": overCompletions(false), "stream": overCompletions(true),
	} {
		t.Run(name, func(t *testing.T) { scenario(t, started(t), door) })
	}
}

func TestATurnKilledMidResponseIsAnsweredOnce(t *testing.T) {
	overEachDoor(t, func(t *testing.T, g *gateway, ask ask) {
		model := g.stallModel(1)
		answer := ask(g, "你好, are you there?")
		receive(g, model.stalled)

		g.crash()

		require.Equal(t, "re: 你好, are you there?", answer())
		require.True(t, g.modelRemembers("restarted"), "the model is told of the restart")
	})
}

func TestAToolKilledMidwayIsReportedUnknownAndNotRunAgain(t *testing.T) {
	overEachDoor(t, func(t *testing.T, g *gateway, ask ask) {
		awaitTool := g.stallTool(1)
		answer := ask(g, "pay the invoice")
		awaitTool()

		g.crash()

		require.Equal(t, "re: pay the invoice", answer())
		require.Equal(t, 1, g.effects())
		require.Contains(t, toolResults(g.lastRequest())[0], "Outcome unknown")
	})
}

func TestAnUnsafeToolDoesNotRunTwiceWhenTheModelAsksAgain(t *testing.T) {
	g := started(t)
	awaitTool := g.stallTool(3)
	answer := overCompletions(false)(g, "pay the invoice")
	awaitTool()

	g.crash()

	require.Equal(t, "re: pay the invoice", answer())
	require.Equal(t, 1, g.effects())
	results := toolResults(g.lastRequest())
	require.Len(t, results, 3)
	require.Contains(t, results[1], "Not run")
	require.Contains(t, results[2], "Not run")
}

func TestATurnThatSpendsItsAttemptsIsTombstonedUntilNew(t *testing.T) {
	const runs, bob = 4, 43 // the first, and three attempts
	g := started(t)
	model := g.stallModel(runs)
	g.Telegram.Say(alice, "the poison")
	for range runs {
		receive(g, model.stalled)
		g.crash()
	}
	g.hears(alice, "I gave up")

	g.stop()
	g.start()
	g.Telegram.Say(alice, "hello?")
	g.hears(alice, "tombstoned")
	require.Len(t, g.Model.Requests(), runs, "a restart gives no new attempts")

	g.Telegram.Say(bob, "and me?")
	g.hears(bob, "re: and me?")

	g.Telegram.Say(alice, "/new")
	g.hears(alice, "new conversation")
	g.Telegram.Say(alice, "afresh")
	require.Equal(t, []string{"afresh"}, g.answers(alice))
	require.Equal(t, 1, g.count(alice, "I gave up"))
}
