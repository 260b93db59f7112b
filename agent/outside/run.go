package outside

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/coder/acp-go-sdk"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/process"
)

const (
	// exitPatience is how long an agent has to save its conversation and exit, once its stdin has closed.
	exitPatience = 2 * time.Second
	// lastWordPatience lets the answer of an agent that exits at once come before the news of its exit.
	lastWordPatience = 250 * time.Millisecond
)

// run is one process of an outside agent.
type run struct {
	task  Task
	conn  *acp.Connection
	watch *watcher
	// abort ends life, and with it the run's processes, for a reason.
	life  context.Context
	abort context.CancelCauseFunc
	// noise is the end of what it has printed that is not the protocol.
	noise process.Tail
}

// Run has an agent do a task, and returns once all its processes have gone. Its error is
// for the model that asked, and may hold secrets. The answer may have text even so.
func (l Launcher) Run(ctx context.Context, task Task, host Host) (Answer, error) {
	r := &run{task: task, watch: newWatcher(host)}
	r.life, r.abort = context.WithCancelCause(ctx)
	defer r.abort(nil)

	stdin, toAgent := io.Pipe()
	messages, toConn := io.Pipe()
	defer toConn.Close()
	r.conn = acp.NewConnection(r.handle, toAgent, messages)
	r.conn.SetLogger(slog.New(slog.DiscardHandler)) // It would log whole messages.
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		r.attend(l.Program, stdin, toConn)
	}()

	session, kept, err := r.start()
	var stop acp.StopReason
	if err == nil {
		stop, err = r.prompt(session, kept)
	} else if task.Confined() && l.Sandboxed() && !l.ReadsProc {
		err = fmt.Errorf("%w. In the sandbox, some agents need /proc under sandbox.readable", err)
	}
	text := r.watch.end()
	_ = toAgent.Close()
	defer time.AfterFunc(exitPatience, func() { r.abort(nil) }).Stop()
	<-gone

	if err != nil {
		return Answer{Text: text}, r.explain(err)
	}
	return answerOf(text, stop)
}

// explain adds to a failure the last that the agent printed.
func (r *run) explain(err error) error {
	last := r.noise.LastWords(r.watch.host.Redact)
	if last == "" {
		return err
	}
	return fmt.Errorf("%w. The last that it printed:\n%s", err, agent.Quoted(last))
}

// attend runs the program, and returns once all that it printed has been read.
func (r *run) attend(program Program, stdin io.Reader, toConn io.Writer) {
	fromAgent, stdout := io.Pipe()
	exited := make(chan error, 1)
	go func() {
		exited <- program(r.life, r.task, stdin, stdout, &r.noise)
		_ = stdout.Close()
		_, _ = io.Copy(io.Discard, stdin) // No write may wait for a reader that has gone.
	}()

	if err := r.sift(fromAgent, toConn); err != nil {
		r.abort(err)
	}
	_ = fromAgent.Close()
	exit := cmp.Or(<-exited, errors.New("exit status 0"))
	time.AfterFunc(lastWordPatience, func() { r.abort(fmt.Errorf("it ended before it had answered (%w)", exit)) })
}

func answerOf(text string, stop acp.StopReason) (Answer, error) {
	answer := Answer{Text: text, Truncated: stop == acp.StopReasonMaxTokens}
	switch stop {
	case acp.StopReasonEndTurn, acp.StopReasonMaxTokens:
		return answer, nil
	case acp.StopReasonRefusal:
		return answer, errors.New("it refused the task")
	case acp.StopReasonMaxTurnRequests:
		return answer, errors.New("it reached its own limit on steps")
	}
	return answer, fmt.Errorf("it stopped by itself, giving the reason %.40q", stop)
}
