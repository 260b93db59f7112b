package drill

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// Files in the agent's workspace.
const (
	notesFile   = "notes.txt"
	effectsFile = "effects.txt"
)

// partBytes is over half of a Telegram message, so that no two parts share one.
const partBytes = 2500

// kind is a sort of work.
type kind struct {
	ask, answer string
	parts       int                               // of the answer
	call        func(*job) holdfasttest.ModelCall // what the model does first, if anything
}

// The kinds that the staged drill names.
const (
	question = iota
	lookup
	payment
	essay
)

// kinds returns every kind of job. A soak draws from all of them.
func kinds() []kind {
	return []kind{
		question: {ask: "a question", answer: "the answer", parts: 1},
		lookup:   {ask: "read my notes", answer: "your notes", parts: 1, call: readNotes},
		payment:  {ask: "pay the invoice", answer: "about the invoice", parts: 1, call: pay},
		essay:    {ask: "write a long essay", answer: "the essay", parts: 3},
	}
}

func readNotes(*job) holdfasttest.ModelCall {
	return holdfasttest.ModelCall{Name: "read", Arguments: fmt.Sprintf(`{"path":%q}`, notesFile)}
}

// pay is the side effect: a line in a file. It lingers, to give a kill its chance.
func pay(j *job) holdfasttest.ModelCall {
	linger := "sleep 0.01"
	if j.gate != nil {
		linger = j.gate.Shell()
	}
	command := fmt.Sprintf("echo %s >> %s; %s", j.mark(), effectsFile, linger)
	return holdfasttest.ModelCall{Name: "exec", Arguments: fmt.Sprintf(`{"command":%q}`, command)}
}

// moment is a point in a job at which the staged drill holds it for a kill.
type moment int

const (
	never moment = iota
	midResponse
	midTool
	midSend // of the answer's second part
)

// job is one message, and the work that it asks for.
type job struct {
	kind
	number int
	talk   *talk

	holdAt  moment
	gate    *holdfasttest.Gate // for midTool
	sprung  atomic.Bool
	reached chan struct{} // closed at holdAt, or for a job that is not held, once it is sent

	// The ledger's lock guards the rest.
	update       int64 // its id on Telegram
	acknowledged bool  // over HTTP
	refused      bool  // over HTTP, with the reason
	seen         bool  // by the model
	seenTwice    bool  // as two messages of one conversation
}

func (j *job) mark() string { return fmt.Sprint("job-", j.number) }

func (j *job) message() string { return j.mark() + ": " + j.ask }

func (j *job) partMark(part int) string { return fmt.Sprintf("%s/%d", j.mark(), part) }

// reply returns the answer, a paragraph for each part.
func (j *job) reply() string {
	parts := make([]string, j.parts)
	for i := range parts {
		parts[i] = j.partMark(i+1) + ": " + j.answer
		if j.parts > 1 {
			parts[i] += fmt.Sprintf(", part %d of %d\n%s", i+1, j.parts, strings.Repeat("z", partBytes))
		}
	}
	return strings.Join(parts, "\n\n")
}

// holds reports whether the job is to be held now, which it is only once.
func (j *job) holds(now moment) bool { return j.holdAt == now && j.sprung.CompareAndSwap(false, true) }
