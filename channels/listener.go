package channels

import (
	"context"
	"errors"
	"fmt"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// listener does a host's I/O: it runs the adapter, and is its [Inbox].
type listener struct {
	hosts   *Hosts
	tenant  persistence.Tenant
	account *account
	cursor  string
}

func (l listener) Run(ctx context.Context, e listen) stopped {
	l.cursor = e.cursor
	// This also holds if the adapter panics.
	defer func() {
		if ctx.Err() == nil {
			l.account.report(Health{State: Down, Detail: "the adapter stopped, and is being restarted; the log has the cause"})
		}
	}()

	err := l.account.adapter.Listen(ctx, l)
	if err == nil {
		err = errors.New("it gave no reason")
	}
	return stopped{err}
}

func (l listener) Cursor() string { return l.cursor }

func (l listener) Report(health Health) { l.account.report(health) }

func (l listener) Accept(ctx context.Context, batch Batch) error {
	if len(batch.Messages) > BatchMessagesMax {
		return fmt.Errorf("a batch has %d messages, and the limit is %d", len(batch.Messages), BatchMessagesMax)
	}
	if err := errors.Join(ctx.Err(), l.hosts.store.Ready()); err != nil {
		return err
	}
	var err error
	if batch.Messages, err = l.unseen(ctx, batch.Messages); err != nil {
		return err
	}
	return l.hosts.group.Offer(ctx, l.tenant, l.account.id, request{batch: &batch})
}

// unseen drops the messages that were accepted before. Only this listener writes
// the keys that it reads, and its calls do not overlap.
func (l listener) unseen(ctx context.Context, messages []Inbound) ([]Inbound, error) {
	if len(messages) == 0 {
		return nil, nil
	}
	keys := make([]persistence.Key, len(messages))
	for i, message := range messages {
		keys[i] = seenKey(l.account.id, message.ID)
	}
	seen, err := l.hosts.store.Get(ctx, l.tenant, keys...)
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

// fact is something that a host has committed, for the log.
type fact interface{ log(logrus.FieldLogger) }

type strangerIgnored struct{ sender string }

func (l listener) Observe(f fact) { f.log(l.account.log) }

func (f stopped) log(log logrus.FieldLogger) {
	log.WithError(f.err).Error("the adapter stopped listening; it is started again after a pause")
}

func (f PairingRequest) log(log logrus.FieldLogger) {
	log.WithField("sender", f.Sender).Info("a stranger asks to pair; see `holdfast pairing list`")
}

func (f strangerIgnored) log(log logrus.FieldLogger) {
	log.WithField("sender", f.sender).Warn("ignored a stranger, since too many wait to pair; see `holdfast pairing list`")
}
