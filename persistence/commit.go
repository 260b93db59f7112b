package persistence

import "time"

// Limits on one commit. Past one it fails with [ErrTooLarge] and changes nothing.
const (
	ValueBytesMax   = 64 << 20
	CommitBytesMax  = 256 << 20
	CommitWritesMax = 8192 // puts, deletes, sends and consumed items together
	KeyBytesMax     = 2048 // also for the fields of an address, together
)

// Commit is everything that one step of an actor changes. All of it belongs to
// the actor's tenant.
type Commit struct {
	Actor Address
	Epoch Epoch

	Snapshot []byte // replaces the stored one; nil removes it
	Agenda   Agenda // replaces the stored one
	// Expires is when the snapshot vanishes, as a record does, unless another commit
	// comes first. Zero keeps it for good. The agenda and the inbox never expire.
	Expires time.Time

	Consume []ItemID   // removed from the actor's own inbox
	Send    []Envelope // added to inboxes, in this order
	Delete  []Key      // applied before Put
	Put     []Record   // of two with one key, the later wins
}

// Agenda is what an actor has left to do, apart from its inbox. It is indexed,
// so that [Store.Unfinished] finds the actor without reading its snapshot.
type Agenda struct {
	Busy bool      // it needs an owner at once
	Wake time.Time // it needs one by then; zero if never
}

// Envelope is an item on its way to an inbox.
type Envelope struct {
	Kind, Name string // the receiver, within the sender's tenant
	Body       []byte
	ID         ItemID // set by the Store before it reports success
}

// Receiver returns the address that e goes to.
func (c *Commit) Receiver(e Envelope) Address {
	return Address{Tenant: c.Actor.Tenant, Kind: e.Kind, Name: e.Name}
}
