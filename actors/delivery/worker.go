package delivery

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	// gestureTime is how long a gesture may take, and so hold up a reply.
	gestureTime = 3 * time.Second
	// resendPiecesMax is how many pieces one /resend takes.
	resendPiecesMax = 1000
)

// worker does a lane's I/O.
type worker struct {
	*Service
	tenant persistence.Tenant
}

type effect interface {
	run(context.Context, worker) result
}

type (
	awaitClearance struct{ route Route }
	send           struct{ out Outbound }
	settleSend     struct{ out Outbound }
	loadHeld       struct{ route Route }
	showGesture    struct {
		route Route
		text  string
	}
)

func (w worker) Run(ctx context.Context, e effect) result { return e.run(ctx, w) }

func (e awaitClearance) run(ctx context.Context, w worker) result {
	return cleared{w.sender.Clear(ctx, w.tenant, e.route)}
}

func (e send) run(ctx context.Context, w worker) result {
	return sent{w.sender.Send(ctx, w.tenant, e.out)}
}

func (e settleSend) run(ctx context.Context, w worker) result {
	return settled{w.sender.Settle(ctx, w.tenant, e.out)}
}

func (e showGesture) run(ctx context.Context, w worker) result {
	ctx, cancel := context.WithTimeout(ctx, gestureTime)
	defer cancel()
	return gestured{w.sender.Gesture(ctx, w.tenant, e.route, e.text)}
}

// run finds the newest batch that is held for the thread.
func (e loadHeld) run(ctx context.Context, w worker) result {
	records, err := w.store.Scan(ctx, w.tenant, persistence.Range{Prefix: heldPrefix(e.route), Reverse: true, Limit: resendPiecesMax + 1})
	if err != nil {
		return heldFound{err: err}
	}
	var found heldFound
	for i, record := range records {
		var h held
		if err := json.Unmarshal(record.Value, &h); err != nil {
			return heldFound{err: err}
		}
		if found.older = i == resendPiecesMax || (i > 0 && h.Batch != found.batch[0].Batch); found.older {
			break
		}
		found.batch = append(found.batch, h)
	}
	slices.Reverse(found.batch)
	return found
}

type fact interface{ observe(worker) }

type unreadable struct{ err error }

func (w worker) Observe(f fact) { f.observe(w) }

func (f unreadable) observe(w worker) {
	w.log.WithField("tenant", w.tenant).WithError(f.err).Error("held replies could not be read")
}

func (r Receipt) observe(w worker) {
	if r.Result == ResultSent {
		return
	}
	w.log.WithFields(logrus.Fields{
		"tenant": w.tenant, "channel": r.Route.Channel, "chat": r.Route.Chat,
		"delivery": r.Delivery, "part": r.Number, "result": r.Result, "reason": r.Reason,
	}).Warn("a message is not known to be delivered")
}
