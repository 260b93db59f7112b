package task

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	ledgerKind = "ledger"

	reconcileGap = time.Minute
	// grace is how long a task may be without a runner before it is lost.
	grace = 5 * time.Minute
	// lostAtOnceMax keeps one reconciliation within one commit.
	lostAtOnceMax = 500
)

type (
	// cancelTask is the operator's request. It is never stored.
	cancelTask struct{ task Task }
	// findOrphans looks for open tasks that their runners know nothing of.
	findOrphans struct{}
	orphans     struct {
		tasks []Task
		err   error
	}
	// reconciled is a reconciliation that lost tasks, or failed.
	reconciled orphans

	ledgerTx = actors.Tx[cancelTask, findOrphans, reconciled]
)

// reconciler is the rules of a tenant's ledger. Results need no collecting: one that
// is stored is in its owner's inbox already. What is left to find is a task whose
// runner's state is gone or unreadable, and whose owner would wait for ever.
type reconciler struct {
	looking bool
	next    time.Time
	missing map[string]time.Time // since when each has had no runner, by id
}

func (*reconciler) Start(*ledgerTx) {}

func (*reconciler) Receive(tx *ledgerTx, m cancelTask) error {
	if m.task.ID != "" {
		Cancel(&tx.Writes, m.task.Runner, m.task.ID)
	}
	return nil
}

func (r *reconciler) Return(tx *ledgerTx, found orphans) {
	r.looking, r.next = false, tx.Now.Add(reconcileGap)
	report := reconciled{err: found.err}
	missing := map[string]time.Time{}
	for _, t := range found.tasks {
		since := actors.Earliest(r.missing[t.ID], tx.Now)
		if tx.Now.Sub(since) < grace || len(report.tasks) == lostAtOnceMax {
			missing[t.ID] = since
			continue
		}
		t.End(&tx.Writes, Ended{State: Lost, Text: "Nothing has been running it for 5 minutes, and it left no result.", Acted: true})
		report.tasks = append(report.tasks, t)
	}
	r.missing = missing
	if report.err != nil || len(report.tasks) > 0 {
		tx.Announce(report)
	}
}

func (r *reconciler) Advance(tx *ledgerTx) {
	switch {
	case tx.Phase != actors.Running:
		r.next = time.Time{}
	case !r.looking && !tx.Now.Before(r.next):
		r.looking, r.next = true, time.Time{}
		tx.Start(findOrphans{})
	}
}

func (r *reconciler) Agenda() actors.Agenda { return actors.Agenda{Timer: r.next} }

type ledgerWorker struct {
	*Ledger
	tenant persistence.Tenant
}

func (w ledgerWorker) Run(ctx context.Context, _ findOrphans) orphans {
	open, err := w.scan(ctx, w.tenant, "open", "", 0)
	var found []Task
	for _, t := range open {
		held, err := w.held(ctx, t)
		if err != nil {
			return orphans{err: err}
		}
		if !held {
			found = append(found, t)
		}
	}
	return orphans{tasks: found, err: err}
}

// held reports whether a task has ended after all, or its runner has it: in its
// inbox or in a readable snapshot. The reads follow the order in which it moves.
func (w ledgerWorker) held(ctx context.Context, t Task) (bool, error) {
	names := func(stored []byte) bool { return bytes.Contains(stored, []byte(t.ID)) }
	inbox, err := w.runtime.Store.Inbox(ctx, persistence.Address{Tenant: w.tenant, Kind: t.Runner.Kind, Name: t.Runner.Name})
	if err != nil || slices.ContainsFunc(inbox, func(item persistence.Item) bool { return names(item.Body) }) {
		return true, err
	}
	values, err := w.runtime.Store.Get(ctx, w.tenant, persistence.SnapshotKey(t.Runner.Kind, t.Runner.Name), openKey(t.ID))
	if err != nil {
		return true, err
	}
	return values[1] == nil || (names(values[0]) && json.Valid(values[0])), nil
}

func (w ledgerWorker) Observe(f reconciled) {
	log := w.runtime.Log.WithFields(logrus.Fields{"subsystem": "tasks", "tenant": w.tenant})
	if f.err != nil {
		log.WithError(f.err).Error("could not reconcile the task ledger; trying again")
	}
	for _, t := range f.tasks {
		log.WithFields(logrus.Fields{"task": t.ID, "type": t.Type, "runner": t.Runner.Name}).Warn("a task is lost; its owner is told")
	}
}
