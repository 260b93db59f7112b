package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	bodyMax = 96 << 20
	// partMax is the most of a body that goes in one frame.
	partMax = 256 << 10
	// unwrittenMax is how much is handed to Proto.Actor at a time, and so the most that a beat or an answer waits behind.
	unwrittenMax = 1 << 20
	// toldMax is how many bytes of Tells may wait for a peer before the next is dropped. Each counts tellOverhead more than its body.
	toldMax      = 32 << 20
	tellOverhead = 128
)

// exchanges is what is under way on a link.
//
// Tells and questions leave in order, so a large one holds up those behind it for as long as it takes to
// cross. Answers take turns with them and with each other, a part at a time.
type exchanges struct {
	ordered, answers []*message
	toldBytes        int

	asked     map[uint64]*question
	answering map[uint64]context.CancelFunc
	incoming  assembly
}

func newExchanges() exchanges {
	return exchanges{asked: map[uint64]*question{}, answering: map[uint64]context.CancelFunc{}}
}

type message struct {
	kind  kind
	id    uint64
	topic string
	body  []byte

	sent int
	left bool // its last part has been handed over
}

type question struct {
	message
	answer assembly

	done chan struct{}
	got  []byte
	err  error
}

func (q *question) failure(peer string, cause error) error {
	if q.left {
		return fmt.Errorf("%w: %s: %w", actors.ErrUnanswered, peer, cause)
	}
	return fmt.Errorf("%w: %s: %w", actors.ErrMoved, peer, cause)
}

func (e *exchanges) settle(q *question, got []byte, err error) {
	delete(e.asked, q.id)
	q.got, q.err = got, err
	close(q.done)
}

func (e *exchanges) fail(peer string, cause error) {
	for _, q := range e.asked {
		e.settle(q, nil, q.failure(peer, cause))
	}
	for _, cancel := range e.answering {
		cancel()
	}
}

func (k *link) tell(topic string, body []byte) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(body) > bodyMax || k.exchanges.toldBytes >= toldMax || k.ctx.Err() != nil {
		return
	}
	k.exchanges.toldBytes += len(body) + tellOverhead
	k.enqueue(&message{kind: kindTell, topic: topic, body: body})
}

// ask waits, if the link is down, for one attempt to bring it up.
func (k *link) ask(ctx context.Context, as kind, topic string, body []byte) ([]byte, error) {
	if len(body) > bodyMax {
		return nil, tooLarge("question")
	}
	q := &question{message: message{kind: as, topic: topic, body: body}, done: make(chan struct{})}
	k.mu.Lock()
	switch {
	case k.ctx.Err() != nil:
		k.exchanges.settle(q, nil, q.failure(k.peer.Name, errGone))
	case ctx.Err() != nil:
		k.exchanges.settle(q, nil, q.failure(k.peer.Name, ctx.Err()))
	default:
		k.enqueue(&q.message)
		k.exchanges.asked[q.id] = q
	}
	k.mu.Unlock()

	select {
	case <-q.done:
	case <-ctx.Done():
		k.withdraw(q, ctx.Err())
	}
	return q.got, q.err
}

func tooLarge(what string) error {
	return fmt.Errorf("%w: the %s is over the %d MiB that may pass between nodes", persistence.ErrTooLarge, what, bodyMax>>20)
}

// withdraw settles a question, unless that has happened.
func (k *link) withdraw(q *question, cause error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	e := &k.exchanges
	if e.asked[q.id] != q {
		return
	}
	if !q.left {
		e.ordered = slices.DeleteFunc(e.ordered, func(m *message) bool { return m == &q.message })
	}
	if q.left || q.sent > 0 {
		k.send(frame{kind: kindCancel, id: q.id})
	}
	e.settle(q, nil, q.failure(k.peer.Name, cause))
}

// flush waits a moment for the peer to have taken all that it was told.
func (k *link) flush() {
	if k.responsive() {
		ctx, cancel := context.WithTimeout(k.ctx, partingPatience)
		defer cancel()
		_, _ = k.ask(ctx, kindFlush, "", nil) // A Tell may be lost.
	}
}

func (k *link) announce() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.send(frame{kind: kindNews})
}

func (k *link) resume() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.pump()
}

// The caller of these three holds mu.

func (k *link) enqueue(m *message) {
	k.lastID++
	m.id = k.lastID
	k.exchanges.ordered = append(k.exchanges.ordered, m)
	k.pump()
}

// pump sends what is queued, for as long as the connection has room.
func (k *link) pump() {
	for e := &k.exchanges; k.up && len(e.ordered)+len(e.answers) > 0 && k.connection.unwritten.Load() < unwrittenMax; {
		if len(e.answers) > 0 {
			m := shift(&e.answers)
			if k.sendPart(m); !m.left {
				e.answers = append(e.answers, m)
			}
		}
		if len(e.ordered) > 0 {
			m := e.ordered[0]
			if k.sendPart(m); m.left && shift(&e.ordered).kind == kindTell {
				e.toldBytes -= len(m.body) + tellOverhead
			}
		}
	}
}

func (k *link) sendPart(m *message) {
	part := m.body[m.sent:min(m.sent+partMax, len(m.body))]
	m.sent += len(part)
	m.left = m.sent == len(m.body)
	k.send(frame{kind: m.kind, id: m.id, size: uint64(len(m.body)), topic: m.topic, part: part})
}

func shift(queue *[]*message) *message {
	first := (*queue)[0]
	(*queue)[0], *queue = nil, (*queue)[1:]
	return first
}
