package openai

import (
	"context"
	"errors"
	"math"
	"time"
)

const (
	// trailerTimeout is the wait for what is only nice to have: the usage after a
	// finish reason, or the body of an error.
	trailerTimeout = 5 * time.Second
	// drainTimeout is the wait for the end of a finished response's body, which
	// is worth no more than a new connection.
	drainTimeout = 250 * time.Millisecond
)

var (
	errNoFirstToken = errors.New("no first token in time")
	errIdle         = errors.New("no progress in time")
)

// watch cancels a request that makes no progress. Its methods belong to the
// goroutine that made the request.
type watch struct {
	ctx     context.Context
	cancel  context.CancelFunc
	timer   *time.Timer
	idle    time.Duration
	started bool // there has been progress
}

func startWatch(ctx context.Context, firstToken, idle time.Duration) (context.Context, *watch) {
	ctx, cancel := context.WithCancel(ctx)
	timer := time.AfterFunc(orForever(firstToken), cancel)
	return ctx, &watch{ctx: ctx, cancel: cancel, timer: timer, idle: orForever(idle)}
}

// progressed notes that content arrived. Keep-alives are not content.
func (w *watch) progressed() {
	w.started = true
	w.timer.Reset(w.idle)
}

// allow gives the rest of the response this long, unless more content arrives.
func (w *watch) allow(limit time.Duration) { w.timer.Reset(min(limit, w.idle)) }

// blame names the limit that passed, if err comes from the request being
// cancelled. The caller rules out its own context first.
func (w *watch) blame(err error) error {
	switch {
	case w.ctx.Err() == nil:
		return err
	case w.started:
		return errIdle
	}
	return errNoFirstToken
}

func (w *watch) stop() {
	w.timer.Stop()
	w.cancel()
}

func orForever(limit time.Duration) time.Duration {
	if limit <= 0 {
		return math.MaxInt64
	}
	return limit
}
