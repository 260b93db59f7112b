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

	// A chat's notices name no message. So it must be told that some were not run,
	// and then hear the work that /recover took up.
	toldNotRun, recovered bool
}

// tally needs the lock.
func (l *ledger) tally(t *talk) tally {
	seen := tally{copies: map[mark]int{}, repeated: map[*job]bool{}}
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
	}
	return seen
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
		ended: !slices.ContainsFunc(t.jobs, func(j *job) bool { return !seen.answered(j) && !seen.explained(j) }),
		hole:  len(t.resends) == 0 && slices.ContainsFunc(t.jobs, seen.holed),
	}
}
