package cron

import (
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	idLength = 10

	// A job keeps this many runs, for this long.
	historyMax = 500
	historyFor = 90 * 24 * time.Hour
	// doneFor is how long a job that has no slot left can still be seen.
	doneFor = 7 * 24 * time.Hour
)

// job is a job's snapshot.
type job struct {
	Definition
	Creator
	Created time.Time `json:"created"`

	// Next is the first slot that has not been dealt with. It is zero if there is none.
	Next time.Time `json:"next,omitzero"`
	// Paused says why it is, or is empty.
	Paused string `json:"paused,omitempty"`

	// Due are runs that have been created and wait to start, oldest first.
	Due     []Run `json:"due,omitempty"`
	Running *Run  `json:"running,omitempty"`
	Last    *Run  `json:"last,omitempty"` // the newest that has ended, without its summary
	Runs    int   `json:"runs,omitempty"` // the number of the newest run, skipped ones included

	// Failures counts those in a row. Slots before NotBefore are skipped because of them.
	Failures  int       `json:"failures,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"`
	// Alerted says that the chat has heard of one of them.
	Alerted bool `json:"alerted,omitempty"`
	// Replaced counts the runs in a row that were cancelled for the next slot.
	Replaced int `json:"replaced,omitempty"`
}

func (j *job) forgive() { j.Failures, j.NotBefore, j.Alerted, j.Replaced = 0, time.Time{}, false, 0 }

func (j *job) done() bool { return j.Next.IsZero() && j.Running == nil && len(j.Due) == 0 }

// Outcome is how a run stands: as its task does, or one of these.
type Outcome string

// The outcomes that a task does not have.
const (
	Silent  Outcome = "silent" // it succeeded, and chose to say nothing
	Skipped Outcome = "skipped"
)

// Run is one entry in a job's history.
type Run struct {
	Number int       `json:"number"`
	Slot   time.Time `json:"slot" doc:"The instant that it was scheduled for, or asked for."`
	Manual bool      `json:"manual,omitempty"`
	Late   bool      `json:"late,omitempty" doc:"It makes up for a missed slot."`
	Slots  int       `json:"slots,omitempty" doc:"For a skip: how many slots it stands for, from this one on."`

	Outcome Outcome   `json:"outcome" enum:"queued,running,succeeded,silent,failed,timed_out,cancelled,interrupted,lost,skipped"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	Summary string    `json:"summary,omitempty" doc:"The start of its result, or why it has none."`

	Task     string `json:"task,omitempty"`
	Delivery string `json:"delivery,omitempty" doc:"What told the chat. Whether that arrived is the delivery's own outcome."`
}

// action is an order that needs no argument.
type action string

const (
	pause  action = "pause"
	resume action = "resume"
	runNow action = "run"
	remove action = "remove"
)

// message is what a job receives: one of its fields.
type message struct {
	Create *job    `json:"create,omitempty"`
	Edit   *change `json:"edit,omitempty"`
	Action action  `json:"action,omitempty"`
	task.Signal
}

func newJobID(id string) string { return id[len(id)-idLength:] }

func runsKey(id string) persistence.Key { return persistence.NewKey("run", id) }

func runKey(id string, number int) persistence.Key {
	return persistence.NewKey("run", id, persistence.Number(uint64(number)))
}

// jobsOfKey gathers one sender's jobs. Each record holds the job as it was made,
// which stands in for its snapshot until its actor has taken a step.
func jobsOfKey(agent, sender string) persistence.Key { return persistence.NewKey("job", agent, sender) }

func (j *job) indexKey(id string) persistence.Key {
	return jobsOfKey(j.Agent, j.Origin.Sender) + persistence.NewKey(id)
}

func (j *job) index(w *actors.Writes, id string, expires time.Time) {
	w.Put(persistence.Record{Key: j.indexKey(id), Value: actors.Encode(snapshot{j}), Expires: expires})
}

// snapshot is nothing once the job has been removed.
type snapshot struct {
	Job *job `json:"job,omitempty"`
}
