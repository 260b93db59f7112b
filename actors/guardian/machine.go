package guardian

import (
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
)

type tx = actors.Tx[struct{}, sweep, Status]

// sweep rouses every actor that has work to do by a time.
type sweep struct{ due time.Time }

type swept struct {
	found int
	err   error
}

// machine is the rules of the guardian.
type machine struct {
	Boot    int       `json:"boot"`
	BootID  string    `json:"boot_id"` // tells a new process from a restart of this actor
	Started time.Time `json:"started"`

	bootID   string
	status   Status
	sweeping bool
	swept    bool
	failures int
	next     time.Time
}

func (m *machine) Start(tx *tx) {
	if m.BootID != m.bootID {
		m.Boot, m.BootID, m.Started = m.Boot+1, m.bootID, tx.Now
	}
	m.status = Status{Boot: m.Boot, Started: m.Started}
	tx.Announce(m.status)
}

func (*machine) Receive(*tx, struct{}) error { return nil }

func (m *machine) Return(tx *tx, r swept) {
	m.sweeping, m.next, m.status.Problem = false, tx.Now.Add(sweepGap), ""
	switch {
	case r.err != nil:
		m.status.Problem = r.err.Error()
		if m.failures++; m.failures <= retriesMax {
			m.next = tx.Now.Add(actors.Backoff(m.failures))
		} else {
			m.failures = 0
		}
	case !m.swept:
		m.swept, m.status.Found = true, r.found
		fallthrough
	default:
		m.failures = 0
	}
	tx.Announce(m.status)
}

func (m *machine) Advance(tx *tx) {
	switch {
	case tx.Phase != actors.Running:
		m.next = time.Time{}
	case !m.sweeping && !tx.Now.Before(m.next):
		m.sweeping, m.next = true, time.Time{}
		tx.Start(sweep{due: tx.Now.Add(actors.WakeHorizon)})
	}
}

func (m *machine) Agenda() actors.Agenda { return actors.Agenda{Timer: m.next} }
