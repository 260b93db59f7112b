package drill

import (
	"fmt"
	"slices"
	"strings"
)

// Report is what a drill measured.
type Report struct {
	Seconds float64 `json:"seconds"`
	Kills   Kills   `json:"kills"`

	// Every job is answered, explained or lost.
	Jobs         int `json:"jobs"`
	Acknowledged int `json:"acknowledged"`
	Answered     int `json:"answered"`
	Explained    int `json:"explained"` // not run, with a notice that says why
	Lost         int `json:"lost"`

	AnsweredTwice   int `json:"answered_twice"`
	Effects         int `json:"side_effects"`
	EffectsRepeated int `json:"side_effects_repeated"`
	WrongChat       int `json:"wrong_chat"`
	InvalidRequests int `json:"invalid_model_requests"`
	Exits           int `json:"unexpected_exits"` // crashes and failed starts that a soak went on from

	// What people did at the gateway's suggestion.
	Resends      int `json:"resends"`
	ResentCopies int `json:"resent_copies"` // parts that a /resend brought although they had arrived
	Recovers     int `json:"recovers"`

	// Faults has a line for each thing that went wrong. The drill passed if it is empty.
	Faults []string `json:"faults"`
}

// Kills counts the SIGKILLs.
type Kills struct {
	Total    int `json:"total"`
	Boot     int `json:"during_boot"`
	Recovery int `json:"during_recovery"`
}

// evidence is what the ledger did not see for itself.
type evidence struct {
	effects   string   // the effects file
	confirmed int64    // Telegram's updates below this were acknowledged
	refusals  []string // from the model
}

func (l *ledger) audit(found evidence) Report {
	l.mu.Lock()
	defer l.mu.Unlock()

	r := Report{Jobs: len(l.jobs), Recovers: l.recovers, Faults: []string{}}
	effects := map[*job]int{}
	for _, m := range l.marksIn(found.effects) {
		effects[m.job]++
	}
	for _, t := range l.talks {
		r.Resends += len(t.resends)
		seen := l.tally(t)
		r.ResentCopies += seen.resent
		for _, j := range t.jobs {
			if j.acknowledged || (j.update != 0 && j.update < found.confirmed) {
				r.Acknowledged++
			}
			r.judge(j, seen, effects[j])
		}
	}

	for _, stray := range l.strays {
		r.fault(&r.WrongChat, "%s", stray)
	}
	for _, refusal := range found.refusals {
		r.fault(&r.InvalidRequests, "the model refused a request: %s", refusal)
	}
	return r
}

func (r *Report) judge(j *job, seen tally, effects int) {
	name := fmt.Sprintf("%s (%s, from %s)", j.mark(), j.ask, j.talk.name())
	switch {
	case seen.answered(j):
		r.Answered++
	case seen.explained(j):
		r.Explained++
	default:
		r.fault(&r.Lost, "%s got no whole answer, and no notice of why", name)
	}

	switch {
	case seen.repeated[j]:
		r.fault(&r.AnsweredTwice, "%s was answered twice", name)
	case j.seenTwice:
		r.fault(&r.AnsweredTwice, "%s was put to the model twice", name)
	}

	r.Effects += effects
	if effects > 1 {
		r.fault(&r.EffectsRepeated, "%s had its side effect %d times", name, effects)
	}
}

func (r *Report) fault(count *int, format string, args ...any) {
	*count++
	r.Faults = append(r.Faults, fmt.Sprintf(format, args...))
}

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

// explained reports whether a tombstone kept a job from running, and its sender
// knows. That is no excuse for a job that the model has seen: /recover takes it up.
func (s tally) explained(j *job) bool {
	if j.talk.door == byTelegram {
		return !j.seen && s.toldNotRun && s.recovered
	}
	return !j.seen && j.refused
}

// catchUp returns what a conversation has heard after the first few messages, and
// whether all its jobs have ended.
func (l *ledger) catchUp(t *talk, read int) (fresh []string, ended bool) {
	l.mu.Lock()
	defer l.mu.Unlock()

	seen := l.tally(t)
	open := slices.ContainsFunc(t.jobs, func(j *job) bool { return !seen.answered(j) && !seen.explained(j) })
	return slices.Clone(t.heard[read:]), !open
}
