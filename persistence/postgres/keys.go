package postgres

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// keyBytesMax is under what an entry of a PostgreSQL index can hold. Only a tenant's name
// of hundreds of bytes, or an actor's with hundreds of escapes, takes a valid key past it.
const keyBytesMax = 2600

func recordKey(tenant persistence.Tenant, key persistence.Key) []byte {
	return concat(string(tenant), "\x00", string(key))
}

func snapshotKey(actor persistence.Address) []byte {
	return recordKey(actor.Tenant, persistence.SnapshotKey(actor.Kind, actor.Name))
}

func blobKey(tenant persistence.Tenant, id persistence.BlobID) []byte {
	return concat(string(tenant), "\x00", string(id))
}

func actorKey(actor persistence.Address) []byte {
	return concat(string(actor.Tenant), "\x00", actor.Kind, "\x00", actor.Name)
}

func concat(parts ...string) []byte {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	key := make([]byte, 0, size)
	for _, part := range parts {
		key = append(key, part...)
	}
	return key
}

func parseActor(key []byte) persistence.Address {
	tenant, rest, _ := strings.Cut(string(key), "\x00")
	kind, name, _ := strings.Cut(rest, "\x00")
	return persistence.Address{Tenant: persistence.Tenant(tenant), Kind: kind, Name: name}
}

// withoutTenant returns what follows the tenant in a key.
func withoutTenant(key []byte) string { return string(key[bytes.IndexByte(key, 0)+1:]) }

// span is the keys between two others.
type span struct{ above, below []byte }

// under returns the keys that extend a prefix. With none, that is all of a tenant's, in any table.
func under(tenant persistence.Tenant, prefix persistence.Key) span {
	s := span{above: recordKey(tenant, prefix), below: recordKey(tenant, prefix)}
	s.below[len(s.below)-1]++ // It was a NUL.
	return s
}

func fits(tenant persistence.Tenant, key persistence.Key) error {
	if size := len(tenant) + len(key); size > keyBytesMax {
		return fmt.Errorf("%w: the key %.64q has %d bytes with its tenant's name, and the limit in PostgreSQL is %d",
			persistence.ErrTooLarge, key, size, keyBytesMax)
	}
	return nil
}

func actorFits(actor persistence.Address) error {
	if len(actor.Tenant)+len(actor.Kind)+len(actor.Name) < keyBytesMax/3 {
		return nil // Escapes at most double it.
	}
	return fits(actor.Tenant, persistence.SnapshotKey(actor.Kind, actor.Name))
}

func commitFits(c *persistence.Commit) error {
	for _, record := range c.Put {
		if err := fits(c.Actor.Tenant, record.Key); err != nil {
			return err
		}
	}
	for _, envelope := range c.Send {
		if err := actorFits(c.Receiver(envelope)); err != nil {
			return err
		}
	}
	return nil
}

// expiry returns a time as records has it. It is compared with this process's clock, which it came from.
func expiry(at time.Time) int64 {
	if at.IsZero() {
		return 0
	}
	return max(at.Unix(), 1)
}

func idle(agenda persistence.Agenda) bool { return !agenda.Busy && agenda.Wake.IsZero() }
