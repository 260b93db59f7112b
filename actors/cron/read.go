package cron

import (
	"context"
	"encoding/json"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const upcomingShown = 3

// Job describes a job as of its last commit.
type Job struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	State    string `json:"state" enum:"scheduled,running,paused,done,unreadable"`
	Reason   string `json:"reason,omitempty" doc:"Why it is paused or unreadable."`
	Schedule string `json:"schedule"`
	// Upcoming is in the job's own zone.
	Upcoming []time.Time `json:"upcoming" doc:"Its next runs, in its own zone."`

	Message string  `json:"message,omitempty"`
	Command string  `json:"command,omitempty"`
	Model   string  `json:"model,omitempty"`
	Timeout string  `json:"timeout,omitempty"`
	Missed  Missed  `json:"missed"`
	MaxLate string  `json:"max_late,omitempty"`
	Overlap Overlap `json:"overlap"`

	Session  session.Name `json:"session" doc:"Where its results go."`
	Creator  string       `json:"creator" doc:"Whose authority it runs with."`
	Created  time.Time    `json:"created"`
	Failures int          `json:"failures,omitempty" doc:"In a row."`
	Last     *Run         `json:"last,omitempty"`
}

func (j *job) view(id string) Job {
	view := Job{
		ID: id, Name: j.Name, State: "scheduled", Reason: j.Paused, Schedule: j.Schedule.String(), Upcoming: []time.Time{},
		Message: j.Message, Command: j.Command, Model: j.Model, Timeout: durationText(j.Timeout),
		Missed: j.Missed, MaxLate: durationText(j.MaxLate), Overlap: j.Overlap,
		Session: j.Session, Creator: j.Origin.Sender, Created: j.Created, Failures: j.Failures, Last: j.Last,
	}
	switch {
	case j.Running != nil || len(j.Due) > 0:
		view.State = "running"
	case j.done():
		view.State, view.Reason = "done", ""
	case j.Paused != "":
		view.State = "paused"
	}

	next := j.Next
	if next.Before(j.NotBefore) && !j.Schedule.Once() {
		next = j.Schedule.Next(j.NotBefore.Add(-time.Nanosecond))
	}
	for ; j.Paused == "" && !next.IsZero() && len(view.Upcoming) < upcomingShown; next = j.Schedule.Next(next) {
		view.Upcoming = append(view.Upcoming, next.In(j.Schedule.Location()))
	}
	return view
}

func durationText(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return d.String()
}

// viewOf describes a stored job. One that is unreadable hides no other.
func viewOf(id string, stored []byte) Job {
	var s snapshot
	if err := json.Unmarshal(stored, &s); err != nil || s.Job == nil {
		return Job{ID: id, State: "unreadable", Reason: "its record is damaged", Upcoming: []time.Time{}}
	}
	return s.Job.view(id)
}

// Get describes one job, without waking it.
func (s *Service) Get(ctx context.Context, tenant persistence.Tenant, id string) (Job, error) {
	j, err := s.load(ctx, tenant, id)
	if err != nil {
		return Job{}, err
	}
	return j.view(id), nil
}

// List describes up to limit jobs whose ids come after one, in order.
func (s *Service) List(ctx context.Context, tenant persistence.Tenant, after string, limit int) ([]Job, error) {
	r := persistence.Range{Prefix: persistence.SnapshotsKey(KindName), After: persistence.SnapshotKey(KindName, after), Limit: limit}
	records, err := s.runtime.Store.Scan(ctx, tenant, r)
	jobs := make([]Job, len(records))
	for i, record := range records {
		jobs[i] = viewOf(record.Key.Last(), record.Value)
	}
	return jobs, err
}

// Runs returns up to limit of a job's runs, newest first, from before the one with a
// number, or from the newest if that is zero.
func (s *Service) Runs(ctx context.Context, tenant persistence.Tenant, id string, before, limit int) ([]Run, error) {
	if _, err := s.load(ctx, tenant, id); err != nil {
		return nil, err
	}
	r := persistence.Range{Prefix: runsKey(id), Reverse: true, Limit: limit}
	if before > 0 {
		r.After = runKey(id, before)
	}
	records, err := s.runtime.Store.Scan(ctx, tenant, r)
	if err != nil {
		return nil, err
	}
	return actors.DecodeAll[Run](records)
}
