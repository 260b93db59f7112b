package actors

import "time"

const (
	// linger is how long an idle actor stays in memory.
	linger = 20 * time.Second
	// lingeringMax is how many actors of one kind may be in memory before idle
	// ones leave at once.
	lingeringMax = 10_000

	// WakeHorizon is how far ahead a guardian looks for wake times. An actor that
	// is to wake within it stays in memory, and keeps its own timer.
	WakeHorizon = 45 * time.Second
)

// rest runs when the actor has no step to take. It sets the timer, or passivates.
func (s *shell[M, E, F, R]) rest() {
	agenda := s.core.Agenda()
	due := agenda.next(s.lastStep)
	crowded := s.group.rest(s.cell, agenda.Working)

	if s.idle(agenda) {
		leave := s.lastStep.Add(linger)
		if (agenda.Spent || crowded || !s.now().Before(leave)) && s.passivate() {
			return
		}
		due = Earliest(due, leave)
	}
	s.setTimer(due)
}

// idle reports whether the store alone can bring the actor back in time.
func (s *shell[M, E, F, R]) idle(agenda Agenda) bool {
	wake := agenda.Stored.Wake
	return !s.group.kind.Resident && s.running == 0 &&
		!agenda.Stored.Busy && agenda.Timer.IsZero() && (wake.IsZero() || wake.Sub(s.now()) > WakeHorizon) &&
		len(s.core.tickets.all) == 0 && len(s.core.inbox.waiting) == 0 && len(s.core.inbox.aside) == 0
}

func (s *shell[M, E, F, R]) passivate() bool {
	if !s.group.retireIfQuiet(s.cell) {
		return false // Mail has come, and with it a look.
	}
	s.group.runtime.Store.Release(s.cell.address, s.cell.epoch)
	return true
}

// setTimer makes sure that the actor looks at its agenda no later than due. A
// timer that is already set for an earlier time is left to do that.
func (s *shell[M, E, F, R]) setTimer(due time.Time) {
	if due.IsZero() || (!s.timerDue.IsZero() && !due.Before(s.timerDue)) {
		return
	}
	s.timerDue = due
	// A stored time is on the wall clock, which may jump while the timer runs.
	wait := min(due.Sub(s.now()), WakeHorizon)
	if s.timer == nil {
		s.timer = time.AfterFunc(wait, func() { s.signal(s.timerFired) })
	} else {
		s.timer.Reset(wait)
	}
}

func (s *shell[M, E, F, R]) timerFired() {
	s.timerDue = time.Time{}
	if due := s.core.Agenda().next(s.lastStep); !due.IsZero() && !s.now().Before(due) {
		s.core.Wake()
	}
}
