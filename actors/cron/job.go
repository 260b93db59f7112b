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
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/cron/schedule"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/config"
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

// change is a definition and, if its schedule is new, the first slot of that.
type change struct {
	Definition
	First time.Time `json:"first,omitzero"`
}

// define applies a spec to a definition, which is zero for a new job. Access is that
// of whoever asks.
func define(d Definition, spec Spec, now time.Time, cfg *config.Config, access config.Access) (change, error) {
	c := change{Definition: d}
	err := errors.Join(c.setSchedule(spec.Spec, now, cfg.Timezone), c.setWork(spec, cfg, access), c.setPolicies(spec))
	if err != nil {
		return c, fmt.Errorf("%w: %s", ErrInvalid, strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	c.Name = task.Label(cmp.Or(strings.TrimSpace(spec.Name), c.Name, c.Message, c.Command))
	return c, nil
}

func (c *change) setSchedule(spec schedule.Spec, now time.Time, zone string) (err error) {
	if exists := c.Name != ""; exists && spec == (schedule.Spec{}) {
		return nil
	} else if exists {
		zone = c.Schedule.Location().String()
	}
	if c.Schedule, err = schedule.Parse(spec, now, zone); err == nil {
		c.First = c.Schedule.Next(now)
	}
	return err
}

func (c *change) setWork(spec Spec, cfg *config.Config, access config.Access) error {
	message, command := strings.TrimSpace(spec.Message), strings.TrimSpace(spec.Command)
	if message != "" || command != "" {
		c.Message, c.Command = message, command
	}
	c.Model = cmp.Or(spec.Model, c.Model)

	switch {
	case (c.Message == "") == (c.Command == ""):
		return errors.New("give either a message for the agent, or a command")
	case len(c.Message)+len(c.Command) > textBytesMax:
		return errors.New("the message or command is longer than 64 KiB; put it in a file, and name that")
	case command != "" && access != config.AccessFull:
		return errors.New("a command needs an owner, and an agent with `access: full`; give a message instead")
	case spec.Model != "":
		return cfg.CheckModel(spec.Model)
	}
	return nil
}

func (c *change) setPolicies(spec Spec) error {
	c.Missed, c.Overlap = cmp.Or(spec.Missed, c.Missed, MissedLatest), cmp.Or(spec.Overlap, c.Overlap, OverlapSkip)
	var problems []error
	if !slices.Contains([]Missed{MissedLatest, MissedSkip, MissedAll}, c.Missed) {
		problems = append(problems, errors.New("missed must be latest, skip or all"))
	}
	if !slices.Contains([]Overlap{OverlapSkip, OverlapQueue, OverlapReplace}, c.Overlap) {
		problems = append(problems, errors.New("overlap must be skip, queue or replace"))
	}
	return errors.Join(append(problems, setDuration(&c.Timeout, "timeout", spec.Timeout), setDuration(&c.MaxLate, "max_late", spec.MaxLate))...)
}

func setDuration(d *time.Duration, name, text string) (err error) {
	if text == "" {
		return nil
	}
	if *d, err = time.ParseDuration(text); err != nil || *d <= 0 {
		return fmt.Errorf("%s must be a time with a unit, such as 90s, 10m or 48h", name)
	}
	return nil
}

// tooLate reports whether a slot is past running.
func (d *Definition) tooLate(lateness time.Duration) bool {
	if d.MaxLate == 0 && d.Schedule.Once() {
		return false
	}
	return lateness > cmp.Or(d.MaxLate, maxLateUsual)
}
