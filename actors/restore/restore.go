// Package restore keeps the record that a state came from a backup.
//
// The gateway that was backed up went on working, and the restored one cannot know
// what it did. So it boots paused, and once it is resumed all work from before that
// moment is in doubt: see [actors.Tx.DoubtBefore].
package restore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const kindName = "restore"

// Why a resume is refused.
var (
	ErrNotPaused   = errors.New("this state was not restored from a backup, so there is nothing to resume")
	ErrClockBehind = errors.New("this machine's clock is behind, so old work could pass for new")
)

// Record is a state's last restore.
type Record struct {
	Taken   time.Time `json:"taken" doc:"When the backup was taken."`
	Resumed time.Time `json:"resumed,omitzero" doc:"Work from before this is in doubt."`
}

// Key is that of the record, in the default tenant.
func Key() persistence.Key { return persistence.NewKey(kindName) }

// Mark returns the entry that has a state boot paused.
func Mark(taken time.Time) persistence.Entry {
	return persistence.Entry{Sort: persistence.RecordEntry, Key: Key(), Value: actors.Encode(Record{Taken: taken})}
}

// Read returns a store's record, and whether that keeps it paused.
func Read(ctx context.Context, store persistence.Store) (_ Record, paused bool, _ error) {
	var record Record
	found, err := actors.Read(ctx, store, persistence.DefaultTenant, Key(), &record)
	if err != nil {
		return Record{}, false, fmt.Errorf("learn whether the state was restored: %w", err)
	}
	return record, found && record.Resumed.IsZero(), nil
}

// Gate is the way to resume a restored state.
type Gate struct {
	runtime *actors.Runtime
	scribes *actors.Scribes[Record]

	mu     sync.Mutex
	record Record
}

// New pauses a runtime if its state is waiting to be resumed. Call it before any actor is roused.
func New(ctx context.Context, runtime *actors.Runtime) (*Gate, error) {
	record, paused, err := Read(ctx, runtime.Store)
	if err != nil {
		return nil, err
	}
	if paused {
		runtime.Pause()
		runtime.Log.WithField("taken", record.Taken.Format(time.RFC3339)).Warn(actors.ErrPaused)
	} else {
		runtime.Unpause(record.Resumed)
	}

	write := func(r Record, w *actors.Writes) { w.Put(persistence.Record{Key: Key(), Value: actors.Encode(r)}) }
	g := &Gate{runtime: runtime, record: record, scribes: actors.RegisterScribes(runtime, kindName, actors.Placement{Portable: true}, write)}
	runtime.OnRefresh(g.follow)
	return g, nil
}

// follow ends the pause if another node has resumed the state.
func (g *Gate) follow(ctx context.Context) error {
	if !g.runtime.Paused() || !g.mu.TryLock() { // Resume may be waiting for this node to take its shards.
		return nil
	}
	defer g.mu.Unlock()
	record, paused, err := Read(ctx, g.runtime.Store)
	if err == nil && !paused {
		g.record = record
		g.runtime.Unpause(record.Resumed)
	}
	return err
}

// Resume returns once it is on disk that work goes on. Repeating it changes nothing.
func (g *Gate) Resume(ctx context.Context) (Record, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.record.Taken.IsZero():
		return Record{}, ErrNotPaused
	case !g.record.Resumed.IsZero():
		return g.record, nil
	}

	next := Record{Taken: g.record.Taken, Resumed: g.runtime.Scheduler.Now().Round(0)}
	if next.Resumed.Before(next.Taken) {
		return Record{}, fmt.Errorf("%w: the backup was taken at %s; set the clock, and try again", ErrClockBehind, next.Taken.Format(time.RFC3339))
	}
	if err := g.scribes.Offer(context.WithoutCancel(ctx), persistence.DefaultTenant, kindName, next); err != nil {
		return Record{}, err
	}
	g.record = next
	g.runtime.Unpause(next.Resumed)
	g.runtime.Log.Info("resumed the restored state; its unfinished work is in doubt")
	return next, nil
}
