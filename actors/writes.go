package actors

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// A step takes no further event once its commit has grown this far. The rest of
// the Store's limits is room for the event that crosses the line.
const (
	stepWritesMax = persistence.CommitWritesMax / 4
	stepBytesMax  = 1 << 20
)

// Writes is the part of a [Tx] that every kind has in common. One kind's package
// takes it to let another kind's step send it a message.
type Writes struct {
	// Now is the time of the step.
	Now time.Time

	retention time.Duration

	commit persistence.Commit
	bytes  int
	newID  func(time.Time) string
}

// Self returns the address of the actor that is stepping.
func (w *Writes) Self() persistence.Address { return w.commit.Actor }

// NewID returns a fresh id, as [NewID] does.
func (w *Writes) NewID() string { return w.newID(w.Now) }

// RecordExpiry returns when a record of finished work vanishes, given its usual lifetime.
func (w *Writes) RecordExpiry(usual time.Duration) time.Time {
	return w.Now.Add(min(usual, cmp.Or(w.retention, usual)))
}

// Put writes a record.
func (w *Writes) Put(record persistence.Record) {
	w.commit.Put = append(w.commit.Put, record)
	w.bytes += len(record.Value)
}

// Delete removes a record, even one that this step has written.
func (w *Writes) Delete(key persistence.Key) {
	w.commit.Put = slices.DeleteFunc(w.commit.Put, func(record persistence.Record) bool { return record.Key == key })
	w.commit.Delete = append(w.commit.Delete, key)
}

// Send puts an encoded message in the inbox of an actor of the same tenant.
func (w *Writes) Send(kind, name string, body []byte) {
	w.commit.Send = append(w.commit.Send, persistence.Envelope{Kind: kind, Name: name, Body: body})
	w.bytes += len(body)
}

// Full reports that the step should leave further work to the next one, which
// follows at once.
func (w *Writes) Full() bool { return w.Count() >= stepWritesMax || w.bytes >= stepBytesMax }

// Count returns how many writes the step has made so far.
func (w *Writes) Count() int {
	return len(w.commit.Put) + len(w.commit.Delete) + len(w.commit.Send) + len(w.commit.Consume)
}
