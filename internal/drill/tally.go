package drill

import (
	"slices"
	"strings"
)

// tally is what one conversation has heard.
type tally struct {
	copies   map[mark]int
	repeated map[*job]bool
	resent   int

	// Of scheduled tasks: the copies of each one's result, or of the notice that it has none.
	results, givenUp map[*task]int
	postedTwice      map[*task]bool

	// A chat's notices name no message. So it must be told that some were not run,
	// and then hear the work that /recover took up.
	toldNotRun, recovered bool
}

// tally needs the lock.
func (l *ledger) tally(t *talk) tally {
	seen := tally{
		copies: map[mark]int{}, repeated: map[*job]bool{},
		results: map[*task]int{}, postedTwice: map[*task]bool{}, givenUp: map[*task]int{},
	}
	var tombstoned bool
	for position, text := range t.heard {
		if strings.Contains(text, recoverCommand) {
			tombstoned = true
			seen.toldNotRun = seen.toldNotRun || strings.Contains(text, "not run")
		}

		// Each /resend so far may have brought one more copy.
		resends, _ := slices.BinarySearch(t.resends, position+1)
		for _, m := range l.marksIn(text) {
			seen.copies[m]++
			switch extra := seen.copies[m] - 1; {
			case m.part == 0: // An approval quotes the call, and is no answer.
			case extra == 0:
				seen.recovered = tombstoned
			case extra <= resends:
				seen.resent++
			default:
				seen.repeated[m.job] = true
			}
		}
		for _, m := range l.tasksIn(text) {
			seen.post(m, text, resends)
		}
	}
	return seen
}

// post takes a mention of a task in a message.
func (s *tally) post(m taskMark, text string, resends int) {
	copies := s.results
	if !m.result {
		if !strings.Contains(text, "was interrupted by a restart") || !strings.Contains(text, "not tried again") {
			return
		}
		copies = s.givenUp
	}
	copies[m.task]++
	switch extra := copies[m.task] - 1; {
	case extra > resends, s.results[m.task] > 0 && s.givenUp[m.task] > 0:
		s.postedTwice[m.task] = true
	case extra > 0:
		s.resent++
	}
}

// ended reports whether a job's sender has nothing more to wait for.
func (s tally) ended(j *job) bool {
	awaited := func(t *task) bool { return j.means.scheduled() && s.phase(t) == underWay }
	return s.explained(j) || s.answered(j) && !slices.ContainsFunc(j.tasks, awaited)
}

func (s tally) answered(j *job) bool {
	for part := range j.parts {
		if s.copies[mark{j, part + 1}] == 0 {
			return false
		}
	}
	return true
}

// holed reports whether a part of a job's answer has come without the one before it.
func (s tally) holed(j *job) bool {
	for part := 1; part < j.parts; part++ {
		if s.copies[mark{j, part}] == 0 && s.copies[mark{j, part + 1}] > 0 {
			return true
		}
	}
	return false
}

// explained reports whether a tombstone kept a job from running, and its sender
// knows. That is no excuse for a job that the model has seen: /recover takes it up.
func (s tally) explained(j *job) bool {
	if j.talk.door == byTelegram {
		return !j.seen && s.toldNotRun && s.recovered
	}
	return !j.seen && j.refused
}

// standing is where a conversation stands, for the person in it.
type standing struct {
	fresh []string // what they have not read yet
	ended bool     // every job has
	hole  bool     // an answer lacks a part, and no /resend has been sent that might bring it
}

func (l *ledger) catchUp(t *talk, read int) standing {
	l.mu.Lock()
	defer l.mu.Unlock()

	seen := l.tally(t)
	return standing{
		fresh: slices.Clone(t.heard[read:]),
		ended: !slices.ContainsFunc(t.jobs, func(j *job) bool { return !seen.ended(j) }),
		hole:  len(t.resends) == 0 && slices.ContainsFunc(t.jobs, seen.holed),
	}
}
