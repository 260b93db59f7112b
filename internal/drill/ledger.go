package drill

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// door is a way in to the gateway.
type door int

const (
	byTelegram door = iota
	byCompletion
	byStream
	byNativeAPI
	byLoneRequests // completions with no session
	byTenant       // completions in a session of [CrowdTenant]
)

// How many of the doors a drill uses, and how many a [Crowd] does.
const (
	drillDoors = byNativeAPI + 1
	crowdDoors = byTenant + 1
)

// talk is one person's conversation: a chat, or a session over HTTP.
type talk struct {
	id   int64 // on Telegram, of the chat
	door door
	jobs []*job
	news chan struct{} // signalled when heard grows

	// The ledger's lock guards the rest.
	heard   []string
	resends []int // how much had been heard at each /resend
}

func (t *talk) name() string {
	if t.door == byTelegram {
		return fmt.Sprint("chat ", t.id)
	}
	return fmt.Sprint("http ", t.id)
}

// ledger is the record of what was asked, and of what everyone saw.
type ledger struct {
	marks, taskMarks *regexp.Regexp

	mu       sync.Mutex
	talks    []*talk
	jobs     []*job
	strays   []string // each case of work in a conversation that is not its own
	recovers int
}

func newLedger() *ledger {
	return &ledger{
		marks:     regexp.MustCompile(`job-(\d+)(?:/(\d+))?`),
		taskMarks: regexp.MustCompile(`task-(\d+)([a-z])(` + resultSuffix + `)?`),
	}
}

// open begins a conversation, with a job of each of the given kinds.
func (l *ledger) open(by door, asks ...kind) *talk {
	l.mu.Lock()
	defer l.mu.Unlock()

	t := &talk{id: int64(len(l.talks) + 1), door: by, news: make(chan struct{}, 1)}
	for _, ask := range asks {
		j := &job{kind: ask, number: len(l.jobs) + 1, talk: t, reached: make(chan struct{}), shown: make(chan struct{})}
		for index := range ask.shares {
			j.tasks = append(j.tasks, &task{job: j, index: index})
		}
		l.jobs, t.jobs = append(l.jobs, j), append(t.jobs, j)
	}
	l.talks = append(l.talks, t)
	return t
}

// write makes a change under the lock.
func (l *ledger) write(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

// mark is a mention of a job: of its message, or of a part of its answer.
type mark struct {
	job  *job
	part int // zero for the message
}

// marksIn needs the lock.
func (l *ledger) marksIn(text string) []mark {
	var marks []mark
	for _, match := range l.marks.FindAllStringSubmatch(text, -1) {
		number, _ := strconv.Atoi(match[1]) // The pattern took only digits.
		part, _ := strconv.Atoi(match[2])
		if number >= 1 && number <= len(l.jobs) {
			marks = append(marks, mark{l.jobs[number-1], part})
		}
	}
	return marks
}

func (l *ledger) find(text string) []mark {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.marksIn(text)
}

// decide returns whether a person approves the call that a text shows, and records that they were asked.
func (l *ledger) decide(call string) (approves bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if tasks := l.tasksIn(call); len(tasks) > 0 {
		tasks[0].task.decisions++
		return tasks[0].task.job.approves
	}
	marks := l.marksIn(call)
	if len(marks) == 0 {
		return false
	}
	j := marks[0].job
	j.decisions++
	return j.approves
}

// hear records a message that reached a chat or a caller.
func (l *ledger) hear(id int64, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if id < 1 || id > int64(len(l.talks)) {
		l.stray("chat %d, where nobody wrote, got %q", id, headline(text))
		return
	}

	t := l.talks[id-1]
	for _, m := range l.marksIn(text) {
		if m.job.talk != t {
			l.stray("%s got the answer to %s, which is from %s", t.name(), m.job.mark(), m.job.talk.name())
		}
	}
	for _, m := range l.tasksIn(text) {
		if m.task.job.talk != t {
			l.stray("%s heard of %s", t.name(), m.task.describe())
		}
	}
	// Messages that shared a turn share its answer, which a caller reads once for each.
	if t.door != byTelegram && slices.Contains(t.heard, text) {
		return
	}
	t.heard = append(t.heard, text)
	select {
	case t.news <- struct{}{}:
	default:
	}
}

// heardBy returns how many messages have reached a conversation.
func (l *ledger) heardBy(t *talk) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(t.heard)
}

// stray needs the lock.
func (l *ledger) stray(format string, args ...any) {
	if what := fmt.Sprintf(format, args...); !slices.Contains(l.strays, what) {
		l.strays = append(l.strays, what)
	}
}

// headline returns the first line of a message.
func headline(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
