package badger

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// backlog indexes what actors have left to do, as of the published version. An
// actor with nothing to do is not in it. Only the committer changes it, under
// the store's mutex, so the committer alone may read it without.
type backlog map[persistence.Address]work

type work struct {
	agenda
	items []persistence.ItemID // ascending
}

// agenda is a [persistence.Agenda] as it is stored.
type agenda struct {
	busy uint64 // the number of its mark in the queue; zero if it is not busy
	wake time.Time
}

func (b backlog) set(actor persistence.Address, w work) {
	if w.busy == 0 && w.wake.IsZero() && len(w.items) == 0 {
		delete(b, actor)
	} else {
		b[actor] = w
	}
}

// apply takes in a commit that was synced, and the agenda that it stored.
func (b backlog) apply(c *persistence.Commit, stored agenda) {
	own := b[c.Actor]
	own.agenda = stored
	for _, id := range c.Consume {
		switch i, found := slices.BinarySearch(own.items, id); {
		case found && i == 0:
			own.items = own.items[1:] // Working through a long inbox must not move it each time.
		case found:
			own.items = slices.Delete(own.items, i, i+1)
		}
	}
	b.set(c.Actor, own)

	for _, envelope := range c.Send {
		receiver := c.Receiver(envelope)
		theirs := b[receiver]
		theirs.items = append(theirs.items, envelope.ID)
		b[receiver] = theirs
	}
}

func (b backlog) unfinished(due time.Time) []persistence.Address {
	var actors []persistence.Address
	for actor, w := range b {
		if w.busy != 0 || len(w.items) > 0 || !w.wake.After(due) {
			actors = append(actors, actor)
		}
	}
	return actors
}

// floor notes the lowest number in the queue. Finished work leaves tombstones
// below it, and a boot starts its scan past them.
func (b backlog) floor(last uint64) write {
	lowest := last
	for _, w := range b {
		if w.busy != 0 {
			lowest = min(lowest, w.busy)
		}
		if len(w.items) > 0 {
			lowest = min(lowest, uint64(w.items[0]))
		}
	}
	return numberWrite(floorSpace, lowest)
}

func (b backlog) load(db *database) error {
	v := db.viewAt(db.last)
	defer v.Discard()

	if err := b.loadQueue(v); err != nil {
		return err
	}
	return b.loadWakes(v)
}

func (b backlog) loadQueue(v view) error {
	floor, err := v.number(floorSpace)
	if err != nil {
		return err
	}

	for entry, err := range v.ascend([]byte{queueSpace}, numberKey(queueSpace, floor)) {
		if err != nil {
			return err
		}
		actor, err := parseAddress(entry.key[min(1+numberBytes, len(entry.key)):])
		if err != nil {
			return err
		}

		w, number := b[actor], binary.BigEndian.Uint64(entry.key[1:])
		if entry.meta&metaBusy != 0 {
			w.busy = number
		} else {
			w.items = append(w.items, persistence.ItemID(number))
		}
		b[actor] = w
	}
	return nil
}

func (b backlog) loadWakes(v view) error {
	for entry, err := range v.ascend([]byte{wakeSpace}, nil) {
		if err != nil {
			return err
		}
		actor, err := parseAddress(entry.key[1:])
		if err != nil {
			return err
		}

		w := b[actor]
		if err := w.wake.UnmarshalBinary(entry.value); err != nil {
			return fmt.Errorf("the wake time of %s: %w", actor, err)
		}
		b[actor] = w
	}
	return nil
}

func wakeWrite(actor persistence.Address, wake time.Time) write {
	value, _ := wake.UTC().MarshalBinary() // Only a zone's offset can fail, and UTC has none.
	return write{key: wakeKey(actor), value: value, remove: wake.IsZero()}
}
