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
	resultNotRun     = "Not run"
	resultQueued     = "Queued"
	resultPaid       = "the payment is through" // what the command itself prints last
)

// script is the model. It goes by the transcript alone, as a real one does: if the
// gateway forgets a call or an answer, the model makes it again, and the audit sees it.
func (d *drill) script(request *holdfasttest.ModelRequest) holdfasttest.ModelReply {
	messages := request.Messages
	request.Body, request.Messages = nil, nil // The fake keeps every request, and a soak makes many.

	if t := d.ledger.assignment(messages); t != nil {
		reply := t.work(messages)
		if reply.Text != "" && t.job.means == bySubagent {
			d.narrate("subagent", "answers %s", reply.Text)
		}
		reply.Midway = func() { pause(request.Gone, rand.N(responseTimeMax)) }
		return reply
	}

	open := d.ledger.read(messages)
	reply := respond(open, messages)
	d.narrateTasks(messages[len(messages)-1], reply)
	if len(open) > 0 && open[0].holdAt == midScript {
		d.narrateScript(open[0], messages)
	}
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
		if result := lastResult(open[0].mark(), messages); result != "" {
			d.narrate("model", "is told of %s: %s", open[0].mark(), firstSentence(result))
		}
	}
	return reply
}

// respond makes the next calls that an open job needs or, with none left, answers all
// that wait for no task.
func respond(open []*job, messages []holdfasttest.ModelMessage) holdfasttest.ModelReply {
	if len(open) == 0 {
		return holdfasttest.ModelReply{Text: "There is nothing left to do."}
	}

	var ready []*job
	var sleepers int
	for _, j := range open {
		if j.call != nil && j.callsAfter(lastResult(j.mark(), messages)) {
			return calling(labelled(j.call(j), messages, j.mark()))
		}
		next := j.handOut
		if j.means == byScript {
			next = j.runScript
		}
		switch calls, waits := next(messages); {
		case len(calls) > 0:
			return calling(calls...)
		case !waits:
			ready = append(ready, j)
		case j.means == byScript:
			sleepers++
		}
	}
	if sleepers == len(open) {
		return holdfasttest.ModelReply{Text: "I will be back when my script is."}
	}
	// A caller gets one answer for a turn, so that must be whole.
	if len(ready) == 0 || len(ready) < len(open) && open[0].talk.door != byTelegram {
		return calling(labelled(toolCall("sessions_yield", "{}"), messages, "yield"))
	}

	var parts []string
	for _, j := range ready {
		for part := 1; part <= j.parts; part++ {
			if part > 1 || !strings.HasPrefix(lastResult(j.mark(), messages), resultQueued) {
				parts = append(parts, j.part(part)+j.outcomes(messages))
			}
		}
	}
	answer := strings.Join(parts, "\n\n")
	if ready[0].byMessage {
		return calling(labelled(toolCall("message", `{"text":%q,"final":true}`, answer), messages, "answer"))
	}
	return holdfasttest.ModelReply{Text: answer}
}

func calling(calls ...holdfasttest.ModelCall) holdfasttest.ModelReply {
	return holdfasttest.ModelReply{Calls: calls}
}

// labelled gives a call an id by which its result is found.
func labelled(call holdfasttest.ModelCall, messages []holdfasttest.ModelMessage, label string) holdfasttest.ModelCall {
	call.ID = fmt.Sprint("call-", len(messages), "-", label)
	return call
}

// lastResult returns what came of the latest call with a label, or "" if there was none.
func lastResult(label string, messages []holdfasttest.ModelMessage) string {
	for _, message := range slices.Backward(messages) {
		if strings.HasSuffix(message.CallID, label) {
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
		for _, m := range l.marksIn(withoutDoubts(message.Text)) {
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
				j.overtaken = j.overtaken || len(asked) > 0 && asked[len(asked)-1].number > j.number
				asked, open = append(asked, j), append(open, j)
			}
		}
	}
	for _, j := range asked {
		j.reportedDone = j.reportedDone || strings.Contains(lastResult(j.mark(), messages), resultPaid)
		if first := asked[0].talk; j.talk != first {
			l.stray("the model saw %s, from %s, in the conversation of %s", j.mark(), j.talk.name(), first.name())
		}
	}
	l.readTasks(asked, messages)
	return open
}

// withoutDoubts drops the calls that a note quotes as doubtful, which ask for nothing.
func withoutDoubts(text string) string {
	if !strings.HasPrefix(text, notePrefix) {
		return text
	}
	return strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
		return strings.HasPrefix(line, "  "+resultUnknown+": ") || strings.HasPrefix(line, "  In doubt before")
	}), "\n")
}

func firstSentence(text string) string {
	sentence, _, _ := strings.Cut(headline(text), ". ")
	return sentence
}
