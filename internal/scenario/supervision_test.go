package scenario

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// manager has a deadline of 90 s as the gateway starts.
type manager struct {
	atStop  func(context.Context) holdfast.StopDeadline
	overdue atomic.Bool
}

func (m *manager) Deadline(ctx context.Context, stopping bool) holdfast.StopDeadline {
	if stopping && m.atStop != nil {
		return m.atStop(ctx)
	}
	return holdfast.StopDeadline{Limit: 90 * time.Second, Source: "the unit"}
}

func (*manager) Serving()   {}
func (*manager) Stopping()  {}
func (m *manager) Overdue() { m.overdue.Store(true) }

// stuckUnder starts a gateway whose one turn is in a step that does not end.
func (w *world) stuckUnder(m *manager) {
	w.options = append(w.options, holdfast.WithSupervisor(m))
	w.tools.during.set(untilCancelled)
	w.start()
	w.chat.say("ann", "job-a+look")
}

func (w *world) requireExitAfter(d time.Duration) {
	w.Helper()
	w.pass(d - time.Millisecond)
	require.False(w, w.exited())
	w.pass(100 * time.Millisecond)
	require.True(w, w.exited())
}

func TestADrainFitsTheDeadlineAsItIsAtTheStop(t *testing.T) {
	for name, c := range map[string]struct {
		atStop func(context.Context) holdfast.StopDeadline
		drain  time.Duration
	}{
		"unchanged": {nil, 75 * time.Second},
		"lifted":    {func(context.Context) holdfast.StopDeadline { return holdfast.StopDeadline{} }, 5 * time.Minute},
		"shortened, and slow to read": {func(context.Context) holdfast.StopDeadline {
			time.Sleep(time.Second)
			return holdfast.StopDeadline{Limit: 20 * time.Second}
		}, 5 * time.Second},
		"unreadable": {func(ctx context.Context) holdfast.StopDeadline {
			<-ctx.Done()
			return holdfast.StopDeadline{Limit: time.Second, Problem: ctx.Err()}
		}, 75 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				m := &manager{atStop: c.atStop}
				w.stuckUnder(m)
				require.Equal(w, service.Budget{Source: "the unit", Deadline: 90, Drain: 75, CleanUp: 10, Margin: 5}, w.status().Operation.StopBudget)
				w.terminate()
				w.requireExitAfter(c.drain)
				require.False(w, m.overdue.Load())
			})
		})
	}
}

func TestARestartInPlaceHasNoDeadlineUntilAStopComes(t *testing.T) {
	scenario(t, func(w *world) {
		w.stuckUnder(&manager{})
		w.post("/restart")
		w.pass(2 * time.Minute)
		w.terminate()
		w.requireExitAfter(75 * time.Second)
	})
}

func TestACleanUpThatHangsIsGivenUpBeforeTheKill(t *testing.T) {
	scenario(t, func(w *world) {
		m := &manager{atStop: func(context.Context) holdfast.StopDeadline { return holdfast.StopDeadline{Limit: 4 * time.Second} }}
		w.options = append(w.options, holdfast.WithSupervisor(m))
		w.tools.during.set(func(context.Context) { time.Sleep(10 * time.Second) })
		w.start()
		w.chat.say("ann", "job-a+look")
		w.terminate()
		w.pass(3*time.Second - time.Millisecond)
		require.False(w, m.overdue.Load())
		w.pass(time.Millisecond)
		require.True(w, m.overdue.Load())
		w.pass(10 * time.Second)
	})
}

func TestAGatewayIsAliveUnlessOnlyARestartWouldHelp(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()
		w.disk.commit.set(func(*persistence.Commit) fate { w.Error("a look for life wrote to the disk"); return applied })
		require.NoError(w, w.process.gateway.Alive(w.Context()))
		w.disk.commit.clear()

		w.disk.ready.set(func() error { return persistence.ErrDiskFull })
		require.NoError(w, w.process.gateway.Alive(w.Context()))
		w.disk.ready.set(func() error { return errors.New("a write has failed") })
		require.Error(w, w.process.gateway.Alive(w.Context()))
	})
}

func TestARestartIsRefusedWhileAWriteIsInCustody(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()
		release, err := service.TakeCustody(w.config.StateDir, "backup")
		require.NoError(w, err)
		require.Equal(w, "backup", w.status().Operation.Custody[0].What)
		refused := w.post("/restart")
		require.Equal(w, http.StatusConflict, refused.status())
		require.Contains(w, refused.body(), "backup by pid")

		release()
		require.Equal(w, http.StatusOK, w.post("/restart").status())
	})
}
