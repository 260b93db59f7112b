package session

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
)

// tallyGap is the most of a parked turn's wait that a crash can leave uncounted.
const tallyGap = time.Minute

// yield is a turn's wish to wait for its children.
type yield struct {
	Acknowledgment string `json:"acknowledgment,omitempty"`
}

// Yield has the turn wait for its children, once the calls of this response are done.
func (c *Call) Yield(acknowledgment string) error {
	m := c.machine
	if !slices.ContainsFunc(m.Children, func(own child) bool { return !own.Stopping && own.Origin.sameAsker(m.Turn.Origin) }) {
		return errors.New("no subagent or background command is running, so there is nothing to wait for; give your answer")
	}
	m.Turn.Yield = &yield{Acknowledgment: acknowledgment}
	return nil
}

func (s *state) awaitsChildren() bool { return s.Turn != nil && !s.Turn.Patience.IsZero() }

// mustWaitForChildren reports whether an answer cannot end the turn yet. A chat can
// be written to again later. An API caller or an owning actor gets one result.
func (m *machine) mustWaitForChildren() bool {
	t := m.Turn
	return t.watchedIn() == nil && slices.ContainsFunc(m.Children, func(c child) bool { return c.Turn == t.ID && !c.Stopping && !c.Lasting })
}

// takeYield marks the batch, and then ends a chat's turn or parks any other.
func (m *machine) takeYield(tx *tx) {
	t := m.Turn
	acknowledgment := t.Yield.Acknowledgment
	t.Yield = nil

	// A server would hold the batch open for ever, so it counts only if there is nothing else.
	mine := func(c child) bool { return c.running() && c.Origin.sameAsker(t.Origin) }
	finite := slices.ContainsFunc(m.Children, func(c child) bool { return mine(c) && !c.Lasting })
	ended := slices.ContainsFunc(m.Children, func(c child) bool { return c.Ended != nil && c.Origin.sameAsker(t.Origin) })
	if !finite && (ended || !slices.ContainsFunc(m.Children, mine)) {
		return // What it would wait for is there already.
	}
	for i, c := range m.Children {
		if c.Origin.sameAsker(t.Origin) && !c.Stopping {
			m.Children[i].Awaited = !finite || !c.Lasting
		}
	}

	if t.watchedIn() == nil {
		t.Parked, t.Patience = tx.Now, tx.Now.Add(m.timeLimit())
		if t.Errand != nil {
			t.Patience = t.Patience.Add(-t.Spent)
		}
		return
	}
	if !t.Said {
		m.handOn(t.looseEnds)
	}
	if !t.Woken && !t.Said {
		acknowledgment = cmp.Or(acknowledgment, "I am working on it, and will be back with the result.")
	}
	if acknowledgment != "" {
		m.say(tx, t.Origin, delivery.Remark, acknowledgment)
	}
	m.finish(tx, ending{entry: notice(t.ID, acknowledgment, agent.End{Status: agent.TurnAnswered})})
}

// reviewYield lets a parked turn go on, and reports whether it did.
func (m *machine) reviewYield(tx *tx) bool {
	t := m.Turn
	m.tallyWait(tx.Now)
	switch {
	case m.wakingChild(&t.Origin) != nil, m.joinsNow(tx):
	case !slices.ContainsFunc(m.Children, func(c child) bool { return c.Awaited && c.running() }):
		t.Note = "What you waited for was stopped, and has no result."
	case !tx.Now.Before(t.Patience):
		m.stopChildren(tx, func(c *child) bool { return c.Awaited && c.Ended == nil })
		t.Note = "What you waited for took longer than a turn may (limits.turn_time), and was stopped."
	default:
		return false
	}
	t.waitedUntil(tx.Now)
	t.Parked, t.Patience = time.Time{}, time.Time{}
	return true
}

// tallyWait leaves out of a parked turn's wait the time in which its children could not
// work. It stores the rest now and then, so that a restart does not renew the limit.
func (m *machine) tallyWait(now time.Time) {
	t := m.Turn
	if down := m.service.Guardian.Status().Started.Sub(t.Parked); down > 0 {
		t.Parked, t.Patience = t.Parked.Add(down), t.Patience.Add(down)
	}
	if now.Sub(t.Parked) >= tallyGap {
		t.waitedUntil(now)
	}
}

func (t *turn) waitedUntil(now time.Time) {
	if t.Errand != nil {
		t.Spent += now.Sub(t.Parked) // Its owner's limit is for all of it.
	}
	t.Parked = now
}
