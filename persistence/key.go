package persistence

import (
	"fmt"
	"strings"
)

// Key names a record within its tenant. It is a sequence of parts, and keys sort
// by their bytes, which is part by part.
type Key string

// A NUL ends each part. The escapes keep it out of parts without changing their order.
var (
	escapePart   = strings.NewReplacer("\x00", "\x01\x01", "\x01", "\x01\x02")
	unescapePart = strings.NewReplacer("\x01\x01", "\x00", "\x01\x02", "\x01")
)

// NewKey joins parts into a key. The first part names the kind of record.
func NewKey(parts ...string) Key {
	var key strings.Builder
	size := len(parts)
	for _, part := range parts {
		size += len(part)
	}
	key.Grow(size)
	for _, part := range parts {
		key.WriteString(escapePart.Replace(part))
		key.WriteByte(0)
	}
	return Key(key.String())
}

// Last returns the key's final part.
func (k Key) Last() string {
	parts := strings.TrimSuffix(string(k), "\x00")
	return unescapePart.Replace(parts[strings.LastIndexByte(parts, 0)+1:])
}

// Number formats n as a key part that sorts as the number does.
func Number(n uint64) string { return fmt.Sprintf("%016x", n) }

// snapshotsPart is the first part of every snapshot's key.
const snapshotsPart = "actor"

// SnapshotsKey is the prefix under which the snapshots of one kind of actor can
// be scanned, in the order of their names.
func SnapshotsKey(kind string) Key { return NewKey(snapshotsPart, kind) }

// SnapshotKey is where an actor's snapshot can be read. Only [Commit.Snapshot]
// writes it.
func SnapshotKey(kind, name string) Key { return NewKey(snapshotsPart, kind, name) }
