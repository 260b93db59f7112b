package cron

import (
	"errors"
	"fmt"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Why an order to a job is refused.
var (
	ErrNoJob   = errors.New("no such job")
	ErrRunning = errors.New("that job is running, or about to; let it end first")
)

// stagger is how long a run that makes up for a missed slot keeps the next from
// starting in its place.
const stagger = 500 * time.Millisecond

// A job starts no effect of its own: its session does the work.
type (
	none struct{}
	tx   = actors.Tx[message, none, fact]
)

// machine is the rules of a job.
type machine struct {
	snapshot
	// DoneAt is when it was found to have no slot left.
	DoneAt time.Time `json:"done_at,omitzero"`

	service *Service
	id      string
	// staggerUntil is when it gives back its place among those that catch up.
	staggerUntil time.Time
}

func (*machine) Start(*tx)        {}
func (*machine) Return(*tx, none) {}

func (m *machine) Receive(tx *tx, msg message) error {
	j := m.Job
	switch {
	case msg.Create != nil:
		m.Job = msg.Create
		m.Job.index(&tx.Writes, m.id, time.Time{})
	case j == nil:
		return fmt.Errorf("%w as %q", ErrNoJob, m.id)
	case msg.Edit != nil:
		j.apply(*msg.Edit)
	case msg.Ended != nil:
		m.runEnded(tx, msg.Ended)
	case msg.Action != "":
		return m.act(tx, msg.Action)
	}
	return nil
}

func (m *machine) act(tx *tx, order action) error {
	j := m.Job
	switch order {
	case pause:
		m.pause(tx, "on request")
	case resume:
		// Slots that passed meanwhile were not missed, but a job that runs once still owes its run.
		// The schedule never moves back, even if the clock has.
		if j.Paused != "" && !j.Schedule.Once() && !tx.Now.Before(j.Next) {
			j.Next = j.Schedule.Next(tx.Now)
		}
		j.Paused = ""
		j.forgive()
	case runNow:
		if j.Running != nil || len(j.Due) > 0 {
			return ErrRunning
		}
		m.enqueue(tx, Run{Slot: tx.Now, Manual: true})
	case remove:
		m.cancelRun(tx)
		tx.Delete(j.indexKey(m.id))
		for number := max(1, j.Runs-historyMax+1); number <= j.Runs; number++ {
			tx.Delete(runKey(m.id, number))
		}
		m.Job, m.DoneAt = nil, time.Time{}
	}
	return nil
}

func (m *machine) pause(tx *tx, why string) {
	j := m.Job
	if j.Paused == "" && !j.Schedule.Once() && !j.Next.IsZero() && !tx.Now.Before(j.Next) {
		// These came before the pause, and a resume would pass them with no record.
		overdue, _ := j.Schedule.Due(j.Next, tx.Now, 1)
		m.skip(tx, Run{Slot: j.Next, Slots: overdue}, "the job was paused")
		j.Next = j.Schedule.Next(tx.Now)
	}
	j.Paused = why
	if len(j.Due) > 0 && j.Schedule.Once() && !j.Due[0].Manual {
		j.Next = j.Due[0].Slot
	}
	m.dropDue(tx, "the job was paused")
}

func (m *machine) runner() task.Actor {
	return task.Actor{Kind: session.KindName, Name: string(session.CronName(m.Job.Agent, m.id))}
}

func (m *machine) cancelRun(tx *tx) {
	if run := m.Job.Running; run != nil {
		task.Cancel(&tx.Writes, m.runner(), run.Task)
	}
}

func (m *machine) Advance(tx *tx) {
	j := m.Job
	if !m.staggerUntil.IsZero() && !tx.Now.Before(m.staggerUntil) {
		m.staggerUntil = time.Time{}
		tx.Release(m.service.catchUp)
	}
	if j != nil && tx.Phase == actors.Running {
		held := !m.service.guardian.Status().BreakerUntil.IsZero()
		if !held && j.Paused == "" && !j.Next.IsZero() && !tx.Now.Before(j.Next) {
			m.comeDue(tx)
		}
		if j.Running == nil && len(j.Due) > 0 && (!held || j.Due[0].Manual) && m.mayStart(tx) {
			m.start(tx)
		}
	}
	if m.staggerUntil.IsZero() && (j == nil || len(j.Due) == 0 || tx.Phase != actors.Running) {
		tx.Release(m.service.catchUp)
	}
	m.noteWhetherDone(tx)
}

// mayStart staggers the runs that make up for missed slots.
func (m *machine) mayStart(tx *tx) bool {
	if !m.Job.Due[0].Late {
		return true
	}
	if !m.staggerUntil.IsZero() || !tx.Take(m.service.catchUp, actors.Scheduled) {
		return false
	}
	m.staggerUntil = tx.Now.Add(stagger)
	return true
}

// start hands the first run that is due to the job's session.
func (m *machine) start(tx *tx) {
	j := m.Job
	run := j.Due[0]
	run.Task, run.Started, run.Outcome = tx.NewID(), tx.Now, Outcome(task.Running)
	j.Due, j.Running = j.Due[1:], &run
	m.record(tx, run)

	runner, asked := m.runner(), tx.Now
	if run.Slot.Before(tx.DoubtBefore) {
		asked = run.Slot // It was due in a backup, so its session ends it as interrupted.
	}
	session.Send(&tx.Writes, session.Name(runner.Name), session.Input{
		Turn: run.Task, Time: asked, Origin: j.Origin, Parts: agent.Text(j.Message),
		Errand: &session.Errand{
			Task: task.Open(&tx.Writes, run.Task, task.Cron, j.Name, runner), Home: j.Session,
			Model: j.Model, Command: j.Command, Steps: m.service.config(tx.Self().Tenant).Limits.TreeSteps, Time: j.Timeout,
			Fresh: true, Background: true,
		},
	})
}

// noteWhetherDone lets a job that has no slot left expire, and one that has a slot again stay.
func (m *machine) noteWhetherDone(tx *tx) {
	if m.Job == nil || m.Job.done() == !m.DoneAt.IsZero() {
		return
	}
	m.DoneAt = time.Time{}
	if m.Job.done() {
		m.DoneAt = tx.Now
	}
	m.Job.index(&tx.Writes, m.id, m.expires())
}

func (m *machine) expires() time.Time {
	if m.DoneAt.IsZero() {
		return time.Time{}
	}
	return m.DoneAt.Add(doneFor)
}

func (m *machine) Agenda() actors.Agenda {
	agenda := actors.Agenda{Timer: m.staggerUntil, Expires: m.expires(), Spent: true}
	if j := m.Job; j != nil {
		agenda.Stored = persistence.Agenda{Busy: j.Running == nil && len(j.Due) > 0}
		if j.Paused == "" {
			agenda.Stored.Wake = j.Next
		}
	}
	return agenda
}
