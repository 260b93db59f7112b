package channels

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
)

// split keeps a panic out of the step of the session that has a reply, which is then sent as it is.
func (a *account) split(adapter Adapter, markdown string) []delivery.Part {
	defer func() { a.notePanic("Split", recover()) }()
	return adapter.Split(marked(adapter, markdown))
}

// call has a panic count as an unknown outcome.
func (a *account) call(method string, do func() delivery.Outcome) (outcome delivery.Outcome) {
	defer func() {
		if a.notePanic(method, recover()) {
			outcome = delivery.Outcome{Status: delivery.Unknown, Reason: "the adapter panicked"}
		}
	}()
	return do()
}

// fetch keeps a panic from restarting the session that the attachment is for, again and again.
func (a *account) fetch(ctx context.Context, fetcher Fetcher, attachment agent.Attachment) (_ []byte, err error) {
	defer func() {
		if a.notePanic("Fetch", recover()) {
			err = FetchError{Reason: "the download met a bug; the gateway's log has the cause"}
		}
	}()
	return fetcher.Fetch(ctx, attachment)
}

// panicShownFor is how long a channel that is otherwise up shows a panic.
const panicShownFor = time.Hour

func (a *account) notePanic(method string, reason any) bool {
	if reason != nil {
		a.log.WithField("stack", string(debug.Stack())).Errorf("the adapter panicked in %s: %v", method, reason)
		a.mu.Lock()
		defer a.mu.Unlock()
		a.panicked, a.panickedAt = method, time.Now()
	}
	return reason != nil
}

// shownHealth is the account's health as its operator should see it.
func (a *account) shownHealth() Health {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.health.State == Up && a.panicked != "" && time.Since(a.panickedAt) < panicShownFor {
		return Health{State: Degraded, Detail: fmt.Sprintf("the adapter panicked in %s; the log has the stack, for whoever wrote it", a.panicked)}
	}
	return a.health
}
