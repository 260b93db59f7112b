package session

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/hooks"
	"github.com/holdfast-gateway/holdfast/persistence"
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

// effect carries the settings that its step decided under, so a reload cannot come
// between the two.
type effect interface {
	run(context.Context, *worker) result
}

type askModel struct {
	settings   *Settings
	model      string // provider/name
	turn       string
	route      *delivery.Route
	options    agent.Options
	base, last uint64
}

type screen struct {
	hooks     hooks.Chain
	turn      string
	origin    Origin
	input     uint64
	recovered bool
}

type runTool struct {
	tools *agent.Toolbox
	turn  string
	route *delivery.Route
	scope agent.Scope
	call  agent.Call
	tasks *taskDesk // nil if nothing may go on in the background
}

func (w *worker) Run(ctx context.Context, e effect) result { return e.run(ctx, w) }

func (e askModel) run(ctx context.Context, w *worker) result {
	defer w.showTyping(e.turn, e.route)()

	system, messages, err := w.history.read(e.base, e.last, func(after uint64, limit int) ([]agent.Entry, error) {
		return w.Entries(ctx, w.tenant, w.name, Page{After: after, Limit: limit})
	})
	if err != nil {
		return unprepared{err: err, steps: 1}
	}

	settings := e.settings
	provider, model, _ := strings.Cut(e.model, "/")
	if settings.Providers[provider] == nil {
		return modelFailed{&agent.ModelError{Failure: agent.Unusable, Reason: "the provider of " + e.model + " is no longer in the config"}}
	}
	request := &agent.Request{
		Model: model, System: system, Tools: settings.Tools.Specs(), Messages: messages, Options: e.options,
		Blob: func(ctx context.Context, id persistence.BlobID) ([]byte, error) {
			return w.runtime.Store.Blob(ctx, w.tenant, id)
		},
	}
	began := time.Now()
	response, err := agent.Ask(ctx, settings.Providers[provider], request, func() func(string) {
		return w.hub.draft(ctx, topic{w.tenant, w.name}, e.turn, e.last)
	})
	w.countRequest(provider, time.Since(began), response.Usage, err)
	if err != nil {
		return modelFailed{err}
	}
	return modelAnswered{response}
}

func (w *worker) countRequest(provider string, took time.Duration, usage agent.Usage, err error) {
	outcome := "ok"
	if failed, ok := errors.AsType[*agent.ModelError](err); ok {
		outcome = string(failed.Failure)
	} else if err != nil {
		outcome = "cancelled"
	}
	metrics := w.runtime.Metrics
	metrics.ModelRequests.WithLabelValues(provider, outcome).Inc()
	metrics.ModelSeconds.WithLabelValues(provider).Observe(took.Seconds())
	metrics.ModelTokens.WithLabelValues(provider, "input").Add(float64(max(usage.Input, 0)))
	metrics.ModelTokens.WithLabelValues(provider, "output").Add(float64(max(usage.Output, 0)))
}

func (e screen) run(ctx context.Context, w *worker) result {
	defer w.showTyping(e.turn, e.origin.Route)()

	var entry agent.Entry
	if found, err := actors.Read(ctx, w.runtime.Store, w.tenant, entryKey(w.name, e.input), &entry); !found {
		return unprepared{err: cmp.Or(err, errors.New("the message is missing"))}
	}
	message := hooks.Message{
		Key: entry.Turn, Place: hooks.Place{Tenant: w.tenant, Session: string(w.name)},
		Sender: e.origin.Sender, Role: e.origin.Role, Text: entry.Text(), Recovered: e.recovered,
	}
	if route := e.origin.Route; route != nil {
		message.Channel, message.Chat, message.Thread = route.Channel, route.Chat, route.Thread
	}
	return screened{e.hooks.BeforeAgentReply(ctx, w.runtime.Log, message)}
}

func (e runTool) run(ctx context.Context, w *worker) result {
	defer w.showTyping(e.turn, e.route)()

	if e.tasks != nil {
		e.scope.Tasks = e.tasks
	}
	output, outcome := e.tools.Run(ctx, e.scope, e.call)
	return toolReturned{output: output, outcome: outcome, tasks: e.tasks}
}
