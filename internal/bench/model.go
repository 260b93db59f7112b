package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

type (
	request  = holdfasttest.ModelRequest
	response = holdfasttest.ModelReply
	// script is what the scripted model does.
	script = func(*request) response
)

const noted = "Noted."

func (r *rig) play(s script) { r.Model.Play(forgetting(s)) }

// forgetting empties each request after use, since the model keeps them all.
func forgetting(s script) script {
	return func(r *request) response {
		defer func() { r.Body, r.Messages, r.Tools = nil, nil, nil }()
		return s(r)
	}
}

// answering is the script that a rig starts with.
func answering(r *request) response {
	if q, ok := lastQuestion([]byte(r.LastUserText())); ok && !wantsSummary(r) {
		return response{Text: q.answer()}
	}
	return response{Text: noted}
}

func wantsSummary(r *request) bool { return len(r.Tools) == 0 }

// compactAt has conversations compacted to fit a window. The model then reports their true sizes.
func (r *rig) compactAt(tokens int) {
	r.set("models.small.model", "scripted/model")
	r.set("models.small.context_window", fmt.Sprint(tokens))
	r.Model.SetContextWindow(100 * tokens)
}

// news counts a text in what has come since the model last spoke.
func news(r *request, text string) (count int) {
	for _, message := range slices.Backward(r.Messages) {
		if message.Role == "assistant" || message.Role == "system" {
			break
		}
		count += strings.Count(message.Text, text)
	}
	return count
}

// calling returns a call. For plain ASCII, %q writes JSON.
func calling(tool, arguments string, args ...any) response {
	return response{Calls: []holdfasttest.ModelCall{{Name: tool, Arguments: fmt.Sprintf(arguments, args...)}}}
}

func numbered(count int, call func(n int) response) []response {
	calls := make([]response, count)
	for n := range calls {
		calls[n] = call(n)
	}
	return calls
}

func atOnce(responses ...response) (batch response) {
	for _, r := range responses {
		batch.Calls = append(batch.Calls, r.Calls...)
	}
	return batch
}

// plan is a turn in which the model makes some calls, whose results must have a text so many times.
type plan struct {
	responses []response
	want      string
	times     int
}

// follow plays a plan in a new session, and returns the bytes of the model's requests.
func (r *rig) follow(ctx context.Context, p plan) (sent int64, err error) {
	var requests, bytes, found atomic.Int64
	r.play(func(asked *request) response {
		bytes.Add(int64(len(asked.Body)))
		found.Add(int64(news(asked, p.want)))
		if n := int(requests.Add(1)); n <= len(p.responses) {
			return p.responses[n-1]
		}
		return response{Text: fmt.Sprintf("The last result was %.300s", asked.Last().Text)}
	})
	answer, err := r.native(ctx, r.newID(), "Go.", "")
	if err == nil && int(found.Load()) != p.times {
		err = fmt.Errorf("the results had %q %d times, and not %d: %s", p.want, found.Load(), p.times, answer)
	}
	return bytes.Load(), err
}

// measurePlan starts a gateway, and has it follow a plan of some operations several times.
func (r *rig) measurePlan(ctx context.Context, times, ops int, p plan) error {
	if err := r.start(ctx); err != nil {
		return err
	}
	if err := r.warm(ctx, r.native); err != nil {
		return err
	}
	var sent int64
	err := r.repeat(ctx, times, ops, func(ctx context.Context) (err error) {
		sent, err = r.follow(ctx, p)
		return err
	})
	r.note("model requests", float64(len(p.responses)+1), "")
	r.note("sent to the model", float64(sent)/1000, "KB")
	return err
}

// countdown is a wait for some events.
type countdown struct {
	what string
	left atomic.Int64
	done chan struct{}
}

func newCountdown(events int, what string) *countdown {
	c := &countdown{what: what, done: make(chan struct{})}
	c.left.Store(int64(events))
	return c
}

func (c *countdown) count() {
	if c.left.Add(-1) == 0 {
		close(c.done)
	}
}

func (c *countdown) await(ctx context.Context) error {
	select {
	case <-c.done:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("wait for %d more %s: %w", c.left.Load(), c.what, ctx.Err())
	}
}

// hold counts a request, and keeps it waiting until the gateway has gone.
func (c *countdown) hold(r *request) {
	c.count()
	<-r.Gone
}
