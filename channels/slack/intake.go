package slack

import (
	"context"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/channels/platform"
)

// backfillAgeMax is within the seven days for which the host drops a repeat.
const backfillAgeMax = 6 * 24 * time.Hour

// store commits what was missed and then what is live, and only then acknowledges it.
func (c *connection) store(ctx context.Context, missed []*message, live []arrival, filled bool) *platform.Trouble {
	ready := c.fill.release(time.Now().Add(-c.patience.hold))
	for _, a := range live {
		if !c.fill.hold(a) {
			ready = append(ready, a)
		}
	}
	messages := missed
	for _, a := range ready {
		if a.message != nil {
			messages = append(messages, a.message)
		}
	}

	for len(messages) > channels.BatchMessagesMax {
		if trouble := c.commit(ctx, messages[:channels.BatchMessagesMax], 0); trouble != nil {
			return trouble
		}
		messages = messages[channels.BatchMessagesMax:]
	}
	var since stamp
	if c.fill.done() { // Until then a crash must find the gap still open.
		since = c.self.stampAt(c.proved.Add(-c.patience.lag))
	}
	// The host forgets talk that it passed over, and under other settings would answer it if it came again.
	passed := c.cursor.Since < c.newest && c.newest <= since
	if len(messages) > 0 || filled || passed {
		if trouble := c.commit(ctx, messages, since); trouble != nil {
			return trouble
		}
	}
	acknowledge(ctx, ready)
	return nil
}

// commit stores one batch, and moves the cursor up to since.
func (c *connection) commit(ctx context.Context, messages []*message, since stamp) *platform.Trouble {
	next := c.cursor
	next.Since = max(next.Since, since)
	inbounds := c.inbounds(ctx, messages, &next)

	batch := channels.Batch{Cursor: next.encode(), Messages: inbounds}
	if err := c.inbox.Accept(ctx, batch); err != nil {
		return platform.Unstorable(err)
	}
	c.cursor, c.stored = next, batch.Cursor
	for _, m := range messages {
		c.newest = max(c.newest, stampOf(m.TS))
	}
	return nil
}

// beginBackfill starts over from the cursor. Messages that were waiting go on waiting.
func (c *connection) beginBackfill() {
	oldest := c.self.stampAt(time.Now().Add(-backfillAgeMax))
	fill := newBackfill(max(c.cursor.Since, oldest), c.cursor.Threads)
	if c.fill != nil {
		for _, a := range c.fill.held {
			fill.hold(a)
		}
	}
	c.fill = fill
}

func (c *connection) startReads(ctx context.Context) {
	for fill := c.fill; ; {
		at, ok := fill.next(time.Now(), c.sweep.Allow)
		if !ok {
			return
		}
		c.crew.Aside(func() { post(ctx, c.findings, c.find(ctx, fill, at)) })
	}
}

func (a *adapter) find(ctx context.Context, fill *backfill, at place) finding {
	f := finding{of: fill, at: at}
	if at == (place{}) {
		f.chats, f.failed = a.chats(ctx)
		return f
	}
	var whole bool
	f.messages, whole, f.failed = a.history(ctx, at, fill.since)
	switch log := a.log.WithField("chat", at.Chat).WithField("thread", at.Thread); {
	case f.failed != nil && f.failed.shuts(at):
		log.WithField("reason", f.failed.code).Warn("cannot read what a Slack chat got while the gateway was away")
	case f.failed == nil && !whole:
		log.WithField("read", len(f.messages)).Warn("more was missed in a Slack chat than is read back")
	}
	return f
}

// learn passes a finding to its back-fill, and returns what people wrote in the gap.
func (c *connection) learn(f finding) []*message {
	if f.of != c.fill {
		return nil
	}
	missed := c.fill.learn(f, time.Now())

	switch {
	case f.failed != nil && !f.failed.shuts(f.at) && f.failed.code != "ratelimited":
		c.inbox.Report(channels.Health{State: channels.Degraded,
			Detail: "new messages arrive, but those missed while disconnected cannot be read (" + f.failed.Reason + "); trying again"})
		c.noticeToken(f.failed)
	case c.fill.done():
		c.inbox.Report(channels.Health{State: channels.Up})
	}
	return slices.DeleteFunc(missed, func(m *message) bool { return !m.written(c.self) })
}
