package badger

import (
	"encoding/binary"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// floorInterval is how many numbers pass between two writes of the floors.
const floorInterval = 8192

// batch gathers the writes of the commits that are synced together. It does no
// I/O. It takes what it stages for stored, since a write that fails stops the store.
type batch struct {
	db      *database
	backlog *backlog

	floored   uint64 // the last number when the floors were staged
	wakeFloor instant

	writes []write
	size   int
}

func (b *batch) reset() {
	clear(b.writes)
	b.writes, b.size = b.writes[:0], 0
}

func (b *batch) add(w write) {
	b.writes = append(b.writes, w)
	b.size += w.size()
}

// hasRoomFor reports whether the batch would still be one transaction with p.
func (b *batch) hasRoomFor(p *pending) bool {
	actor := p.commit.Actor
	indexWriteBytes := len(actor.Tenant) + len(actor.Kind) + len(actor.Name) + 2*writeOverheadBytes

	size := b.size + (len(p.commit.Consume)+4)*indexWriteBytes
	for _, w := range p.writes {
		size += w.size()
	}
	return size <= transactionBytesMax
}

// stageFloors comes before any commit of the batch, as the backlog lacks those.
func (b *batch) stageFloors() {
	queue, wake := b.backlog.floors(b.db.last)
	b.add(numberWrite(queueFloorSpace, queue))
	b.stageWakeFloor(wake)
	b.floored = b.db.last
}

func (b *batch) stageWakeFloor(floor instant) {
	b.add(write{key: []byte{wakeFloorSpace}, value: []byte(floor)})
	b.wakeFloor = floor
}

func (b *batch) stage(p *pending) {
	c, before := p.commit, p.owner.agenda
	for _, id := range c.Consume {
		if uint64(id) != before.busy { // The mark shares the queue, but is no item.
			b.add(write{key: queueKey(uint64(id), c.Actor), remove: true})
		}
	}
	for i := range c.Send {
		number := b.db.next()
		c.Send[i].ID = persistence.ItemID(number)
		binary.BigEndian.PutUint64(p.writes[i].key[1:], number)
	}
	for _, w := range p.writes {
		b.add(w)
	}

	p.agenda = agenda{busy: b.stageBusy(c.Actor, before.busy, c.Agenda.Busy), wake: instantOf(c.Agenda.Wake)}
	if p.agenda.wake != before.wake {
		b.stageWake(c.Actor, before.wake, p.agenda.wake)
	}
	p.owner.agenda = p.agenda
}

// stageBusy returns the number of the actor's mark, or zero if it is left with none.
func (b *batch) stageBusy(actor persistence.Address, mark uint64, busy bool) uint64 {
	switch {
	case busy && mark == 0:
		mark = b.db.next()
		b.add(write{key: queueKey(mark, actor), meta: metaBusy})
	case !busy && mark != 0:
		b.add(write{key: queueKey(mark, actor), remove: true})
		mark = 0
	}
	return mark
}

func (b *batch) stageWake(actor persistence.Address, before, after instant) {
	b.add(write{key: alarmKey(actor), value: []byte(after), remove: after == never})
	if before != never {
		b.add(write{key: wakeKey(before, actor), remove: true})
	}
	if after == never {
		return
	}
	b.add(write{key: wakeKey(after, actor)})
	if after < b.wakeFloor {
		b.stageWakeFloor(after)
	}
}
