package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

const (
	echoPrefix  = "re: "
	effectsFile = "effects"
)

// echo answers every message since its last answer, so a test holds whether
// messages share a turn or not.
func echo(request *holdfasttest.ModelRequest) holdfasttest.ModelReply {
	var open []string
	for _, message := range request.Messages {
		switch {
		case message.Role == "assistant" && len(message.Calls) == 0:
			open = nil
		case message.Role == "user" && !strings.HasPrefix(message.Text, "[Holdfast]"):
			text := message.Text
			if _, unstamped, ok := strings.Cut(text, "] "); ok {
				text = unstamped
			}
			open = append(open, echoPrefix+text)
		}
	}
	return holdfasttest.ModelReply{Text: strings.Join(open, "\n\n")}
}

// stall is a model that echoes, and leaves some responses unfinished.
type stall struct {
	stalled chan struct{} // gets a value for each of those
	release chan struct{} // close it to let them finish
}

// stallModel has the model's next few responses stall.
func (g *gateway) stallModel(responses int32) stall {
	s := stall{stalled: make(chan struct{}, responses), release: make(chan struct{})}
	var asked atomic.Int32
	g.Model.Play(func(request *holdfasttest.ModelRequest) holdfasttest.ModelReply {
		reply := echo(request)
		if asked.Add(1) <= responses {
			reply.Midway = func() {
				s.stalled <- struct{}{}
				select {
				case <-s.release:
				case <-request.Gone:
				}
			}
		}
		return reply
	})
	return s
}

func shell(command string) holdfasttest.ModelReply {
	return holdfasttest.ModelReply{Calls: []holdfasttest.ModelCall{{Name: "exec", Arguments: fmt.Sprintf(`{"command":%q}`, command)}}}
}

func toolResults(request *holdfasttest.ModelRequest) (results []string) {
	for _, message := range request.Messages {
		if message.Role == "tool" {
			results = append(results, message.Text)
		}
	}
	return results
}

// callThenEcho has the model run a command until its conversation holds that many
// results, and then echo.
func (g *gateway) callThenEcho(command string, calls int) {
	g.Model.Play(func(request *holdfasttest.ModelRequest) holdfasttest.ModelReply {
		if len(toolResults(request)) < calls {
			return shell(command)
		}
		return echo(request)
	})
}

// stallTool has the model call for a side effect, after which the tool stalls. It
// returns the function that waits for that.
func (g *gateway) stallTool(calls int) (await func()) {
	gate, err := g.NewGate()
	require.NoError(g.t, err)
	g.callThenEcho("echo paid >> "+effectsFile+"; "+gate.Shell(), calls)
	return func() {
		g.t.Helper()
		require.NoError(g.t, gate.Await(g.ctx))
	}
}

func (g *gateway) lastRequest() *holdfasttest.ModelRequest {
	requests := g.Model.Requests()
	require.NotEmpty(g.t, requests)
	return requests[len(requests)-1]
}

// modelRemembers reports whether the model's latest request holds a text.
func (g *gateway) modelRemembers(text string) bool {
	return slices.ContainsFunc(g.lastRequest().Messages, func(m holdfasttest.ModelMessage) bool { return strings.Contains(m.Text, text) })
}
