package badger

import (
	"encoding/binary"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// batch gathers the writes of the commits that are synced together. It does no I/O.
type batch struct {
	db      *database
	backlog backlog

	writes  []write
	size    int
	agendas map[persistence.Address]agenda // where this batch differs from the backlog
}

func (b *batch) reset() {
	clear(b.writes)
	clear(b.agendas)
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

	size := b.size + (len(p.commit.Consume)+2)*indexWriteBytes
	for _, w := range p.writes {
		size += w.size()
	}
	return size <= transactionBytesMax
}

func (b *batch) stage(p *pending) {
	c := p.commit
	before, changed := b.agendas[c.Actor]
	if !changed {
		before = b.backlog[c.Actor].agenda
	}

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
	p.agenda = b.stageAgenda(c.Actor, before, c.Agenda)
}

// stageAgenda writes only what differs, and returns what is then stored.
func (b *batch) stageAgenda(actor persistence.Address, stored agenda, want persistence.Agenda) agenda {
	unchanged := len(b.writes)

	switch {
	case want.Busy && stored.busy == 0:
		stored.busy = b.db.next()
		b.add(write{key: queueKey(stored.busy, actor), meta: metaBusy})
	case !want.Busy && stored.busy != 0:
		b.add(write{key: queueKey(stored.busy, actor), remove: true})
		stored.busy = 0
	}
	// Round drops the monotonic reading, which stands still while a machine sleeps.
	if wake := want.Wake.Round(0); !wake.Equal(stored.wake) {
		b.add(wakeWrite(actor, wake))
		stored.wake = wake
	}

	if len(b.writes) > unchanged {
		b.agendas[actor] = stored
	}
	return stored
}
