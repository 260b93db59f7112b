package session

import (
	"cmp"
	"context"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/outside"
)

// outsideEffect is one process of an outside agent. As its [outside.Host], it blanks the
// secrets out of all that the agent says, and offers that to the session.
type outsideEffect struct {
	settings *Settings
	task     outside.Task
	launch   agent.Doubt
	verdicts chan bool

	worker *worker
}

func (e *outsideEffect) run(ctx context.Context, w *worker) result {
	e.worker = w
	answer, err := e.settings.Outside.Run(ctx, e.task, e)
	answer.Text = e.Redact(answer.Text)
	if err != nil {
		return outsideEnded{Answer: answer, failure: e.Redact(err.Error())}
	}
	return outsideEnded{Answer: answer}
}

func (e *outsideEffect) Redact(text string) string { return e.settings.Tools.Redact(text) }

func (e *outsideEffect) offer(ctx context.Context, take func(*machine, *tx)) error {
	w := e.worker
	err := w.sessions.Offer(ctx, w.tenant, string(w.name), message{outside: &outsideStep{from: e, take: take}})
	return cmp.Or(err, w.runtime.CheckLease())
}

func (e *outsideEffect) Prompting(ctx context.Context, conversation string) error {
	return e.offer(ctx, func(m *machine, _ *tx) {
		m.Delegate.Conversation, m.Turn.Outside.Task = conversation, agent.Doubts{e.launch}
	})
}

func (e *outsideEffect) Said(ctx context.Context, text string) error {
	text = e.Redact(text)
	return e.offer(ctx, func(m *machine, tx *tx) {
		m.append(tx, agent.Entry{Speaker: agent.Assistant, Turn: m.Turn.ID, Parts: agent.Text(text)})
	})
}

func (e *outsideEffect) Calling(ctx context.Context, call outside.Call) error {
	call.Arguments = e.Redact(call.Arguments)
	return e.offer(ctx, func(m *machine, _ *tx) { m.openOutsideCall(call) })
}

func (e *outsideEffect) Called(ctx context.Context, call outside.Call, outcome agent.CallOutcome, output string) error {
	call.Arguments, output = e.Redact(call.Arguments), e.Redact(output)
	return e.offer(ctx, func(m *machine, tx *tx) { m.endOutsideCall(tx, call.Call, outcome, output) })
}

func (e *outsideEffect) Permit(ctx context.Context, call outside.Call) (bool, error) {
	call.Arguments = e.Redact(call.Arguments)
	if err := e.offer(ctx, func(m *machine, tx *tx) { m.judgeOutsideCall(tx, call) }); err != nil {
		return false, err
	}
	select {
	case allowed := <-e.verdicts:
		return allowed && e.worker.runtime.CheckLease() == nil, nil
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}
