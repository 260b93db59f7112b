package badger

import (
	"encoding/binary"
	"slices"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// backlog indexes what actors have left to do, as of the published version.
// Changing it takes both of the store's mutexes, and reading it takes either.
type backlog struct {
	actors  map[persistence.Address]work // none that has nothing to do before the horizon
	horizon instant                      // wakes from then on are only on the disk
}

type work struct {
	agenda
	items []persistence.ItemID // ascending
}

// agenda is a [persistence.Agenda] as it is stored.
type agenda struct {
	busy uint64 // the number of its mark in the queue; zero if it is not busy
	wake instant
}

// apply takes in a commit that was synced, and the agenda that it stored.
func (b *backlog) apply(c *persistence.Commit, stored agenda) {
	own := b.actors[c.Actor]
	if own.agenda = stored; own.wake >= b.horizon {
		own.wake = never
	}
	for _, id := range c.Consume {
		switch i, found := slices.BinarySearch(own.items, id); {
		case found && i == 0:
			own.items = own.items[1:] // Working through a long inbox must not move it each time.
		case found:
			own.items = slices.Delete(own.items, i, i+1)
		}
	}
	if own.agenda == (agenda{}) && len(own.items) == 0 {
		delete(b.actors, c.Actor)
	} else {
		b.actors[c.Actor] = own
	}

	for _, envelope := range c.Send {
		receiver := c.Receiver(envelope)
		theirs := b.actors[receiver]
		theirs.items = append(theirs.items, envelope.ID)
		b.actors[receiver] = theirs
	}
}

// extend moves the horizon forwards, given the wakes that it passes.
func (b *backlog) extend(horizon instant, wakes map[persistence.Address]instant) {
	b.horizon = max(b.horizon, horizon)
	for actor, wake := range wakes {
		w := b.actors[actor]
		w.wake = wake
		b.actors[actor] = w
	}
}

func (b *backlog) unfinished(until instant) []persistence.Address {
	var actors []persistence.Address
	for actor, w := range b.actors {
		if w.busy != 0 || len(w.items) > 0 || w.wake < until {
			actors = append(actors, actor)
		}
	}
	return actors
}

// of returns a copy of what a tenant's actors have left to do.
func (b *backlog) of(tenant persistence.Tenant) map[persistence.Address]work {
	actors := map[persistence.Address]work{}
	for actor, w := range b.actors {
		if actor.Tenant == tenant || tenant == everyTenant {
			actors[actor] = work{agenda: w.agenda, items: slices.Clone(w.items)}
		}
	}
	return actors
}

// floors returns where the queue and the wakes begin. Finished work leaves
// tombstones below them, and the next boot starts its scans past those.
func (b *backlog) floors(last uint64) (queue uint64, wake instant) {
	queue, wake = last, b.horizon
	for _, w := range b.actors {
		if w.busy != 0 {
			queue = min(queue, w.busy)
		}
		if len(w.items) > 0 {
			queue = min(queue, uint64(w.items[0]))
		}
		if w.wake != never {
			wake = min(wake, w.wake)
		}
	}
	return queue, wake
}

// loadBacklog reads the queue. It reads no wake, as none is below their floor.
func loadBacklog(db *database) (*backlog, error) {
	v := db.viewAt(db.last)
	defer v.Discard()

	wakeFloor, err := v.lookUp([]byte{wakeFloorSpace})
	if err != nil {
		return nil, err
	}
	queueFloor, err := v.number(queueFloorSpace)
	if err != nil {
		return nil, err
	}

	b := &backlog{actors: map[persistence.Address]work{}, horizon: instant(wakeFloor.value)}
	for entry, err := range v.ascend([]byte{queueSpace}, numberKey(queueSpace, queueFloor)) {
		if err != nil {
			return nil, err
		}
		number, actor, err := splitKey(entry.key, numberBytes)
		if err != nil {
			return nil, err
		}

		w := b.actors[actor]
		if entry.meta&metaBusy != 0 {
			w.busy = binary.BigEndian.Uint64(number)
		} else {
			w.items = append(w.items, persistence.ItemID(binary.BigEndian.Uint64(number)))
		}
		b.actors[actor] = w
	}
	return b, nil
}
