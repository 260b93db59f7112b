package holdfasttest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

const (
	telegramBatchMax = 100
	// telegramOffsetSlack is how far past the next update id an offset still confirms.
	telegramOffsetSlack = 10
)

type telegramUpdate struct {
	id   int64
	body json.RawMessage
}

// PostRaw queues an update of any kind, such as "edited_message", whose payload is
// the given JSON, and returns its id.
func (t *Telegram) PostRaw(kind, payload string) int64 {
	defer t.change()()
	return t.enqueue(kind, []byte(payload))
}

// Reoffer queues an earlier update again under its own id, as if its confirmation
// had been lost. The next poll gets it whatever its offset.
func (t *Telegram) Reoffer(id int64) {
	defer t.change()()
	body, ok := t.history[id]
	if !ok {
		panic(fmt.Sprintf("holdfasttest: no Telegram update has the id %d", id))
	}
	t.again = append(t.again, body)
	t.rouse()
}

// SetNextUpdateID starts the queue afresh at id, as a week of silence does.
// Updates that were not confirmed are gone.
func (t *Telegram) SetNextUpdateID(id int64) {
	defer t.change()()
	t.queue, t.nextID, t.confirmed = nil, id, 0
}

// Polls returns how many polls have reached the queue.
func (t *Telegram) Polls() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.polls
}

// Confirmed returns the highest offset that took effect. Updates below it are gone.
func (t *Telegram) Confirmed() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.confirmed
}

// Pending returns how many updates are still on offer.
func (t *Telegram) Pending() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.queue) + len(t.again)
}

// enqueue needs the lock.
func (t *Telegram) enqueue(kind string, payload []byte) int64 {
	id := t.nextID
	t.nextID++

	body := fmt.Appendf(nil, `{"update_id":%d,%q:%s}`, id, kind, payload)
	t.queue = append(t.queue, telegramUpdate{id, body})
	t.history[id] = body
	t.rouse()
	return id
}

// rouse needs the lock.
func (t *Telegram) rouse() {
	if t.wake != nil {
		close(t.wake)
		t.wake = nil
	}
}

// getUpdates holds one poll at a time: a newer one ends the older with a conflict.
func (t *Telegram) getUpdates(ctx context.Context, call TelegramCall) ([]json.RawMessage, *TelegramRefusal) {
	if ctx.Err() != nil {
		return nil, telegramBadRequest("the caller has left")
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(call.Timeout)*time.Second)
	defer cancel()

	unlock := t.change()
	t.polls++
	poll := t.polls
	t.rouse()
	unlock()

	for {
		batch, wake, ok := t.offer(poll, call)
		if !ok {
			return nil, &TelegramRefusal{
				Code:        http.StatusConflict,
				Description: "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running",
			}
		}
		if len(batch) > 0 {
			return batch, nil
		}
		select {
		case <-wake:
		case <-ctx.Done():
			return batch, nil
		}
	}
}

// offer applies the poll's offset and returns the head of the queue, or a channel
// to wait on. As on Telegram, a waiting poll's offset applies to what arrives, too.
func (t *Telegram) offer(poll int, call TelegramCall) (batch []json.RawMessage, wake <-chan struct{}, ok bool) {
	defer t.change()()
	if poll != t.polls {
		return nil, nil, false
	}
	t.confirm(call.Offset)

	batch = append([]json.RawMessage{}, t.again...)
	t.again = nil
	limit := min(cmp.Or(call.Limit, telegramBatchMax), telegramBatchMax)
	for _, update := range t.queue {
		if len(batch) >= limit {
			break
		}
		batch = append(batch, update.body)
	}
	t.wake = make(chan struct{})
	return batch, t.wake, true
}

// confirm needs the lock.
func (t *Telegram) confirm(offset int64) {
	if offset < 0 {
		t.queue = t.queue[max(0, len(t.queue)+int(offset)):]
		return
	}
	if offset > t.nextID+telegramOffsetSlack {
		return
	}
	kept, _ := slices.BinarySearchFunc(t.queue, offset, func(u telegramUpdate, id int64) int {
		return cmp.Compare(u.id, id)
	})
	t.queue = t.queue[kept:]
	t.confirmed = max(t.confirmed, offset)
}
