package actors

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// core is one incarnation of an actor without its I/O: events go in, and steps
// come out. Each step must be committed before the next is taken.
type core[M, E, F, R any] struct {
	machine  Machine[M, E, F, R]
	address  persistence.Address
	epoch    persistence.Epoch
	newID    func(time.Time) string
	snapshot []byte // as the store has it

	doubtBefore time.Time
	retention   func() time.Duration // may be nil

	inbox      inbox[M]
	tickets    tickets
	events     []event[M, R]
	generation generation
	started    bool
	due        bool
}

// generation tags effects. It rises at each cancellation, which makes the
// results of all earlier effects stale.
type generation uint32

// event is a letter, or else the result of an effect.
type event[M, R any] struct {
	letter     *letter[M]
	result     R
	generation generation
}

// incarnation is what a core starts from.
type incarnation struct {
	Address persistence.Address
	Claim   persistence.Claim
	Legacy  *legacy
	NewID   func(time.Time) string
	Granted func() // called from any goroutine when a slot is granted; must lead to core.Wake

	DoubtBefore time.Time
	Retention   func() time.Duration
}

// newCore restores a machine from its claim.
func newCore[M, E, F, R any](kind Kind[M, E, F, R], from incarnation) (*core[M, E, F, R], error) {
	machine := kind.Machine(from.Address)
	if from.Claim.Snapshot != nil {
		if err := json.Unmarshal(from.Claim.Snapshot, machine); err != nil && kind.Expendable {
			machine = kind.Machine(from.Address)
		} else if err != nil {
			return nil, fmt.Errorf("its snapshot is unreadable: %w", err)
		}
	}
	c := &core[M, E, F, R]{
		machine:  machine,
		address:  from.Address,
		epoch:    from.Claim.Epoch,
		newID:    from.NewID,
		snapshot: from.Claim.Snapshot,
		inbox:    inbox[M]{legacy: from.Legacy},
		tickets:  tickets{tenant: from.Address.Tenant, granted: from.Granted},
		due:      true,

		doubtBefore: from.DoubtBefore,
		retention:   from.Retention,
	}
	c.Merge(from.Claim.Inbox)
	return c, nil
}

// Hint tells of an item that has just been committed to the inbox.
func (c *core[M, E, F, R]) Hint(item persistence.Item) {
	if item.ID > c.inbox.legacy.highest {
		c.admit(item)
	}
}

// Merge takes the whole stored inbox, read since the last commit, and picks out
// the items that no hint told of.
func (c *core[M, E, F, R]) Merge(items []persistence.Item) {
	if len(items) == 0 {
		return
	}
	known := map[persistence.ItemID]bool{}
	for _, waiting := range c.inbox.waiting {
		known[waiting.id] = true
	}
	for _, ev := range c.events {
		if ev.letter != nil {
			known[ev.letter.id] = true
		}
	}
	for _, item := range items {
		if !known[item.ID] {
			c.admit(item)
		}
	}
}

func (c *core[M, E, F, R]) admit(item persistence.Item) {
	opened := c.inbox.open(item)
	if opened == nil {
		return
	}
	// One whose hint was lost goes before the later items that no step has taken yet.
	at := len(c.events)
	for i := at - 1; i >= 0; i-- {
		if other := c.events[i].letter; other != nil && other.id > item.ID {
			at = i
		} else if other != nil && other.id != 0 {
			break
		}
	}
	c.events = slices.Insert(c.events, at, event[M, R]{letter: opened})
}

// Offer takes a message that is not stored yet. Its answer is called once: with
// nil when the message, or what came of it, is on disk.
func (c *core[M, E, F, R]) Offer(message M, answer func(error)) {
	c.events = append(c.events, event[M, R]{letter: &letter[M]{message: message, answer: answer}})
}

// Return takes the result of an effect.
func (c *core[M, E, F, R]) Return(generation generation, result R) {
	c.events = append(c.events, event[M, R]{result: result, generation: generation})
}

// Wake asks for a step even if no event has arrived.
func (c *core[M, E, F, R]) Wake() { c.due = true }

// Due reports whether there is a step to take.
func (c *core[M, E, F, R]) Due() bool { return c.due || len(c.events) > 0 }

// Agenda returns the machine's.
func (c *core[M, E, F, R]) Agenda() Agenda { return c.machine.Agenda() }

// Step runs the machine over the events that have arrived.
func (c *core[M, E, F, R]) Step(now time.Time, phase Phase) *step[E, F] {
	tx := &Tx[M, E, F]{Phase: phase, DoubtBefore: c.doubtBefore, inbox: &c.inbox, tickets: &c.tickets}
	tx.Writes = Writes{Now: now, newID: c.newID, commit: persistence.Commit{Actor: c.address, Epoch: c.epoch}}
	if c.retention != nil {
		tx.retention = c.retention()
	}
	step := &step[E, F]{}

	if !c.started {
		c.started = true
		c.machine.Start(tx)
	}
	// Events leave the queue only when the step is whole, so that a panic half-way
	// leaves every offer where Abandon finds it.
	taken := 0
	for ; taken < len(c.events) && !tx.Full(); taken++ {
		c.handle(tx, step, c.events[taken])
	}
	c.inbox.handling = 0
	c.machine.Advance(tx)
	c.due = tx.Full()

	c.seal(tx, step)
	c.inbox.handling = 0
	rest := copy(c.events, c.events[taken:])
	clear(c.events[rest:])
	c.events = c.events[:rest]
	return step
}

func (c *core[M, E, F, R]) handle(tx *Tx[M, E, F], step *step[E, F], ev event[M, R]) {
	if ev.letter == nil {
		if c.inbox.handling = 0; ev.generation == c.generation && !tx.cancelled {
			c.machine.Return(tx, ev.result)
		}
		return
	}
	c.inbox.handling, tx.postponed = ev.letter.id, false
	err := c.machine.Receive(tx, ev.letter.message)
	if tx.postponed {
		c.inbox.waiting = append(c.inbox.waiting, ev.letter)
	} else {
		tx.consume(ev.letter.id)
	}
	if ev.letter.answer != nil {
		step.answers = append(step.answers, answer{to: ev.letter.answer, err: err})
	}
}

// seal turns what the machine decided into a commit, if anything changed.
func (c *core[M, E, F, R]) seal(tx *Tx[M, E, F], step *step[E, F]) {
	// Offers that are still postponed join the stored inbox. They are among the
	// newest letters, as every earlier step did the same.
	for _, waiting := range c.inbox.waiting[max(0, len(c.inbox.waiting)-len(c.events)):] {
		if waiting.id == 0 {
			step.kept = append(step.kept, kept{envelope: len(tx.commit.Send), id: &waiting.id})
			body := Encode(waiting.message)
			waiting.bytes = len(body)
			tx.Send(c.address.Kind, c.address.Name, body)
		}
	}

	snapshot, agenda := Encode(c.machine), c.machine.Agenda()
	if string(snapshot) == "{}" {
		snapshot = nil
	}
	if tx.Count() > 0 || !bytes.Equal(snapshot, c.snapshot) {
		c.snapshot = snapshot
		step.Commit = &tx.commit
		step.Commit.Snapshot, step.Commit.Agenda, step.Commit.Expires = snapshot, agenda.Stored, agenda.Expires
	}

	if tx.cancelled {
		c.generation++
	}
	step.Cancel, step.Generation, step.Effects, step.Facts = tx.cancelled, c.generation, tx.effects, tx.facts
}

// Abandon ends the incarnation: its slots go back, and offers that no step took get err.
func (c *core[M, E, F, R]) Abandon(err error) {
	c.inbox.blame()
	c.tickets.releaseAll()
	for _, ev := range c.events {
		if ev.letter != nil && ev.letter.answer != nil {
			ev.letter.answer(err)
		}
	}
	c.events = nil
}
