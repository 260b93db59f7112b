package drill

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// The longest that the fakes take, so that kills find work in flight.
const (
	responseTimeMax = 40 * time.Millisecond
	sendTimeMax     = 4 * time.Millisecond
)

// script is the model. It goes by the transcript alone, as a real one does: if the
// gateway forgets a call or an answer, the model makes it again, and the audit sees it.
func (d *drill) script(request *holdfasttest.ModelRequest) holdfasttest.ModelReply {
	messages := request.Messages
	request.Body, request.Messages = nil, nil // The fake keeps every request, and a soak makes many.

	open := d.ledger.read(messages)
	reply := respond(open, messages)
	reply.Midway = func() {
		for _, j := range open {
			if j.holds(midResponse) {
				d.narrate("model", "is partway through its response to %s", j.mark())
				close(j.reached)
				<-request.Gone
			}
		}
		pause(request.Gone, rand.N(responseTimeMax))
	}

	if last := messages[len(messages)-1]; len(open) > 0 && last.Role == "user" && len(messages) > 1 {
		if before := messages[len(messages)-2]; before.Role == "tool" {
			d.narrate("model", "is told of %s: %s", open[0].mark(), firstSentence(before.Text))
		}
	}
	return reply
}

// respond makes the next call that an open job needs or, with none left, answers them all.
func respond(open []*job, messages []holdfasttest.ModelMessage) holdfasttest.ModelReply {
	if len(open) == 0 {
		return holdfasttest.ModelReply{Text: "There is nothing left to do."}
	}

	var replies []string
	for _, j := range open {
		id := "call-" + j.mark()
		called := slices.ContainsFunc(messages, func(m holdfasttest.ModelMessage) bool { return m.CallID == id })
		if j.call != nil && !called {
			call := j.call(j)
			call.ID = id
			return holdfasttest.ModelReply{Calls: []holdfasttest.ModelCall{call}}
		}
		replies = append(replies, j.reply())
	}
	return holdfasttest.ModelReply{Text: strings.Join(replies, "\n\n")}
}

// read records what the model was shown, and returns the jobs that it has not answered.
func (l *ledger) read(messages []holdfasttest.ModelMessage) (open []*job) {
	l.mu.Lock()
	defer l.mu.Unlock()

	var asked []*job
	for _, message := range messages {
		for _, m := range l.marksIn(message.Text) {
			switch j := m.job; {
			case message.Role == "assistant":
				open = slices.DeleteFunc(open, func(other *job) bool { return other == j })
			case message.Role != "user" || m.part != 0:
			case slices.Contains(asked, j):
				j.seenTwice = true
			default:
				j.seen, asked, open = true, append(asked, j), append(open, j)
			}
		}
	}
	for _, j := range asked {
		if first := asked[0].talk; j.talk != first {
			l.stray("the model saw %s, from %s, in the conversation of %s", j.mark(), j.talk.name(), first.name())
		}
	}
	return open
}

func firstSentence(text string) string {
	sentence, _, _ := strings.Cut(headline(text), ". ")
	return sentence
}
