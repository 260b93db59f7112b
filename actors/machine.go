package actors

import (
	"context"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Kind describes one kind of actor by its four vocabularies: the Messages in its
// inbox, the Effects that it starts, the Facts that it announces, and the Results
// that its effects bring back. Messages are stored as JSON.
type Kind[M, E, F, R any] struct {
	Name    string
	Machine func(persistence.Address) Machine[M, E, F, R]
	Worker  func(persistence.Address) Worker[E, F, R]

	// Resident actors never passivate, and are restarted however often they fail.
	Resident bool
	// Counted says that the messages which wait in its actors are their tenant's [Backlog].
	Counted bool
	// Clerical actors only keep records, and run while the runtime is paused too.
	Clerical bool
	// Expendable actors start afresh if their snapshot is unreadable. Others wait to be mended.
	Expendable bool

	Placement
}

// Placement is how a kind fares in a cluster.
type Placement struct {
	// Shard places the operator's own actors by their names. Without it they are in its [Home].
	Shard func(name string) persistence.Shard
	// Portable says that its messages lose nothing as JSON, so an offer can go to another node. Any
	// other is refused there with [ErrMoved].
	Portable bool
	// Unhurried actors hear of new items once a second.
	Unhurried bool
	// Pins says that its actors watch something in this process, so their shard moves only if it must.
	Pins bool
}

// Machine is the state of one actor and the rules that change it. Its JSON form
// is the snapshot; one that encodes as {} leaves nothing in the store. Its
// methods do no I/O, and read the time only from the [Tx].
type Machine[M, E, F, R any] interface {
	// Start opens the first step of an incarnation. Any effect that the snapshot
	// shows in flight was started by an earlier one, and so was interrupted.
	Start(tx *Tx[M, E, F])

	// Receive handles a message, which is consumed unless it calls [Tx.Postpone].
	// The error goes to whoever offered the message, after the commit.
	Receive(tx *Tx[M, E, F], message M) error

	// Return handles the result of an effect. Cancelled effects return nothing.
	Return(tx *Tx[M, E, F], result R)

	// Advance closes every step, and does whatever is due. It alone runs when a
	// timer fires, a slot is granted or the phase changes.
	Advance(tx *Tx[M, E, F])

	// Agenda says what is left to do.
	Agenda() Agenda
}

// Worker does the I/O of one incarnation.
type Worker[E, F, R any] interface {
	// Run carries out an effect on a goroutine of its own. It must return soon
	// after ctx ends.
	Run(ctx context.Context, effect E) R

	// Observe hears each fact after its commit, in order. It must not block.
	Observe(fact F)
}

// Agenda is what an actor has left to do.
type Agenda struct {
	// Stored outlives the process, so it must follow from the snapshot alone.
	Stored persistence.Agenda

	// Expires, if set, is when the snapshot vanishes unless it is committed again.
	Expires time.Time

	// Timer is when to advance again, if this incarnation is still there.
	Timer time.Time
	// Working asks a drain to wait.
	Working bool
	// Spent says that no more messages are expected, so there is no point in lingering.
	Spent bool
}

// next returns when to advance again, or zero. A wake time that the last step saw
// and left as it was is waiting for something else, and for a sweep after that.
func (a Agenda) next(lastStep time.Time) time.Time {
	if !a.Stored.Wake.After(lastStep) {
		return a.Timer
	}
	return Earliest(a.Timer, a.Stored.Wake)
}

// Earliest returns the first of the times that are not zero, or zero.
func Earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}

// Phase is where the process stands in its life.
type Phase int32

// The phases, in order.
const (
	Running  Phase = iota
	Held           // as Draining, but the process stays, and goes back to Running
	Draining       // finish what is in flight, and start nothing that can wait
	Aborting       // the drain is out of time: note what is cut short, and stop
)
