package guardian

import (
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/config"
)

const (
	// sweepGap leaves room within the wake horizon for a sweep that is late.
	sweepGap = actors.WakeHorizon / 3
	// retriesMax is how often a failed sweep is retried before the next is due.
	retriesMax = 3
)

type tx = actors.Tx[excuse, sweep, Status]

// excuse is the one message: see [Guardian.Excuse]. It is never stored.
type excuse struct {
	boots []int
	sweep bool // now
}

// sweep rouses every actor that has work to do by a time.
type sweep struct{ due time.Time }

type swept struct {
	found int
	err   error
}

// machine is the rules of the guardian.
type machine struct {
	history

	boot     Boot
	settings func() config.Recovery

	status    Status
	announced Status
	sweeping  bool
	swept     bool
	failures  int
	next      time.Time
}

func (m *machine) Start(*tx) {
	if len(m.Boots) == 0 || m.current().Number != m.boot.Number {
		m.Boots = append(m.Boots[max(0, len(m.Boots)-bootsMax):], m.boot)
	}
	m.status = Status{Boot: m.boot.Number, Started: m.boot.Started, BreakerUntil: m.boot.Started.Add(m.settings().BreakerWindow)}
}

func (m *machine) Receive(_ *tx, e excuse) error {
	if e.sweep {
		m.next = time.Time{}
	}
	for i, boot := range m.Boots {
		if boot.Number != m.boot.Number && slices.Contains(e.boots, boot.Number) {
			m.Boots[i].Excused = true
		}
	}
	return nil
}

func (m *machine) Return(tx *tx, r swept) {
	m.sweeping, m.next, m.status.Problem = false, tx.Now.Add(sweepGap), ""
	if r.err != nil {
		m.status.Problem = r.err.Error()
		if m.failures = (m.failures + 1) % (retriesMax + 1); m.failures > 0 {
			m.next = tx.Now.Add(actors.Backoff(m.failures))
		}
		return
	}

	m.failures = 0
	if !m.swept {
		m.swept, m.status.Found = true, r.found
	} else if r.found > 0 {
		m.current().Alive = tx.Now
	}
}

func (m *machine) Advance(tx *tx) {
	if !tx.Now.Before(m.status.BreakerUntil) || !m.looping(m.settings()) {
		m.status.BreakerUntil = time.Time{}
	}
	if m.status != m.announced {
		m.announced = m.status
		tx.Announce(m.status)
	}

	switch {
	case tx.Phase >= actors.Draining:
		m.current().Stopped, m.current().Alive, m.next = true, tx.Now, time.Time{}
	case !m.sweeping && !tx.Now.Before(m.next):
		m.sweeping, m.next = true, time.Time{}
		tx.Start(sweep{due: tx.Now.Add(actors.WakeHorizon)})
	}
}

func (m *machine) Agenda() actors.Agenda {
	agenda := actors.Agenda{Timer: actors.Earliest(m.next, m.status.BreakerUntil)}
	if m.boot.Node != "" {
		agenda.Expires = m.current().Alive.Add(nodeKeptFor)
	}
	return agenda
}
