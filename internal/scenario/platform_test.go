package scenario

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing/synctest"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/channels"
)

// platform is a chat service that offers each update until it is confirmed. A
// reply is split at every "|".
type platform struct {
	deduplicates bool // it can settle a send by its key
	forgetsKeys  bool // and does so by a repeat, which it has stopped telling from a new one

	// before may decide a send in place of the platform; after, once it has landed.
	before, after hook[func(context.Context, delivery.Outbound) *delivery.Outcome]
	connect       hook[func(context.Context)] // runs before the account is up

	fetch hook[func(context.Context, agent.Attachment) ([]byte, error)] // by default, a file holds its own Ref

	drafts list[delivery.Draft]
	tries  list[delivery.Outbound]
	landed list[delivery.Outbound]
	typing list[delivery.Route]

	mu        sync.Mutex
	updates   []channels.Batch
	confirmed int
	arrived   chan struct{}
}

func (p *platform) push(update channels.Batch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.updates = append(p.updates, update)
	close(p.arrived)
	p.arrived = make(chan struct{})
}

// post delivers a message. What it leaves out is that of a private chat.
func (p *platform) post(message channels.Inbound) channels.Inbound {
	if message.ID == "" {
		p.mu.Lock()
		message.ID = "update-" + strconv.Itoa(len(p.updates))
		p.mu.Unlock()
	}
	if message.SenderID == "" {
		message.SenderID = message.Chat
	}
	message.Time = time.Now()
	p.push(channels.Batch{Messages: []channels.Inbound{message}})
	synctest.Wait()
	return message
}

func (p *platform) say(chat, text string) channels.Inbound {
	return p.post(channels.Inbound{Chat: chat, Text: text})
}

func (p *platform) unconfirmed() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.updates) - p.confirmed
}

// shows returns what the bot has said in a chat.
func (p *platform) shows(chat string) []string {
	texts := []string{}
	for _, out := range p.landed.all() {
		if out.Route.Chat == chat {
			texts = append(texts, out.Part.Text)
		}
	}
	return texts
}

// having returns the bot's messages in a chat that hold text.
func (p *platform) having(chat, text string) []string {
	return slices.DeleteFunc(p.shows(chat), func(shown string) bool { return !strings.Contains(shown, text) })
}

// on returns a hook that decides the sends whose text is given.
func on(text string, decide func(context.Context) *delivery.Outcome) func(context.Context, delivery.Outbound) *delivery.Outcome {
	return func(ctx context.Context, out delivery.Outbound) *delivery.Outcome {
		if out.Part.Text != text {
			return nil
		}
		return decide(ctx)
	}
}

func answering(outcome delivery.Outcome) func(context.Context) *delivery.Outcome {
	return func(context.Context) *delivery.Outcome { return &outcome }
}

func neverAnswering(ctx context.Context) *delivery.Outcome {
	<-ctx.Done()
	return &delivery.Outcome{}
}

// account is the platform's adapter in one process.
type account struct{ *process }

func (a account) Listen(ctx context.Context, inbox channels.Inbox) error {
	if connect, ok := a.chat.connect.get(); ok {
		connect(ctx)
	}
	if ctx.Err() == nil {
		inbox.Report(channels.Health{State: channels.Up})
	}
	offset, _ := strconv.Atoi(inbox.Cursor())

	for ctx.Err() == nil && !a.dead.Load() {
		batch, arrived := a.poll(offset)
		next, _ := strconv.Atoi(batch.Cursor)
		var retry <-chan time.Time
		switch {
		case next == offset:
		case inbox.Accept(ctx, batch) == nil:
			offset = next
			continue
		default:
			arrived, retry = nil, time.After(time.Second)
		}
		select {
		case <-arrived:
		case <-retry:
		case <-ctx.Done():
		}
	}
	<-ctx.Done()
	return ctx.Err()
}

func (a account) poll(offset int) (channels.Batch, <-chan struct{}) {
	p := &a.chat
	p.mu.Lock()
	defer p.mu.Unlock()
	p.confirmed = max(p.confirmed, offset)
	end := min(len(p.updates), p.confirmed+100)
	batch := channels.Batch{Cursor: strconv.Itoa(end)}
	for _, update := range p.updates[p.confirmed:end] {
		batch.Moves = append(batch.Moves, update.Moves...)
		batch.Messages = append(batch.Messages, update.Messages...)
	}
	return batch, p.arrived
}

func (account) Split(markdown string) (parts []delivery.Part) {
	for text := range strings.SplitSeq(markdown, "|") {
		parts = append(parts, delivery.Part{Text: text})
	}
	return parts
}

func (a account) Send(ctx context.Context, out delivery.Outbound) delivery.Outcome {
	if a.dead.Load() {
		return delivery.Outcome{}
	}
	a.chat.tries.add(out)
	if before, ok := a.chat.before.get(); ok {
		if outcome := before(ctx, out); outcome != nil {
			return *outcome
		}
	}
	a.chat.landed.add(out)
	if after, ok := a.chat.after.get(); ok {
		if outcome := after(ctx, out); outcome != nil {
			return *outcome
		}
	}
	return delivery.Outcome{Status: delivery.Sent, MessageID: out.Key}
}

func (a account) SendFile(ctx context.Context, out delivery.Outbound) delivery.Outcome {
	out.Part.Text = out.Part.File.Name + ": " + string(out.Data)
	return a.Send(ctx, out)
}

func (a account) Fetch(ctx context.Context, attachment agent.Attachment) ([]byte, error) {
	if fetch, ok := a.chat.fetch.get(); ok {
		return fetch(ctx, attachment)
	}
	return []byte(attachment.Ref), nil
}

func (a account) Preview(_ context.Context, draft delivery.Draft) delivery.Outcome {
	a.chat.drafts.add(draft)
	return delivery.Outcome{Status: delivery.Sent}
}

func (a account) Typing(_ context.Context, route delivery.Route) delivery.Outcome {
	if !a.dead.Load() {
		a.chat.typing.add(route)
	}
	return delivery.Outcome{Status: delivery.Sent}
}

func (account) Rates(string) channels.Rates {
	return channels.Rates{Chat: time.Second, Account: time.Second / 30}
}

type settlingAccount struct{ account }

func (a settlingAccount) Settle(ctx context.Context, out delivery.Outbound) delivery.Outcome {
	if a.chat.forgetsKeys {
		return a.Send(ctx, out)
	}
	if slices.ContainsFunc(a.chat.landed.all(), func(landed delivery.Outbound) bool { return landed.Key == out.Key }) {
		return delivery.Outcome{Status: delivery.Sent}
	}
	return delivery.Outcome{Status: delivery.Transient}
}
