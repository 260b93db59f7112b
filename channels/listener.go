package channels

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// listener does a host's I/O.
type listener struct {
	hosts   *Hosts
	account *account
}

func (l listener) Run(ctx context.Context, e listen) stopped {
	// This also holds if the adapter panics.
	defer l.account.report(ctx, Health{State: Down, Detail: "the adapter stopped, and is being restarted; the log has the cause"})

	err := e.adapter.Listen(ctx, inbox{listener: l, cursor: e.cursor, report: func(health Health) { l.account.report(ctx, health) }})
	return stopped{cmp.Or(err, errors.New("it gave no reason"))}
}

// inbox is the [Inbox] of one call of Listen.
type inbox struct {
	listener
	cursor string
	report func(Health)
}

func (in inbox) Cursor() string { return in.cursor }

func (in inbox) Report(health Health) { in.report(health) }

func (in inbox) Accept(ctx context.Context, batch Batch) error {
	if len(batch.Messages) > BatchMessagesMax {
		return fmt.Errorf("a batch has %d messages, and the limit is %d", len(batch.Messages), BatchMessagesMax)
	}
	account := in.hosts.quotas.Of(in.account.tenant)
	if err := account.Pace(ctx, len(batch.Messages)); err != nil {
		return err
	}
	if len(batch.Messages) > 0 {
		if err := account.Prepare(ctx); err != nil {
			return err
		}
	}

	// A listen that has been cancelled may still be committing what this one is offered too.
	a := in.account
	a.accepting <- struct{}{}
	defer func() { <-a.accepting }()

	err := errors.Join(ctx.Err(), in.hosts.runtime.Ready())
	if err == nil {
		batch.Messages, err = in.unseen(ctx, batch.Messages)
	}
	if err != nil {
		return err
	}
	return in.hosts.group.Offer(context.WithoutCancel(ctx), a.tenant, a.id, request{batch: &batch})
}

// unseen drops the messages that were accepted before.
func (l listener) unseen(ctx context.Context, messages []Inbound) ([]Inbound, error) {
	offered := len(messages)
	if messages = slices.DeleteFunc(slices.Clone(messages), func(m Inbound) bool { return !m.storable() }); len(messages) < offered {
		l.account.log.WithField("messages", offered-len(messages)).Warn("dropped messages whose ids are missing, longer than 255 bytes, or hold a NUL")
	}
	if len(messages) == 0 {
		return nil, nil
	}
	keys := make([]persistence.Key, len(messages))
	for i, message := range messages {
		keys[i] = seenKey(l.account.id, message.ID)
	}
	seen, err := l.hosts.runtime.Store.Get(ctx, l.account.tenant, keys...)
	if err != nil {
		return nil, err
	}

	fresh := make([]Inbound, 0, len(messages))
	inBatch := make(map[string]bool, len(messages))
	for i, message := range messages {
		if seen[i] == nil && !inBatch[message.ID] {
			fresh, inBatch[message.ID] = append(fresh, message), true
		}
	}
	return fresh, nil
}

// idBytesMax bounds the ids of a message, which become parts of keys.
const idBytesMax = 255

// storable reports whether a message can be admitted. One that cannot would fail its whole batch, again and again.
func (m Inbound) storable() bool {
	for _, id := range []string{m.Chat, m.Thread, m.SenderID} {
		if len(id) > idBytesMax || strings.ContainsRune(id, 0) {
			return false
		}
	}
	return m.Chat != "" && m.ID != "" && len(m.ID) <= 3*idBytesMax
}
