package sim

import (
	"maps"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// conversation is a session, as its commits show it.
type conversation struct {
	name    string
	place   *place   // nil if it stands alone
	turnOf  []string // for each entry
	open    []string // calls with no result
	current intent

	// What is in flight was launched by this process, under this claim.
	launcher *process
	epoch    persistence.Epoch
}

// intent is the part of a snapshot that says what is in flight. It leaves out the
// machine's own account of the budget.
type intent struct {
	ID       string
	Input    int
	InFlight string `json:"in_flight"`
	Launched time.Time
	Calls    []struct{ ID string }
}

// input is a message that a session has been given, and the turn that it may begin.
type input struct {
	id       string
	session  *conversation
	job      *job // nil unless a person or caller wrote it
	fromChat bool
	unjoined bool
	end      *agent.Entry
	// silent marks /resend, which the lane answers.
	silent bool

	resumes, excused int  // excused counts the interruptions that were a drain's
	doubtful         bool // a call of its turn has an unknown outcome
	restarts         int
}

func (w *world) conversation(name string) *conversation {
	if w.sessions[name] == nil {
		w.sessions[name] = &conversation{name: name, place: w.placeOf(name)}
	}
	return w.sessions[name]
}

func (w *world) input(s *conversation, id string) *input {
	if w.inputs[id] == nil {
		w.inputs[id] = &input{id: id, session: s}
	}
	w.must(w.inputs[id].session == s, rightPlace, "input %s is in both %s and %s", id, s.name, w.inputs[id].session.name)
	return w.inputs[id]
}

func (w *world) sessionReceived(c *persistence.Commit, envelope persistence.Envelope, sent *item) {
	s := w.conversation(envelope.Name)
	message := decode[struct {
		Input *session.Input
		delivery.Report
	}](w, envelope.Body)
	if message.Undelivered != nil {
		w.reported(s, message.Undelivered.Delivery)
		return
	}

	in, command := w.input(s, message.Input.Turn), message.Input.Command
	in.silent = command == session.CommandResend
	stops := command == session.CommandStop || command == session.CommandNew
	sent.ordered = command == "" || stops
	if turn := w.inputs[s.current.ID]; stops && turn != nil {
		sent.consumed = func() {
			w.must(turn.end != nil, stoppedStaysStopped, "turn %s outlives the /%s of %s", turn.id, command, s.name)
		}
	}
	if c.Actor.Kind == channels.KindName {
		in.fromChat = true
		w.admitted(w.job(message.Input.Origin.Name), in)
	}
}

// admitted ties a job to the one input that it may become.
func (w *world) admitted(j *job, in *input) {
	w.must(j.input == nil || j.input == in, handedOverOnce, "%s is admitted a second time", j.name)
	w.must(j.place.session == "" || string(j.place.session) == in.session.name, rightPlace, "%s is in %s", j.name, in.session.name)
	w.must(j.sender != stranger || w.seen[pairingAsked] > 0, strangersStayOut, "%s is admitted", j.name)
	if j.input == nil && j.sender == stranger {
		w.saw("pairing: the stranger is let in")
	}
	j.input, in.job = in, j
}

func (w *world) sessionCommitted(c *persistence.Commit) {
	s := w.conversation(c.Actor.Name)
	for _, record := range c.Put {
		switch {
		case isA(record.Key, "entry"):
			w.appended(s, c, new(decode[agent.Entry](w, record.Value)))
		case isA(record.Key, "turn"):
			w.input(s, record.Key.Last())
		case isA(record.Key, "approval"):
			w.approvalStored(decode[session.Approval](w, record.Value))
		}
	}

	was, now := s.current, decode[struct{ Turn intent }](w, c.Snapshot).Turn
	s.current = now
	if was.ID != "" && was.ID != now.ID {
		w.must(w.inputs[was.ID].end != nil, oneVisibleEnd, "turn %s vanishes with no end", was.ID)
	}
	if now.ID == "" {
		return
	}
	turn := w.input(s, now.ID)
	w.must(turn.end == nil, stoppedStaysStopped, "turn %s has ended, and is still in the snapshot", now.ID)

	launched := now.InFlight != "" && (was.ID != now.ID || !now.Launched.Equal(was.Launched))
	if was.ID == now.ID && was.InFlight != "" && c.Epoch != s.epoch && (launched || now.InFlight == "") {
		w.resumed(s, turn, now, launched)
	}
	if launched {
		s.launcher, s.epoch = w.process, c.Epoch
		w.process.allow(s, turn, now)
	}
}

// resumed judges a turn that goes on after another incarnation left it in flight.
func (w *world) resumed(s *conversation, turn *input, now intent, launched bool) {
	w.note("turn resumed", turn.id)
	turn.resumes++
	if s.launcher.draining {
		w.saw("turn resumed after a drain cut it short")
		turn.excused++
	}
	w.must(turn.resumes <= w.config.Recovery.Attempts+turn.excused, boundedRecovery,
		"turn %s is resumed %d times, %d of them after a drain", turn.id, turn.resumes, turn.excused)

	if launched && s.launcher != w.process {
		age := now.Launched.Sub(s.launcher.ended)
		w.must(age <= w.config.Recovery.MaxAge, boundedRecovery, "turn %s is resumed after %s", turn.id, age)
	}
}

func (w *world) auditInputs() {
	for _, id := range slices.Sorted(maps.Keys(w.inputs)) {
		in := w.inputs[id]
		w.must(in.end != nil || in.silent, oneVisibleEnd, "input %s of %s has none", id, in.session.name)
		w.must(len(in.session.open) == 0, oneResult, "%v have none", in.session.open)
	}
	for _, j := range w.jobs {
		w.must(j.input == nil || !j.spoken || j.transcribed, acknowledgedIsStored, "%s is in no transcript", j.name)
	}
}
