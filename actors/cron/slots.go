package cron

import (
	"fmt"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	// catchUpMax is how many missed slots run under [MissedAll].
	catchUpMax = 10
	// onTime is how late a slot may be in a running gateway before it counts as missed.
	onTime = time.Minute
)

// comeDue deals with every slot up to now, and advances the schedule past them.
func (m *machine) comeDue(tx *tx) {
	j := m.Job
	first, count, slots := j.Next, 1, []time.Time{j.Next}
	if j.Next = j.Schedule.Next(tx.Now); !j.Schedule.Once() {
		count, slots = j.Schedule.Due(first, tx.Now, catchUpMax)
	}

	chosen, why := m.choose(tx.Now, tx.DoubtBefore, slots)
	if skipped := count - len(chosen); skipped > 0 {
		m.skip(tx, Run{Slot: first, Slots: skipped}, why)
	}
	if len(chosen) == 0 && j.Schedule.Once() {
		m.post(tx, fmt.Sprintf("Your scheduled job %q did not run, because %s.", j.Name, why), tx.Now)
	}
	if len(chosen) > 0 {
		m.makeRoom(tx, chosen)
	}
}

// choose returns the slots that are to run, which are the newest, and why the others are not.
func (m *machine) choose(now, doubtBefore time.Time, slots []time.Time) (chosen []time.Time, why string) {
	j := m.Job
	if j.Missed != MissedAll {
		slots = slots[max(0, len(slots)-1):]
	}
	why = fmt.Sprintf("it was missed, and the policy is %s", j.Missed)
	for i, slot := range slots {
		switch {
		case slot.Before(doubtBefore):
			why = "the gateway was restored from a backup, and may have run it since that was taken"
		case slot.Before(j.NotBefore):
			why = "the job is backing off after a failure"
		case j.tooLate(now.Sub(slot)):
			why = "it was missed by too long"
		case j.Missed == MissedSkip && m.missed(now, slot):
		default:
			return slots[i:], why
		}
	}
	return nil, why
}

func (m *machine) missed(now, slot time.Time) bool {
	return slot.Before(m.service.guardian.Status().Started) || now.Sub(slot) > onTime
}

// makeRoom creates runs for slots, as far as the job's policy on overlap allows.
func (m *machine) makeRoom(tx *tx, slots []time.Time) {
	j := m.Job
	if j.Missed != MissedAll || j.Overlap == OverlapReplace {
		m.dropDue(tx, "a newer slot took its place")
	}
	// A slot that was missed did not come during the run that a crash has ended.
	overlaps := j.Running != nil && !m.missed(tx.Now, slots[0])
	if j.Running != nil && j.Overlap == OverlapReplace {
		m.cancelRun(tx)
	}

	for i, slot := range slots {
		switch {
		case overlaps && j.Overlap == OverlapSkip && !j.Schedule.Once():
			m.skip(tx, Run{Slot: slot, Slots: len(slots) - i}, "the last run was still going")
			return
		case len(j.Due) == catchUpMax:
			m.skip(tx, Run{Slot: slot, Slots: len(slots) - i}, "too many runs were waiting")
			return
		}
		m.enqueue(tx, Run{Slot: slot, Late: m.missed(tx.Now, slot)})
	}
}

func (m *machine) enqueue(tx *tx, run Run) {
	run.Outcome = Outcome(task.Queued)
	m.Job.Due = append(m.Job.Due, m.record(tx, run))
}

func (m *machine) dropDue(tx *tx, why string) {
	for _, run := range m.Job.Due {
		m.skip(tx, run, why)
	}
	m.Job.Due = nil
}

func (m *machine) skip(tx *tx, run Run, why string) {
	run.Outcome, run.Slots, run.Summary, run.Ended = Skipped, max(run.Slots, 1), why, tx.Now
	tx.Announce(runOver(m.record(tx, run)))
}

// record writes a run as it now stands, and numbers one that is new.
func (m *machine) record(tx *tx, run Run) Run {
	if run.Number == 0 {
		m.Job.Runs++
		if run.Number = m.Job.Runs; run.Number > historyMax {
			tx.Delete(runKey(m.id, run.Number-historyMax))
		}
	}
	tx.Put(persistence.Record{Key: runKey(m.id, run.Number), Value: actors.Encode(run), Expires: tx.RecordExpiry(historyFor)})
	return run
}
