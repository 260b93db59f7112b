package actors

import (
	"iter"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Tx gathers what one step decides. Nothing in it is seen outside the actor
// until all of it is committed.
type Tx[M, E, F any] struct {
	Writes
	Phase Phase
	// DoubtBefore is zero unless the state came from a backup. Work from before it may
	// have been done by the gateway that was backed up.
	DoubtBefore time.Time

	inbox   *inbox[M]
	tickets *tickets

	postponed bool
	cancelled bool
	effects   []E
	facts     []F
}

// Postpone leaves the message being received in the inbox, behind those that
// were postponed before it.
func (tx *Tx[M, E, F]) Postpone() { tx.postponed = true }

// Waiting returns how many messages are postponed.
func (tx *Tx[M, E, F]) Waiting() int { return len(tx.inbox.waiting) }

// Postponed yields the postponed messages, oldest first.
func (tx *Tx[M, E, F]) Postponed() iter.Seq[M] {
	return func(yield func(M) bool) {
		for _, waiting := range tx.inbox.waiting {
			if !yield(waiting.message) {
				return
			}
		}
	}
}

// Peek returns the oldest postponed message. There must be one.
func (tx *Tx[M, E, F]) Peek() M {
	oldest := tx.inbox.waiting[0]
	tx.inbox.handling = oldest.id
	return oldest.message
}

// Next consumes and returns the oldest postponed message. There must be one.
func (tx *Tx[M, E, F]) Next() M {
	message := tx.Peek()
	tx.consume(tx.inbox.waiting[0].id)
	tx.inbox.waiting[0] = nil
	tx.inbox.waiting = tx.inbox.waiting[1:]
	return message
}

// Remove consumes and returns the oldest postponed message that matches, if any does.
func (tx *Tx[M, E, F]) Remove(matches func(M) bool) (message M, found bool) {
	i := slices.IndexFunc(tx.inbox.waiting, func(l *letter[M]) bool { return matches(l.message) })
	if i < 0 {
		return message, false
	}
	removed := tx.inbox.waiting[i]
	tx.consume(removed.id)
	tx.inbox.waiting = slices.Delete(tx.inbox.waiting, i, i+1)
	return removed.message, true
}

func (tx *Tx[M, E, F]) consume(id persistence.ItemID) {
	if id != 0 { // An offer that is handled in the step that receives it is never stored.
		tx.commit.Consume = append(tx.commit.Consume, id)
	}
}

// Start runs an effect once the step is committed.
func (tx *Tx[M, E, F]) Start(effect E) { tx.effects = append(tx.effects, effect) }

// Cancel ends every effect started so far, and drops their results. Later effects
// wait for them to return.
func (tx *Tx[M, E, F]) Cancel() {
	tx.cancelled = true
	tx.effects = nil
}

// Announce tells the worker a fact once the step is committed.
func (tx *Tx[M, E, F]) Announce(fact F) { tx.facts = append(tx.facts, fact) }

// Take reports whether the actor holds one of the slots. If not, it is in line
// for one, and is advanced when it gets it.
func (tx *Tx[M, E, F]) Take(slots *Slots, urgency Urgency) bool {
	return tx.tickets.take(slots, urgency)
}

// Release gives back the actor's slot or its place in line, if it has either.
func (tx *Tx[M, E, F]) Release(slots *Slots) { tx.tickets.release(slots) }
