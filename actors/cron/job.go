// Package cron runs work on a schedule. Each job is a persistent actor that sleeps
// in the store's index of wake times, so a job that is not due costs nothing.
//
// One commit advances the schedule and creates the run, so a slot neither fires twice
// nor vanishes: it runs, or is recorded as skipped. A run is a task in a session of
// the job's own, with a fresh context and its creator's authority. The commit that
// takes its result also queues that for the chat in which the job was made.
package cron

import (
	"cmp"
	"errors"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/cron/schedule"
	"github.com/holdfast-gateway/holdfast/actors/session"
)

// KindName is the kind of a job's address.
const KindName = "cron"

const (
	textBytesMax = 64 << 10
	// maxLateUsual is for a job that recurs. One that runs once runs however late it is.
	maxLateUsual = 24 * time.Hour
)

// ErrInvalid reports a job that cannot be as it is described.
var ErrInvalid = errors.New("invalid job")

// Missed is what becomes of slots that passed while the gateway could not run them.
type Missed string

// The policies for missed slots.
const (
	MissedLatest Missed = "latest" // the newest runs
	MissedSkip   Missed = "skip"   // none does
	MissedAll    Missed = "all"    // up to catchUpMax do, in order
)

// Overlap is what becomes of a slot that comes while the last run is still going.
type Overlap string

// The policies for overlap.
const (
	OverlapSkip    Overlap = "skip"
	OverlapQueue   Overlap = "queue"   // one waits
	OverlapReplace Overlap = "replace" // the run is cancelled for it
)

// Spec is a job as a person or a model describes it. In an edit, what is left out stays.
type Spec struct {
	Name string `json:"name,omitempty"`
	schedule.Spec
	Message string `json:"message,omitempty" doc:"What the agent is asked, in a fresh context."`
	Command string `json:"command,omitempty" doc:"A shell command to run instead, with no model."`
	Model   string `json:"model,omitempty"`

	Timeout string  `json:"timeout,omitempty" doc:"For one run, such as 10m."`
	Missed  Missed  `json:"missed,omitempty" enum:"latest,skip,all"`
	MaxLate string  `json:"max_late,omitempty" doc:"A slot that is later than this is skipped."`
	Overlap Overlap `json:"overlap,omitempty" enum:"skip,queue,replace"`
}

// Definition is what a job does and when, checked and with its defaults.
type Definition struct {
	Name     string            `json:"name"`
	Schedule schedule.Schedule `json:"schedule"`
	Message  string            `json:"message,omitempty"`
	Command  string            `json:"command,omitempty"`
	Model    string            `json:"model,omitempty"`
	Timeout  time.Duration     `json:"timeout,omitempty"`
	Missed   Missed            `json:"missed"`
	MaxLate  time.Duration     `json:"max_late,omitempty"`
	Overlap  Overlap           `json:"overlap"`
}

// Creator is whose authority a job runs with, and where its results go.
type Creator struct {
	Agent   string         `json:"agent"`
	Session session.Name   `json:"session"`
	Origin  session.Origin `json:"origin"`
}

// tooLate reports whether a slot is past running.
func (d *Definition) tooLate(lateness time.Duration) bool {
	if d.MaxLate == 0 && d.Schedule.Once() {
		return false
	}
	return lateness > cmp.Or(d.MaxLate, maxLateUsual)
}
