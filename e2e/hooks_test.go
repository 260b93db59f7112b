package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// hookEvent is what the tests need of a hook's input.
type hookEvent struct {
	Key, Text string
	Recovered bool
}

func (g *gateway) hookEvents(file string) (events []hookEvent) {
	for line := range strings.Lines(g.read(file)) {
		var event hookEvent
		require.NoError(g.t, json.Unmarshal([]byte(line), &event))
		events = append(events, event)
	}
	return events
}

func TestCommandHooksRunAgainAfterAKillWithTheSameKey(t *testing.T) {
	g := prepare(t)
	gate, err := g.NewGate()
	require.NoError(t, err)
	g.editConfig("recovery:", `hooks:
  screen:
    event: before_agent_reply
    command: cat >> messages
  sign:
    event: reply_payload_sending
    command: |
      cat >> replies; cd workspace; `+gate.Shell()+`
      echo '{"text":"signed"}'
recovery:`)
	g.start()
	model := g.stallModel(1)
	g.Telegram.Say(alice, "hello")

	receive(g, model.stalled)
	g.crash()
	require.NoError(t, gate.Await(g.ctx))
	g.crash()
	g.hears(alice, "signed")
	g.stop()

	messages, replies := g.hookEvents("messages"), g.hookEvents("replies")
	require.NotEmpty(t, messages[0].Key)
	require.Equal(t, []hookEvent{{messages[0].Key, "hello", false}, {messages[0].Key, "hello", true}}, messages)
	require.NotEmpty(t, replies[0].Key)
	require.Equal(t, []hookEvent{{replies[0].Key, "re: hello", false}, {replies[0].Key, "re: hello", false}}, replies)
	require.Equal(t, 1, g.count(alice, "signed"))
	require.Zero(t, g.count(alice, echoPrefix))
}
