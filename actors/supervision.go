package actors

import (
	"fmt"
	"runtime/debug"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/sirupsen/logrus"
)

// A failed actor is restarted after a pause that doubles from backoffFirst to
// backoffMax. After retriesMax restarts with no commit between them it is left to
// the guardian's next sweep.
const (
	backoffFirst = time.Second
	backoffMax   = 30 * time.Second
	retriesMax   = 3
)

// Backoff returns the pause after a run of failures, the first being number 1.
func Backoff(failures int) time.Duration {
	return min(backoffFirst<<min(failures-1, 16), backoffMax)
}

// failure is what a shell panics with, which is how an actor reaches its supervisor.
type failure struct {
	err   error
	stack []byte // of the original panic, if there was one

	// recover is called by the supervisor, with the means to restart the actor.
	recover func(restart func())
}

// check fails the actor if an operation that it depends on has failed.
func check(operation string, err error) {
	if err != nil {
		panic(&failure{err: fmt.Errorf("%s: %w", operation, err)})
	}
}

// escalate ends the incarnation at once on any panic, and passes the failure on.
// Proto.Actor would leave effects running through the back-off, and logs no stack.
func (s *shell[M, E, F, R]) escalate() {
	reason := recover()
	if reason == nil {
		return
	}
	failed, ok := reason.(*failure)
	if !ok {
		failed = &failure{err: fmt.Errorf("panic in a step: %v", reason), stack: debug.Stack()}
	}
	s.end(fmt.Errorf("%w: %w", ErrRestarting, failed.err))

	cell, group := s.cell, s.group
	group.rest(cell, false)
	if time.Since(cell.failedAt) > 2*backoffMax {
		cell.failures = 0
	}
	cell.failures++
	cell.failedAt = time.Now()
	failures := cell.failures

	log := group.runtime.Log.WithFields(logrus.Fields{"actor": cell.address.String(), "failures": failures})
	if failed.stack != nil {
		log = log.WithField("stack", string(failed.stack))
	}
	log.WithError(failed.err).Error("an actor failed; it restarts from its last commit")
	group.runtime.Metrics.ActorFailures.WithLabelValues(cell.address.Kind).Inc()
	group.runtime.faults.set(cell.address, failed.err)

	failed.recover = func(restart func()) {
		s.effects.afterEnd(func() {
			if failures > retriesMax && !group.kind.Resident {
				group.retire(cell, fmt.Errorf("%w: %w", ErrRestarting, failed.err))
				group.runtime.Store.Release(cell.address, cell.epoch)
				return
			}
			time.AfterFunc(Backoff(failures), func() { group.unlessRetired(cell, restart) })
		})
	}
	panic(failed)
}

// supervisor is the strategy of every actor's parent. It never escalates.
type supervisor struct{}

// HandleFailure implements actor.SupervisorStrategy.
func (*supervisor) HandleFailure(_ *actor.ActorSystem, parent actor.Supervisor, child *actor.PID, _ *actor.RestartStatistics, reason, _ any) {
	reason.(*failure).recover(func() { parent.RestartChildren(child) })
}
