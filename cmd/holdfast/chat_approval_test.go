package main

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/agent"
)

const askBeforeWrites = "HOLDFAST_AGENTS_MAIN_ASK=write"

// askedChat starts a one-turn chat with no terminal, and returns once it waits for an approval.
func (w *world) askedChat(t *testing.T) (_ *process, id string) {
	chat := w.run(t, "chat", "sign")
	require.NoError(t, chat.stderr.await("[waiting for that decision"))
	return chat, regexp.MustCompile(`holdfast approvals approve (\w+)`).FindStringSubmatch(chat.stderr.String())[1]
}

func TestOneTurnWaitsThroughAKillForADecisionFromElsewhere(t *testing.T) {
	w := servedWorld(t, askBeforeWrites)
	chat, id := w.askedChat(t)
	require.Contains(t, chat.stderr.String(), `\u009dsmall print\u009c`, "nothing of the call is hidden")

	w.kill()
	require.NoError(t, w.serve())
	require.NoError(t, w.run(t, "chat", "/deny "+id).Wait())

	require.NoError(t, chat.Wait())
	require.Regexp(t, `^The tool said: Not run: the user denied it.*\n$`, chat.stdout.String())
}

func TestOneTurnOnATerminalTakesTheDecisionItself(t *testing.T) {
	w := servedWorld(t, askBeforeWrites)
	c, out, aside := w.chatThrough(t, ungated)
	input, typeIn := keyboard(t)
	c.keyboard = input
	go func() {
		typeIn("y\n")
		typeIn(" Approve\n")
	}()

	turn, err := c.once(t.Context(), "sign", nil)

	require.NoError(t, err)
	require.Equal(t, agent.TurnAnswered, turn.Status)
	require.Contains(t, aside.String(), decisionPrompt+"\n"+decisionPrompt+"\nApproved.\n")
	require.Regexp(t, `^The tool said: (?i:wrote).*\n$`, out.String())
	require.Equal(t, turn.Text+"\n", out.String())
}

func TestAnInteractiveChatShowsAndDecidesAnApprovalFromBeforeIt(t *testing.T) {
	w := servedWorld(t, askBeforeWrites)
	first, id := w.askedChat(t)
	c, out, aside := w.chatThrough(t, ungated)
	typeIn, left := converse(t, c)

	require.NoError(t, aside.await("/approve "+id))
	require.Contains(t, aside.String(), "small print")
	typeIn("/approve\r")

	require.NoError(t, out.await("The tool said"))
	require.NoError(t, first.Wait())
	require.NotContains(t, first.stdout.String(), "Not run")
	typeIn("\x04")
	require.NoError(t, <-left)
}

func TestAMessageThatJoinsAnotherClientsTurnSharesItsAnswer(t *testing.T) {
	w := servedWorld(t, askBeforeWrites)
	first, id := w.askedChat(t)

	second := w.run(t, "chat", "never mind")

	require.NoError(t, second.Wait())
	require.NoError(t, first.Wait())
	require.Regexp(t, `^You said: .*never mind\n$`, second.stdout.String())
	require.Equal(t, second.stdout.String(), first.stdout.String())
	require.Regexp(t, "(?s)/approve "+id+".*has joined the turn", second.stderr.String())
	require.Regexp(t, `(?s)not_started.*> never mind\n$`, first.stderr.String())
}

func TestAChatFollowsAMessageThatLeavesTheTurnAgain(t *testing.T) {
	w := servedWorld(t, askBeforeWrites)
	c, out, aside := w.chatThrough(t, ungated)
	typeIn, left := converse(t, c)
	typeIn("sign\r")
	require.NoError(t, aside.await("May I run"))

	typeIn("fail\r")
	require.NoError(t, out.await("The tool said"))
	require.NoError(t, aside.await("the model says no"))
	typeIn("\x04")

	require.NoError(t, <-left)
	require.Contains(t, aside.String(), "a turn of its own")
	require.NotContains(t, aside.String(), "the turn goes on")
}

func TestAnInteractiveChatSteersItsOwnTurn(t *testing.T) {
	w := servedWorld(t, askBeforeWrites)
	c, out, aside := w.chatThrough(t, ungated)
	typeIn, left := converse(t, c)
	typeIn("sign\r")
	require.NoError(t, aside.await("May I run"))

	typeIn("never mind\r")
	require.NoError(t, out.await("never mind\n"))
	typeIn("/status\r")
	require.NoError(t, out.await("State: idle"))
	typeIn("\x04")

	require.NoError(t, <-left)
	require.Contains(t, aside.String(), "has joined the turn")
	require.NotContains(t, aside.String(), "the turn goes on", "the message that joined has ended with its turn")
}
