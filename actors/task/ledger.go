package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Why a task cannot be shown or cancelled.
var (
	ErrNoTask = errors.New("no such task")
	ErrEnded  = errors.New("that task has ended already")
)

// Ledger is the way in to tasks from outside the actors.
type Ledger struct {
	runtime *actors.Runtime
	group   *actors.Group[cancelTask, findOrphans, reconciled, orphans]
}

// New registers background commands and the reconciler with a runtime.
func New(runtime *actors.Runtime, commandsOf func(persistence.Tenant) Commands) *Ledger {
	actors.Register(runtime, actors.Kind[commandMessage, awaitCommand, killCommand, Ended]{
		Name: CommandKind, Placement: actors.Placement{Shard: actors.ShardNamed, Pins: true},
		Machine: func(persistence.Address) actors.Machine[commandMessage, awaitCommand, killCommand, Ended] {
			return &command{}
		},
		Worker: func(address persistence.Address) actors.Worker[awaitCommand, killCommand, Ended] {
			return commandsOf(address.Tenant)
		},
	})

	l := &Ledger{runtime: runtime}
	l.group = actors.Register(runtime, actors.Kind[cancelTask, findOrphans, reconciled, orphans]{
		Name:     ledgerKind,
		Resident: true,
		Machine: func(persistence.Address) actors.Machine[cancelTask, findOrphans, reconciled, orphans] {
			return &reconciler{}
		},
		Worker: func(address persistence.Address) actors.Worker[findOrphans, reconciled, orphans] {
			return ledgerWorker{Ledger: l, tenant: address.Tenant}
		},
	})
	return l
}

// Start begins to reconcile a tenant's ledger, now and every minute.
func (l *Ledger) Start(tenant persistence.Tenant) {
	l.runtime.Rouse(persistence.Address{Tenant: tenant, Kind: ledgerKind, Name: ledgerKind})
}

// scan returns open or ended tasks, newest first, from before the one with an id.
func (l *Ledger) scan(ctx context.Context, tenant persistence.Tenant, which, before string, limit int) ([]Task, error) {
	r := persistence.Range{Prefix: persistence.NewKey("task", which), Reverse: true, Limit: limit}
	if before != "" {
		r.After = persistence.NewKey("task", which, before)
	}
	records, err := l.runtime.Store.Scan(ctx, tenant, r)
	if err != nil {
		return nil, err
	}
	return actors.DecodeAll[Task](records)
}

// List describes up to limit tasks, newest first, from before the one with an id:
// all, or only those that have not ended.
func (l *Ledger) List(ctx context.Context, tenant persistence.Tenant, onlyOpen bool, before string, limit int) ([]Task, error) {
	open, err := l.scan(ctx, tenant, "open", before, limit)
	if err != nil || onlyOpen {
		return open, err
	}
	ended, err := l.scan(ctx, tenant, "ended", before, limit)

	// One that ended between the two reads is in both, and its end comes first.
	all := append(ended, open...)
	slices.SortStableFunc(all, func(a, b Task) int { return cmp.Compare(b.ID, a.ID) })
	all = slices.CompactFunc(all, func(a, b Task) bool { return a.ID == b.ID })
	return all[:min(limit, len(all))], err
}

// Get describes a task that is open, or ended in the last week.
func (l *Ledger) Get(ctx context.Context, tenant persistence.Tenant, id string) (Task, error) {
	var t Task
	for _, key := range []persistence.Key{openKey(id), endedKey(id)} { // In the order in which it moves.
		if found, err := actors.Read(ctx, l.runtime.Store, tenant, key, &t); found || err != nil {
			return t, err
		}
	}
	return t, fmt.Errorf("%w as %q; one that has ended is kept for 7 days", ErrNoTask, id)
}

// Cancel returns once the order to end a task is on disk.
func (l *Ledger) Cancel(ctx context.Context, tenant persistence.Tenant, id string) error {
	t, err := l.Get(ctx, tenant, id)
	if err != nil {
		return err
	}
	if !t.State.Open() {
		return fmt.Errorf("%w: %s", ErrEnded, t.State)
	}
	return l.group.Offer(ctx, tenant, ledgerKind, cancelTask{t})
}
