package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/holdfast-gateway/holdfast/actors"
)

func (k *link) receive(f frame) {
	k.receiving.Lock()
	defer k.receiving.Unlock()
	// The host may send as it hears, so mu is not held.
	if told, whole := k.take(f); whole {
		k.life.host.Hear(k.peer.ID, f.topic, told)
	}
}

// take acts on a frame, except that it returns a Tell once that is whole.
func (k *link) take(f frame) (told []byte, whole bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if f.kind == kindNews {
		k.life.stale.raise()
	}
	if !k.admit(f) {
		return nil, false
	}

	switch e := &k.exchanges; f.kind {
	case kindTell:
		return e.incoming.add(f)
	case kindQuestion:
		if body, whole := e.incoming.add(f); whole {
			ctx, cancel := context.WithCancel(context.Background())
			e.answering[f.id] = cancel
			k.life.answering.Go(func() { k.reply(f.id, k.life.host.Answer(ctx, f.topic, body)) })
		}
	case kindFlush:
		k.send(frame{kind: kindAnswer, id: f.id})
	case kindAnswer, kindOversize:
		e.answered(f)
	case kindCancel:
		e.cancelled(f.id)
	}
	return nil, false
}

// reply sends an answer, if its question still stands.
func (k *link) reply(id uint64, body []byte) {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch e := &k.exchanges; {
	case !e.stopAnswering(id):
	case len(body) > bodyMax:
		k.send(frame{kind: kindOversize, id: id})
	default:
		e.answers = append(e.answers, &message{kind: kindAnswer, id: id, body: body})
		k.pump()
	}
}

func (e *exchanges) answered(f frame) {
	switch q := e.asked[f.id]; {
	case q == nil:
	case f.kind == kindOversize:
		e.settle(q, nil, fmt.Errorf("%w: %w", actors.ErrUnanswered, tooLarge("answer")))
	default:
		if body, whole := q.answer.add(f); whole {
			e.settle(q, body, nil)
		}
	}
}

// cancelled drops a question, whether that is still arriving, being answered, or its answer is leaving.
func (e *exchanges) cancelled(id uint64) {
	if e.incoming.id == id {
		e.incoming = assembly{}
	}
	e.stopAnswering(id)
	e.answers = slices.DeleteFunc(e.answers, func(m *message) bool { return m.id == id })
}

func (e *exchanges) stopAnswering(id uint64) (was bool) {
	cancel, was := e.answering[id]
	if was {
		cancel()
		delete(e.answering, id)
	}
	return was
}
