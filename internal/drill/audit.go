package drill

import (
	"fmt"
)

// Report is what a drill measured.
type Report struct {
	Seconds float64 `json:"seconds"`
	Kills   Kills   `json:"kills"`
	Stops   Stops   `json:"stops"`

	// Every job is answered, explained or lost.
	Jobs         int `json:"jobs"`
	Acknowledged int `json:"acknowledged"`
	Answered     int `json:"answered"`
	Explained    int `json:"explained"` // not run, with a notice that says why
	Lost         int `json:"lost"`
	Steered      int `json:"steered"` // those that joined the turn of another

	AnsweredTwice   int `json:"answered_twice"`
	Effects         int `json:"side_effects"`
	EffectsRepeated int `json:"side_effects_repeated"`
	EffectsMissing  int `json:"side_effects_missing"`    // although the model was told that they were done
	Unapproved      int `json:"side_effects_unapproved"` // although the config asks for an approval
	WrongChat       int `json:"wrong_chat"`
	InvalidRequests int `json:"invalid_model_requests"`
	Exits           int `json:"unexpected_exits"` // crashes and failed starts that a soak went on from

	// What people did at the gateway's suggestion.
	Resends      int `json:"resends"`
	ResentCopies int `json:"resent_copies"` // parts that a /resend brought although they had arrived
	Recovers     int `json:"recovers"`
	Approvals    int `json:"approvals"`
	Denials      int `json:"denials"`
	// ApprovedRepeats counts side effects that happened again because a person said so.
	ApprovedRepeats int `json:"approved_repeats"`

	// Faults has a line for each thing that went wrong. The drill passed if it is empty.
	Faults []string `json:"faults"`
}

// Kills counts the SIGKILLs.
type Kills struct {
	Total    int `json:"total"`
	Boot     int `json:"during_boot"`
	Recovery int `json:"during_recovery"`
	Drain    int `json:"during_drain"`
}

// Stops counts the orderly ends among the kills.
type Stops struct {
	Drains   int `json:"drains"` // by SIGTERM
	Restarts int `json:"restarts"`
}

// evidence is what the ledger did not see for itself.
type evidence struct {
	effects   string   // a job's mark for each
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
			r.judgeAnswer(j, seen)
			r.judgeEffects(j, effects[j])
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

func (j *job) describe() string {
	return fmt.Sprintf("%s (%s, from %s)", j.mark(), j.ask, j.talk.name())
}

func (r *Report) judgeAnswer(j *job, seen tally) {
	name := j.describe()
	if j.steered {
		r.Steered++
	}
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
}

// judgeEffects allows a job one side effect, and one more for each repeat that a person approved.
func (r *Report) judgeEffects(j *job, effects int) {
	r.Effects += effects
	r.Approvals += j.approvals()
	r.Denials += j.decisions - j.approvals()

	switch {
	case j.guarded && effects > j.approvals():
		r.fault(&r.Unapproved, "%s had its side effect with no approval", j.describe())
	case effects > 1+j.approvals():
		r.fault(&r.EffectsRepeated, "%s had its side effect %d times, with %d approved repeats", j.describe(), effects, j.approvals())
	case effects > 1:
		r.ApprovedRepeats += effects - 1
	case effects == 0 && j.reportedDone:
		r.fault(&r.EffectsMissing, "%s had no side effect, but the model was told that it had", j.describe())
	}
}

func (r *Report) fault(count *int, format string, args ...any) {
	*count++
	r.Faults = append(r.Faults, fmt.Sprintf(format, args...))
}
