package session

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	// typingDelay spares a quick answer the cost of an indicator that nobody would see.
	typingDelay = 250 * time.Millisecond
	typingGap   = 4 * time.Second
)

// worker does a session's I/O.
type worker struct {
	*Service
	tenant  persistence.Tenant
	name    Name
	history historyCache

	mu         sync.Mutex
	typingTurn string
	typingDue  time.Time
}

type effect interface {
	run(context.Context, *worker) result
}

type askModel struct {
	turn       string
	route      *delivery.Route
	options    agent.Options
	base, last uint64
}

type runTool struct {
	turn  string
	route *delivery.Route
	scope agent.Scope
	call  agent.Call
}

func (w *worker) Run(ctx context.Context, e effect) result { return e.run(ctx, w) }

func (e askModel) run(ctx context.Context, w *worker) result {
	defer w.showTyping(e.turn, e.route)()

	system, messages, err := w.history.read(e.base, e.last, func(after uint64, limit int) ([]agent.Entry, error) {
		return w.Entries(ctx, w.tenant, w.name, Page{After: after, Limit: limit})
	})
	if err != nil {
		return modelFailed{fmt.Errorf("this conversation could not be read from the store (%w); /new starts another", err)}
	}

	settings := w.settings.Load()
	provider, model := settings.Config.Agents[w.name.Agent()].SplitModel()
	request := &agent.Request{
		Model: model, System: system, Tools: settings.Tools.Specs(), Messages: messages, Options: e.options,
		Blob: func(ctx context.Context, id persistence.BlobID) ([]byte, error) {
			return w.store.Blob(ctx, w.tenant, id)
		},
	}
	response, err := agent.Ask(ctx, settings.Providers[provider], request, func() func(string) {
		return w.hub.draft(ctx, topic{w.tenant, w.name}, e.turn, e.last)
	})
	if err != nil {
		return modelFailed{err}
	}
	return modelAnswered{response}
}

func (e runTool) run(ctx context.Context, w *worker) result {
	defer w.showTyping(e.turn, e.route)()

	output, outcome := w.settings.Load().Tools.Run(ctx, e.scope, e.call)
	return toolReturned{output: output, outcome: outcome}
}

// showTyping keeps the chat's indicator on until stop is called. The rhythm
// carries over from one effect of a turn to the next.
func (w *worker) showTyping(turn string, route *delivery.Route) (stop func()) {
	if route == nil {
		return func() {}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.typingTurn != turn {
		w.typingTurn, w.typingDue = turn, time.Now().Add(typingDelay)
	}

	var timer *time.Timer
	timer = time.AfterFunc(time.Until(w.typingDue), func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if timer != nil {
			w.deliveries.Gesture(w.tenant, *route, "")
			w.typingDue = time.Now().Add(typingGap)
			timer.Reset(typingGap)
		}
	})
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		timer.Stop()
		timer = nil
	}
}
