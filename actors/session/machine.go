package session

import (
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/meter"
	"github.com/holdfast-gateway/holdfast/persistence"
)

type tx = actors.Tx[message, effect, fact]

// machine is the rules of a session.
type machine struct {
	state

	service *Service
	tenant  persistence.Tenant
	name    Name

	// since is when this incarnation started what is in flight. If it is zero,
	// whatever is in flight was interrupted.
	since time.Time
	// charged says that what is in flight is the first dispatch of a paid attempt.
	charged bool
	// lastAttemptUntil is when the turn lets the next last attempt start beside it.
	lastAttemptUntil time.Time
	// stalls counts dispatches in a row that could not be prepared, and retryAt is the next, or the end of a wait for an album.
	stalls  int
	retryAt time.Time
	// run is the script that is in flight, and step the word from it that is being handled.
	run  *ScriptRun
	step *scriptStep
	// outside is the outside agent that is in flight.
	outside *outsideEffect
	// gathering is the turn that has waited for the rest of its album.
	gathering string
	// rollCallUntil is how long an interrupted turn waits to hear what became of its children.
	rollCallUntil time.Time
	// stopBy is when children that have not confirmed a stop are given up on.
	stopBy time.Time
	// bill is that of the result which is being applied.
	bill *meter.Bill
	// turnedAway says that its chat knows that its tenant has no room for it.
	turnedAway bool
}

func (m *machine) settings() *Settings { return m.service.Settings(m.tenant) }

func (m *machine) running() bool { return !m.since.IsZero() }

func (m *machine) interrupted() bool {
	return m.Turn != nil && m.Turn.InFlight != between && !m.running()
}

// Start only takes note of an interruption. Advance acts on it, so that a /stop in
// the inbox comes first.
func (m *machine) Start(tx *tx) {
	m.doubtRestored(tx)
	t := m.Turn
	if m.interrupted() && len(m.Children) > 0 {
		if m.rollCallUntil = tx.Now.Add(rollCall); t.handsBack() {
			m.rollCallUntil = tx.Now.Add(stopPatience) // It gets no later chance to hear from them.
		}
	}
	m.holdToSafeTools()
	switch {
	case t == nil, m.awaitsChildren(), m.awaitsTimer():
	case m.awaitsRestart():
		tx.Announce(restartAsked{turn: t.ID})
	case m.interrupted(), t.Boot != 0 && t.Boot != m.boot() && t.Approval == nil:
		m.openCase(tx)
	}
}

func (m *machine) boot() int { return m.service.Guardian.Boot() }

func (m *machine) Return(tx *tx, r result) {
	m.land(tx.Now)
	m.Turn.InFlight = between
	if !stalled(r) {
		m.charged, m.stalls = false, 0
	}
	r.apply(m, tx)
}

func stalled(r result) bool {
	if b, ok := r.(billed); ok {
		r = b.result
	}
	_, ok := r.(unprepared)
	return ok
}

// land stops the clock on what is in flight.
func (m *machine) land(now time.Time) {
	if m.running() {
		m.Turn.Spent += now.Sub(m.since)
		m.since, m.run, m.outside = time.Time{}, nil, nil
	}
}

func (m *machine) Advance(tx *tx) {
	m.supervise(tx)
	m.purge(tx)
	for !m.running() && !tx.Full() {
		switch {
		case m.conclude(tx):
		case !m.mayRun(tx):
			m.releaseSlots(tx)
			return
		case !m.takeSlots(tx):
			return
		case m.Turn == nil && m.wakes():
			m.wake(tx)
		case m.Turn == nil:
			m.begin(tx, tx.Next().Input)
		case m.interrupted():
			m.resume(tx)
		default:
			m.proceed(tx)
		}
	}
}

// supervise ends what is in flight, if it is not to go on.
func (m *machine) supervise(tx *tx) {
	if !m.lastAttemptUntil.IsZero() && !tx.Now.Before(m.lastAttemptUntil) {
		m.endLastAttempt(tx)
	}
	if !tx.Now.Before(m.retryAt) {
		m.retryAt = time.Time{}
	}
	if !tx.Now.Before(m.rollCallUntil) || !slices.ContainsFunc(m.Children, child.running) {
		m.rollCallUntil = time.Time{}
	}
	m.superviseStops(tx)
	m.ringScripts(tx.Now)
	switch {
	case m.superseded(tx):
		m.cancel(tx, "a newer message interrupted the turn", "Interrupted by a newer message.")
	case !m.running():
	case !tx.Now.Before(m.deadline()):
		m.timeOut(tx)
	case tx.Phase == actors.Aborting:
		m.abort(tx)
	case m.outside != nil:
		m.reviewOutsideCall(tx)
	}
}

// conclude takes a decision that needs no slot, and reports whether there was one.
func (m *machine) conclude(tx *tx) bool {
	switch {
	case m.Turn == nil:
		return false
	case m.awaitsApproval() && !m.interrupted():
		return m.reviewApproval(tx)
	case m.awaitsChildren():
		return m.reviewYield(tx)
	case m.awaitsTimer():
		return m.reviewTimer(tx)
	case m.interrupted():
		return m.giveUp(tx)
	}
	return false
}

// mayRun reports whether there is work that can go on now. In a drain or a hold no turn
// starts, and a turn parks unless an API caller or another actor waits for it.
func (m *machine) mayRun(tx *tx) bool {
	switch {
	case m.Turn == nil:
		return tx.Phase == actors.Running && (tx.Waiting() > 0 || m.wakes())
	case m.awaitsApproval(), m.awaitsRestart(), m.awaitsChildren(), m.awaitsTimer(), m.interrupted() && m.Turn.handsBack():
		return false
	case !m.retryAt.IsZero(), !m.rollCallUntil.IsZero(), tx.Phase == actors.Aborting:
		return false
	case tx.Phase != actors.Running:
		awaited := m.Turn.Errand != nil || (m.Turn.Origin.Route == nil && m.service.hub.watched(topic{m.tenant, m.name}))
		return awaited && !m.interrupted()
	}
	return true
}

func (m *machine) takeSlots(tx *tx) bool {
	urgency := actors.Live
	switch {
	case m.inBackground(tx):
		urgency = actors.Scheduled
	case m.interrupted():
		urgency = actors.Resumed
	}
	if (m.onLastAttempt() && !tx.Take(m.service.lastAttempts, urgency)) || (urgency == actors.Scheduled && !tx.Take(m.service.backgroundSlots, urgency)) {
		tx.Release(m.service.slots)
		return false
	}
	return tx.Take(m.service.slots, urgency)
}

// releaseSlots gives back all that the session holds while it runs.
func (m *machine) releaseSlots(tx *tx) {
	tx.Release(m.service.backgroundSlots)
	tx.Release(m.service.slots)
	m.endLastAttempt(tx)
}

func (m *machine) deadline() time.Time {
	return m.since.Add(m.timeLimit() - m.Turn.Spent)
}

func (m *machine) Agenda() actors.Agenda {
	agenda := actors.Agenda{
		Timer: actors.Earliest(m.retryAt, m.lastAttemptUntil, m.rollCallUntil, m.stopBy),
		Spent: m.transient(),
	}
	switch {
	case m.Turn == nil:
		agenda.Stored.Busy = m.wakes()
	case m.awaitsApproval():
		agenda.Stored.Wake, agenda.Stored.Busy = m.Turn.Approval.Expires, m.Turn.InFlight == outsourcing
	case m.awaitsChildren():
		agenda.Stored.Wake = actors.Earliest(m.Turn.Patience, m.Turn.Parked.Add(tallyGap))
	case m.awaitsTimer():
		agenda.Stored.Wake, agenda.Working = m.timerWake(), m.napsForCaller()
	default:
		agenda.Stored.Busy = true
	}
	agenda.Stored.Wake = actors.Earliest(agenda.Stored.Wake, m.nextRing())
	agenda.Stored.Busy = agenda.Stored.Busy || m.Purge != nil || slices.ContainsFunc(m.Children, func(c child) bool { return c.Stopping })

	switch {
	case m.running():
		agenda.Timer, agenda.Working = actors.Earliest(agenda.Timer, m.deadline()), true
	case m.Turn != nil || len(m.Children) > 0:
	case m.name.Channel() == ChannelCron:
		agenda.Expires = m.expiry(m.Updated) // Each run reads only its own entries.
	default:
		agenda.Expires = m.expiry(m.Created) // It must not outlive its first entry.
	}
	return agenda
}

func (m *machine) transient() bool { return m.name.transient() }

// expiry returns when something that is written at a time vanishes, or zero for never.
func (m *machine) expiry(written time.Time) time.Time {
	if !m.transient() {
		return time.Time{}
	}
	return written.Add(resultFor)
}
