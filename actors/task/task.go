// Package task is work that one actor hands to another: a subagent's run, a
// scheduled job's run, or a command in the background.
//
// All three end the same way. The commit that ends a task writes its entry in the
// ledger and puts an [Ended] in its owner's inbox, so the hand-over happens exactly
// once. The package also has the actor that watches a background command, and the
// one that reconciles the ledger.
package task

import (
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	keptFor         = 7 * 24 * time.Hour
	labelBytesMax   = 80
	summaryBytesMax = 500
)

// Type is what sort of work a task is.
type Type string

// The types of task.
const (
	Subagent Type = "subagent"
	Cron     Type = "cron"
	Command  Type = "command"
)

// State is where a task stands.
type State string

// The states of a task. All but the first two are final.
const (
	Queued      State = "queued"
	Running     State = "running"
	Succeeded   State = "succeeded"
	Failed      State = "failed"
	TimedOut    State = "timed_out"
	Cancelled   State = "cancelled"
	Interrupted State = "interrupted" // by a crash or a restart, which is not a failure
	Lost        State = "lost"        // nothing was running it any more
)

// Open reports whether the task has yet to end.
func (s State) Open() bool { return s == Queued || s == Running }

// Unfinished reports whether the task ended with nobody knowing how far it got.
func (s State) Unfinished() bool { return s == Interrupted || s == Lost }

// Actor names an actor within a task's tenant.
type Actor struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Task is an entry in the ledger.
type Task struct {
	ID     string `json:"id"`
	Type   Type   `json:"type" enum:"subagent,cron,command"`
	Label  string `json:"label"`
	State  State  `json:"state" enum:"queued,running,succeeded,failed,timed_out,cancelled,interrupted,lost"`
	Owner  Actor  `json:"owner" doc:"The session or job that gets its result."`
	Runner Actor  `json:"runner" doc:"The session or command that does it."`

	Created time.Time `json:"created"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	Summary string    `json:"summary,omitempty" doc:"The start of its result."`
}

// Ended is a task's result, on its way to its owner.
type Ended struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	// Text is the answer, or why there is none. A task that succeeds with no text
	// has chosen to stay silent.
	Text   string       `json:"text,omitempty"`
	Doubts agent.Doubts `json:"doubts,omitempty"`

	Acted     bool `json:"acted,omitempty"`   // it started something that is not safe to repeat
	Lasting   bool `json:"lasting,omitempty"` // it will fail again until someone mends the cause
	Capped    bool `json:"capped,omitempty"`  // a spending cap stopped it, which is no fault of its own
	Wedged    bool `json:"wedged,omitempty"`  // its session takes no more runs
	StepsLeft int  `json:"steps_left,omitempty"`
}

// Signal is embedded in the message type of every kind that owns or runs tasks.
type Signal struct {
	Ended *Ended `json:"ended,omitempty"`
	// Cancel is the id of a task that is to end now. Its owner is told as usual.
	Cancel string `json:"cancel,omitempty"`
}

func openKey(id string) persistence.Key  { return persistence.NewKey("task", "open", id) }
func endedKey(id string) persistence.Key { return persistence.NewKey("task", "ended", id) }

// Open enters a task in the ledger, as part of its owner's step.
func Open(w *actors.Writes, id string, sort Type, label string, runner Actor) Task {
	owner := Actor{Kind: w.Self().Kind, Name: w.Self().Name}
	t := Task{ID: id, Type: sort, Label: Label(label), State: Queued, Owner: owner, Runner: runner, Created: w.Now}
	t.write(w)
	return t
}

// Label returns the start of a text, on one line.
func Label(text string) string {
	return agent.Clip(strings.Join(strings.Fields(agent.Clip(text, 4*labelBytesMax)), " "), labelBytesMax)
}

// Start notes that the task is running, as part of its runner's step.
func (t *Task) Start(w *actors.Writes) {
	t.State, t.Started = Running, w.Now
	t.write(w)
}

// End closes the task and hands its result over, as part of its runner's step.
func (t *Task) End(w *actors.Writes, result Ended) {
	result.ID = t.ID
	t.State, t.Ended, t.Summary = result.State, w.Now, agent.Clip(result.Text, summaryBytesMax)
	t.write(w)
	w.Send(t.Owner.Kind, t.Owner.Name, actors.Encode(Signal{Ended: &result}))
}

// Cancel tells a task's runner to end it, as part of the caller's step.
func Cancel(w *actors.Writes, runner Actor, id string) {
	w.Send(runner.Kind, runner.Name, actors.Encode(Signal{Cancel: id}))
}

func (t *Task) write(w *actors.Writes) {
	if t.State.Open() {
		w.Put(persistence.Record{Key: openKey(t.ID), Value: actors.Encode(t)})
		return
	}
	w.Delete(openKey(t.ID))
	w.Put(persistence.Record{Key: endedKey(t.ID), Value: actors.Encode(t), Expires: w.RecordExpiry(keptFor)})
}
