package clustertest

import (
	"regexp"
	"strings"
	"sync"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// script is how the model answers.
type script struct{ gates sync.Map }

// gate holds responses open, each once its text has been streamed.
type gate struct{ reached, opened chan struct{} }

func (s *script) gate(name string) *gate {
	found, _ := s.gates.LoadOrStore(name, &gate{reached: make(chan struct{}, 100), opened: make(chan struct{})})
	return found.(*gate)
}

func (g *gate) open() { close(g.opened) }

const drafted = "a first thought"

// play obeys HOLD and the name of a gate, and CALL and a tool with its arguments. It answers
// with what the tool gave, or else with what it was told. It waits for a subagent that it starts.
func (s *script) play(r *holdfasttest.ModelRequest) holdfasttest.ModelReply {
	last := r.Last()
	reply := holdfasttest.ModelReply{Text: "HEARD " + last.Text}
	switch {
	case last.Role == "tool" && strings.Contains(last.Text, "childSessionKey"):
		return holdfasttest.ModelReply{Calls: []holdfasttest.ModelCall{{Name: "sessions_yield", Arguments: "{}"}}}
	case last.Role != "user", strings.Contains(last.Text, "HEARD"):
		return reply
	}

	if order := regexp.MustCompile(`CALL (\w+) (.*)`).FindStringSubmatch(last.Text); order != nil {
		reply = holdfasttest.ModelReply{Calls: []holdfasttest.ModelCall{{Name: order[1], Arguments: order[2]}}}
	}
	if order := regexp.MustCompile(`HOLD (\S+)`).FindStringSubmatch(last.Text); order != nil {
		g := s.gate(order[1])
		reply.Text, reply.Midway = drafted, func() {
			g.reached <- struct{}{}
			select {
			case <-g.opened:
			case <-r.Gone:
			}
		}
	}
	return reply
}

// asked counts the model's requests whose newest message has some text.
func (w *world) asked(text string) (count int) {
	for _, request := range w.model.Requests() {
		if strings.Contains(request.Last().Text, text) {
			count++
		}
	}
	return count
}
