package cron

import (
	"context"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// fact is something that a job has committed, for the log and the metrics.
type fact interface{ observe(worker) }

type (
	runOver Run
	paused  struct{}
)

// worker has only facts to hear.
type worker struct {
	*Service
	address persistence.Address
}

func (worker) Run(context.Context, none) none { return none{} }

func (w worker) Observe(f fact) { f.observe(w) }

func (w worker) log() *logrus.Entry {
	return w.runtime.Log.WithFields(logrus.Fields{"subsystem": "cron", "tenant": w.address.Tenant, "job": w.address.Name})
}

func (f runOver) observe(w worker) {
	w.runtime.Metrics.CronRuns.WithLabelValues(string(f.Outcome)).Add(float64(max(f.Slots, 1)))
	if state := task.State(f.Outcome); state == task.Failed || state == task.TimedOut || state.Unfinished() {
		w.log().WithFields(logrus.Fields{"run": f.Number, "outcome": f.Outcome, "reason": f.Summary}).Warn("a run did not succeed")
	}
}

func (paused) observe(w worker) {
	w.log().Warn("paused a job that keeps failing; `holdfast cron resume` starts it again")
}
