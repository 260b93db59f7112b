package drill

import (
	"fmt"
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

// How the model tells what came of a call.
const (
	resultNotStarted = "Not started"
	resultUnknown    = "Outcome unknown"
	resultQueued     = "Queued"
	resultPaid       = "the payment is through" // what the command itself prints last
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

	if len(open) > 0 && open[0].holdAt == midTool {
		if result := lastResult(open[0], messages); result != "" {
			d.narrate("model", "is told of %s: %s", open[0].mark(), firstSentence(result))
		}
	}
	return reply
}

// respond makes the next call that an open job needs or, with none left, answers them all.
func respond(open []*job, messages []holdfasttest.ModelMessage) holdfasttest.ModelReply {
	if len(open) == 0 {
		return holdfasttest.ModelReply{Text: "There is nothing left to do."}
	}
	calling := func(call holdfasttest.ModelCall, label string) holdfasttest.ModelReply {
		call.ID = fmt.Sprint("call-", len(messages), "-", label)
		return holdfasttest.ModelReply{Calls: []holdfasttest.ModelCall{call}}
	}

	var parts []string
	for _, j := range open {
		result := lastResult(j, messages)
		if j.call != nil && j.callsAfter(result) {
			return calling(j.call(j), j.mark())
		}
		for part := 1; part <= j.parts; part++ {
			if part > 1 || !strings.HasPrefix(result, resultQueued) {
				parts = append(parts, j.part(part))
			}
		}
	}

	answer := strings.Join(parts, "\n\n")
	if open[0].byMessage {
		return calling(toolCall("message", `{"text":%q,"final":true}`, answer), "answer")
	}
	return holdfasttest.ModelReply{Text: answer}
}

// lastResult returns what came of a job's latest call, or "" if it has made none.
func lastResult(j *job, messages []holdfasttest.ModelMessage) string {
	for _, message := range slices.Backward(messages) {
		if strings.HasSuffix(message.CallID, j.mark()) {
			return message.Text
		}
	}
	return ""
}

func (j *job) callsAfter(result string) bool {
	return result == "" || strings.HasPrefix(result, resultNotStarted) || j.insists && strings.HasPrefix(result, resultUnknown)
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
				if !j.seen {
					j.seen, j.steered = true, len(open) > 0
					close(j.shown)
				}
				asked, open = append(asked, j), append(open, j)
			}
		}
	}
	for _, j := range asked {
		j.reportedDone = j.reportedDone || strings.Contains(lastResult(j, messages), resultPaid)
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
