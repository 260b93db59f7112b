package cron

import (
	"fmt"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent"
)

const (
	// failuresMax is how many in a row pause a job.
	failuresMax = 10
	// onceAttempts is how often a job that runs once is tried, in all.
	onceAttempts     = 3
	replacementsTold = 3
	summaryBytesMax  = 500
	// capPatience is how often a job that runs once looks whether a spending cap has been lifted.
	capPatience = time.Hour
)

// backoff returns the pause after a run of failures, the first being number 1.
func backoff(failures int) time.Duration {
	pauses := []time.Duration{30 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour}
	return pauses[min(failures, len(pauses))-1]
}

// runEnded takes a run's result: it records it, tells the chat, and decides what follows.
func (m *machine) runEnded(tx *tx, result *task.Ended) {
	j := m.Job
	if j.Running == nil || j.Running.Task != result.ID {
		return
	}
	run := *j.Running
	j.Running = nil
	run.Outcome, run.Ended, run.Summary = Outcome(result.State), tx.Now, agent.Clip(result.Text, summaryBytesMax)

	var text string
	switch {
	case result.State == task.Cancelled:
		text = m.noteReplacement()
	case result.State != task.Succeeded:
		text = m.setback(tx, run, result)
	case strings.TrimSpace(result.Text) == "":
		run.Outcome = Silent
		j.forgive()
	default:
		text = result.Text
		j.forgive()
	}
	if asOf := tx.Now; text != "" {
		if run.Started.Before(tx.DoubtBefore) && !result.State.Unfinished() {
			asOf = tx.DoubtBefore.Add(-time.Nanosecond) // The gateway that was backed up has posted it, unless that died first.
		}
		run.Delivery = m.post(tx, text, asOf)
	}

	tx.Announce(runOver(m.record(tx, run)))
	run.Summary = ""
	j.Last = &run
}

// noteReplacement returns what the chat is told, once, of a job whose runs never get to end.
func (m *machine) noteReplacement() string {
	j := m.Job
	if j.Overlap != OverlapReplace || len(j.Due) == 0 {
		return ""
	}
	if j.Replaced++; j.Replaced != replacementsTold {
		return ""
	}
	return fmt.Sprintf("The last %d runs of your scheduled job %q (`%s`) were each cancelled for the next, before they could end. "+
		"Give it a longer interval, or another policy on overlap.", j.Replaced, j.Name, m.id)
}

// setback acts on a run that failed or was interrupted, and returns what the chat is
// told. Of failures in a row that is the first, and the one that stops the job.
func (m *machine) setback(tx *tx, run Run, result *task.Ended) string {
	j := m.Job
	j.Failures++
	interrupted := result.State.Unfinished()
	text := fmt.Sprintf("Your scheduled job %q (`%s`) failed: %s", j.Name, m.id, agent.Clip(strings.TrimSpace(result.Text), 2000))
	if interrupted {
		text = fmt.Sprintf("A run of your scheduled job %q (`%s`) was interrupted by a restart.", j.Name, m.id)
		for _, doubt := range result.Doubts {
			text += fmt.Sprintf(" What its `%s` call did is unknown.", doubt.Tool)
		}
	}

	switch {
	case run.Manual:
		j.Failures--
		return text
	case result.Capped && (!j.Schedule.Once() || !result.Acted):
		return m.awaitCap(tx, text)
	case j.Schedule.Once() && j.Next.IsZero():
		return m.retryOnce(tx, run, result, text)
	case result.Lasting || j.Failures >= failuresMax:
		m.pause(tx, "after "+agent.Clip(result.Text, summaryBytesMax))
		tx.Announce(paused{})
		return text + fmt.Sprintf("\n\nThe job is paused. Once the cause is mended, ask me to resume it, or run `holdfast cron resume %s`.", m.id)
	case interrupted:
		return text + " It runs again on schedule."
	}
	j.NotBefore = tx.Now.Add(backoff(j.Failures))
	if j.Alerted {
		return ""
	}
	j.Alerted = true
	return text + fmt.Sprintf("\n\nIt is tried again on schedule, less often while it fails, and paused after %d failures in a row.", failuresMax)
}

// awaitCap keeps a job going while a spending cap stops its runs, which costs nothing.
func (m *machine) awaitCap(tx *tx, text string) string {
	j := m.Job
	if j.Failures--; j.Schedule.Once() && j.Next.IsZero() {
		j.Next = tx.Now.Add(capPatience)
	}
	if j.Alerted {
		return ""
	}
	j.Alerted = true
	return text + "\n\nThe job goes on by itself once the cap allows it."
}

// retryOnce tries a job that runs once again, if that cannot repeat anything.
func (m *machine) retryOnce(tx *tx, run Run, result *task.Ended, text string) string {
	j := m.Job
	switch {
	case result.Acted || result.Lasting || j.Failures >= onceAttempts:
		return text + fmt.Sprintf("\n\nIt is not tried again. `holdfast cron run %s` would run it from the start.", m.id)
	case !result.State.Unfinished():
		j.Next = tx.Now.Add(backoff(j.Failures))
		return ""
	case j.Paused != "":
		j.Next = run.Slot
	default:
		m.enqueue(tx, Run{Slot: run.Slot})
	}
	return text + " It had changed nothing, so it runs again."
}

// post puts text in the job's chat and in that chat's transcript, and returns the delivery's id.
func (m *machine) post(tx *tx, text string, asOf time.Time) string {
	j := m.Job
	session.Publish(&tx.Writes, j.Session, session.Post{Job: m.id, Text: text})
	if j.Origin.Route == nil {
		return ""
	}
	// In the session's name, so that a failure is heard even once the job is gone.
	from := delivery.Origin{Kind: session.KindName, Name: string(j.Session)}
	return m.service.deliveries.QueueFor(&tx.Writes, from, *j.Origin.Route, text, asOf)
}
