package badger

import (
	"encoding/binary"

	"github.com/dgraph-io/badger/v4"
)

const (
	// transactionBytesMax is safely under Badger's limits on both size and count,
	// given that each write is charged for a node in the memtable.
	transactionBytesMax = memtableBytes / 8
	writeOverheadBytes  = 96
)

// write sets or removes one key.
type write struct {
	key, value []byte
	meta       byte
	expires    uint64 // in Unix seconds; zero if never
	remove     bool
}

func (w write) size() int { return len(w.key) + len(w.value) + writeOverheadBytes }

func numberWrite(space byte, number uint64) write {
	return write{key: []byte{space}, value: binary.BigEndian.AppendUint64(nil, number)}
}

// next returns a number higher than every one before it.
func (d *database) next() uint64 {
	d.last++
	return d.last
}

// write syncs all of writes, or as the next boot sees it, none. Of two with one
// key, the later wins. They are visible from version d.last.
//
// The keys of one commit can be more than a transaction holds. Then a mark goes
// first and is removed last, and a boot that finds it undoes what came after it.
// A memtable with room for every commit would cost more memory and a longer replay.
func (d *database) write(writes []write) error {
	if len(writes) == 0 {
		return nil
	}
	if fitting(writes) == len(writes) {
		return d.transact(writes)
	}
	if err := d.transact([]write{numberWrite(partialSpace, d.last)}); err != nil {
		return err
	}
	return d.finishPartial(writes)
}

func (d *database) finishPartial(writes []write) error {
	writes = append(writes, write{key: []byte{partialSpace}, remove: true})
	for len(writes) > 0 {
		n := fitting(writes)
		if err := d.transact(writes[:n]); err != nil {
			return err
		}
		writes = writes[n:]
	}
	return nil
}

// fitting returns how many of the first writes fit in one transaction.
func fitting(writes []write) int {
	size := 0
	for i, w := range writes {
		if size += w.size(); size > transactionBytesMax {
			return i
		}
	}
	return len(writes)
}

func (d *database) transact(writes []write) error {
	txn := d.NewTransactionAt(d.last, true)
	defer txn.Discard()

	entries := make([]badger.Entry, len(writes))
	for i, w := range writes {
		var err error
		if w.remove {
			err = txn.Delete(w.key)
		} else {
			entries[i] = badger.Entry{Key: w.key, Value: w.value, UserMeta: w.meta, ExpiresAt: w.expires}
			err = txn.SetEntry(&entries[i])
		}
		if err != nil {
			return err
		}
	}

	if err := txn.CommitAt(d.next(), nil); err != nil {
		return err
	}
	return d.memtable.settle()
}

// undoPartial restores every key that an incomplete write changed. The older
// values are still there, since Badger only discards below a published version.
func (d *database) undoPartial() error {
	now := d.viewAt(d.last)
	defer now.Discard()

	whole, err := now.number(partialSpace)
	if err != nil || whole == 0 {
		return err
	}
	before := d.viewAt(whole)
	defer before.Discard()

	var writes []write
	for changed := range now.newest(badger.IteratorOptions{SinceTs: whole}, nil) {
		key := changed.KeyCopy(nil)
		if key[0] == partialSpace {
			continue // It must outlast the rest.
		}
		old, err := before.lookUp(key)
		if err != nil {
			return err
		}
		writes = append(writes, old)
	}
	return d.finishPartial(writes)
}
