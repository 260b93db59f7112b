package channels

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing/synctest"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
)

// platform notes what reaches its chats as lines: a text, "name=bytes" for a file,
// "~text" for a draft and "..." for typing.
type platform struct {
	mu     sync.Mutex
	lines  []string
	decide func(ctx context.Context, line string) delivery.Outcome
}

// on has decide answer each request. Only what it calls Sent lands.
func (p *platform) on(decide func(ctx context.Context, line string) delivery.Outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.decide = decide
}

func (p *platform) shows() []string {
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.lines)
}

type plainAdapter struct {
	*platform
	process *process
}

func (a plainAdapter) request(ctx context.Context, line string) delivery.Outcome {
	if a.process.dead.Load() {
		return delivery.Outcome{}
	}
	a.mu.Lock()
	decide := a.decide
	a.mu.Unlock()

	outcome := delivery.Outcome{Status: delivery.Sent}
	if decide != nil {
		outcome = decide(ctx, line)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if outcome.Status == delivery.Sent {
		a.lines = append(a.lines, line)
	}
	return outcome
}

func (a plainAdapter) Listen(ctx context.Context, inbox Inbox) error {
	a.process.inbox.Store(&inbox)
	inbox.Report(Health{State: Up})
	<-ctx.Done()
	return nil
}

func (plainAdapter) Split(markdown string) (parts []delivery.Part) {
	for text := range strings.SplitSeq(markdown, "|") {
		parts = append(parts, delivery.Part{Text: text})
	}
	return parts
}

func (a plainAdapter) Send(ctx context.Context, out delivery.Outbound) delivery.Outcome {
	if out.Part.File != nil {
		panic("Send was given a file")
	}
	return a.request(ctx, out.Part.Text)
}

func (a plainAdapter) Typing(ctx context.Context, _ delivery.Route) delivery.Outcome {
	return a.request(ctx, "...")
}

func (plainAdapter) Rates(string) Rates { return Rates{Chat: time.Second, Account: time.Second / 30} }

type ableAdapter struct{ plainAdapter }

func (a ableAdapter) SendFile(ctx context.Context, out delivery.Outbound) delivery.Outcome {
	return a.request(ctx, out.Part.File.Name+"="+string(out.Data))
}

func (a ableAdapter) Preview(ctx context.Context, draft delivery.Draft) delivery.Outcome {
	return a.request(ctx, "~"+draft.Markdown)
}

func (ableAdapter) Fetch(ctx context.Context, attachment agent.Attachment) ([]byte, error) {
	switch attachment.Ref {
	case "endless":
		<-ctx.Done()
		return nil, ctx.Err()
	case "panic":
		panic("a bug")
	case "huge":
		return make([]byte, agent.AttachmentBytesMax+1), nil
	}
	return []byte(attachment.Ref), nil
}
