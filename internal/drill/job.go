package drill

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// partBytes is over half of a Telegram message, so that no two long parts share one.
const partBytes = 2500

// moment is a point in a job at which the staged drill holds it for a kill.
type moment int

const (
	never moment = iota
	midResponse
	midTool
	midScript // asleep, with its first side effect made
	midSend   // of the answer's second part
	midTask   // its last, with any others finished
	beforeDue // of what it has scheduled
)

// job is one message, and the work that it asks for.
type job struct {
	kind
	number int
	talk   *talk
	tasks  []*task

	holdAt  moment
	gate    *holdfasttest.Gate // for midTool and midTask
	sprung  atomic.Bool
	reached chan struct{} // closed at holdAt, or for a job that is not held, once it is sent
	shown   chan struct{} // closed once the model has seen it

	// The ledger's lock guards the rest.
	update       int64 // its id on Telegram
	acknowledged bool  // over HTTP
	refused      bool  // over HTTP, with the reason
	seen         bool  // by the model
	seenTwice    bool  // as two messages of one conversation
	overtaken    bool  // the model saw a later message of its conversation ahead of it
	steered      bool  // the model first saw it in the turn of an earlier job
	reportedDone bool  // the model was told that its call had run to the end
	decisions    int   // approvals of its call that a person answered

	report scriptReport // of its script, as the model last saw it
	readTo int          // the length of the transcript that showed that
}

func (j *job) mark() string { return fmt.Sprint("job-", j.number) }

func (j *job) message() string { return j.mark() + ": " + j.ask }

func (j *job) partMark(part int) string { return fmt.Sprintf("%s/%d", j.mark(), part) }

// part returns a paragraph of the answer, counting from 1.
func (j *job) part(number int) string {
	text := j.partMark(number) + ": " + j.answer
	if j.long {
		text += fmt.Sprintf(", part %d of %d\n%s", number, j.parts, strings.Repeat("z", partBytes))
	}
	return text
}

// holds reports whether the job is to be held now, which it is only once.
func (j *job) holds(now moment) bool { return j.holdAt == now && j.sprung.CompareAndSwap(false, true) }
