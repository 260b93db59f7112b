package session

import (
	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
)

// fact is something that a session has committed, for those who watch it and for the log.
type fact interface{ observe(*worker) }

type (
	appended struct{ entry *agent.Entry }
	refused  struct {
		turn   string
		reason error
	}
	failed  struct{ turn, reason string }
	resumed struct {
		turn    string
		route   *delivery.Route
		attempt int
		was     flight
		aborted bool
	}
	finished struct {
		turn   string
		status agent.TurnStatus
	}
	entombed struct{ turn, reason string }
)

func (w *worker) Observe(f fact) { f.observe(w) }

func (w *worker) turnLog(turn string) *logrus.Entry {
	return w.log.WithFields(logrus.Fields{"subsystem": "session", "tenant": w.tenant, "session": w.name, "turn": turn})
}

func (w *worker) recoveryLog(turn string) *logrus.Entry {
	return w.turnLog(turn).WithField("subsystem", "main-session-restart-recovery")
}

func (f appended) observe(w *worker) {
	w.history.add(f.entry)
	w.hub.publish(topic{w.tenant, w.name}, Event{Entry: f.entry})
}

func (f refused) observe(w *worker) {
	w.turnLog(f.turn).WithField("reason", f.reason.Error()).Warn("refused a message")
}

func (f failed) observe(w *worker) {
	w.turnLog(f.turn).WithField("reason", f.reason).Warn("a turn failed")
}

func (f resumed) observe(w *worker) {
	w.recoveryLog(f.turn).WithFields(logrus.Fields{"attempt": f.attempt, "in_flight": f.was, "aborted_by_drain": f.aborted}).Info("resumed")
	if f.route != nil {
		w.deliveries.Gesture(w.tenant, *f.route, resumedText)
	}
}

func (f finished) observe(w *worker) {
	w.recoveryLog(f.turn).WithField("status", f.status).Info("finished")
}

func (f entombed) observe(w *worker) {
	w.recoveryLog(f.turn).WithFields(logrus.Fields{"reason": f.reason, "cure": tombstoneCure}).Warn("tombstoned")
}
