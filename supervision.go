package holdfast

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// lookPatience is how long a supervisor gets to name its deadline.
const lookPatience = 2 * time.Second

// StopDeadline is how long a [Supervisor] waits between asking for a stop and killing: its
// Limit, where zero is for ever; its Source; and any Problem that makes it a guess.
type StopDeadline = service.Deadline

// Supervisor is what runs the gateway's process, such as systemd.
type Supervisor interface {
	// Deadline is asked as [Gateway.Run] begins, and again, with stopping set, when its context ends.
	Deadline(ctx context.Context, stopping bool) StopDeadline
	// Serving is called once the gateway takes work, and Stopping once Run's context has ended.
	Serving()
	Stopping()
	// Overdue is called if Run is still cleaning up just before the deadline. It is safe to exit then.
	Overdue()
}

// WithSupervisor has a stop fit a supervisor's deadline.
func WithSupervisor(s Supervisor) Option { return func(o *options) { o.supervisor = s } }

// Alive returns an error if only a new process would help, and does not return while the actors are stuck.
// It is for a watchdog. A full disk, a drain, or a database or cluster that is out of reach is no such case.
func (g *Gateway) Alive(ctx context.Context) error {
	select {
	case <-g.serving:
	case <-g.stopped.Done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := g.store.Ready(); errors.Is(err, persistence.ErrDiskFull) || errors.Is(err, persistence.ErrClosed) ||
		errors.Is(err, persistence.ErrUnavailable) || g.runtime.Cluster != nil && g.runtime.Ready() != nil {
		return nil
	} else if err != nil {
		return err
	}
	g.guardian.Ping(ctx)
	return ctx.Err()
}

// supervise fits a stop to the supervisor's deadline. It closes outOfTime when the drain must
// end, and goes on until finish is called.
func (g *Gateway) supervise(stop context.Context) (outOfTime <-chan struct{}, finish func()) {
	supervisor := g.options.supervisor
	if supervisor == nil {
		return nil, func() {}
	}
	life, end := context.WithCancel(context.WithoutCancel(stop))
	cut := make(chan struct{})
	await := func(event <-chan struct{}) bool {
		select {
		case <-event:
			return true
		case <-life.Done():
			return false
		}
	}

	var watching sync.WaitGroup
	watching.Go(func() {
		ctx, cancel := g.whileRunning(stop)
		defer cancel()
		g.readDeadline(ctx, false)
	})
	watching.Go(func() {
		if await(g.serving) {
			supervisor.Serving()
		}
		if !await(stop.Done()) {
			return
		}
		began := time.Now()
		supervisor.Stopping()
		budget := g.readDeadline(life, true)
		if budget.Deadline == 0 || !sleepUntil(life, began.Add(budget.Drain.Duration())) {
			return
		}
		close(cut)
		if sleepUntil(life, began.Add((budget.Deadline - budget.Margin).Duration())) {
			g.log.Error("the clean-up has used up the stop budget; nothing that was acknowledged is lost")
			supervisor.Overdue()
		}
	})
	return cut, func() {
		end()
		watching.Wait()
	}
}

func sleepUntil(ctx context.Context, t time.Time) bool {
	select {
	case <-time.After(time.Until(t)):
		return true
	case <-ctx.Done():
		return false
	}
}

// readDeadline keeps the reading from the start, if that at the stop fails.
func (g *Gateway) readDeadline(ctx context.Context, stopping bool) service.Budget {
	earlier, patience := g.deadline.Load(), lookPatience
	if earlier != nil && earlier.Limit > 0 {
		patience = min(patience, g.stopBudget().Drain.Duration())
	}
	look, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	deadline := g.options.supervisor.Deadline(look, stopping)
	if ctx.Err() != nil {
		return service.Budget{} // It has been overtaken.
	}
	if deadline.Problem != nil && earlier != nil {
		deadline.Limit, deadline.Source = earlier.Limit, earlier.Source
	}
	g.deadline.Store(&deadline)

	budget := g.stopBudget()
	log := g.log.WithFields(logrus.Fields{"budget": budget.String(), "stopping": stopping})
	if deadline.Problem != nil {
		log.WithError(deadline.Problem).Warn("could not read the service manager's stop timeout")
	} else if deadline != service.Unsupervised() {
		log.Info("read the stop budget")
	}
	return budget
}

func (g *Gateway) stopBudget() service.Budget {
	deadline := service.Unsupervised()
	if read := g.deadline.Load(); read != nil {
		deadline = *read
	}
	return deadline.Budget(g.home.current.Load().Config.Recovery.Drain)
}
