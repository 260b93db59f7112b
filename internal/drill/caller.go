package drill

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// begin has a person start a conversation, and calls done at its end.
func (d *drill) begin(ctx context.Context, t *talk, done func()) {
	d.people.Go(func() {
		defer done()
		switch t.door {
		case byTelegram:
			d.chat(ctx, t)
		case byNativeAPI:
			d.sendThenWait(ctx, t)
		default:
			d.completeEach(ctx, t)
		}
	})
}

// steerPatience is how long a person waits for the model to begin on their last message.
const steerPatience = 300 * time.Millisecond

// compose returns when it is time to send a job.
func (d *drill) compose(ctx context.Context, j *job) {
	if i := slices.Index(j.talk.jobs, j); j.steers && i > 0 {
		select {
		case <-j.talk.jobs[i-1].shown:
		case <-time.After(steerPatience):
		case <-ctx.Done():
		}
	}
	d.narrate(j.talk.name(), "> %s", j.message())
}

// sent notes that a job is with the gateway. If the job is to be held it waits
// until it is, so that the next arrives in the middle of its turn.
func (d *drill) sent(ctx context.Context, j *job) bool {
	if j.holdAt == never {
		close(j.reached)
	}
	select {
	case <-j.reached:
		return true
	case <-ctx.Done():
		return false
	}
}

func (t *talk) session() string { return fmt.Sprint("drill-", t.id) }

func (j *job) apiMessage() holdfasttest.APIMessage {
	message := holdfasttest.APIMessage{Session: j.talk.session(), Text: j.message(), Key: j.mark()}
	switch j.talk.door {
	case byLoneRequests:
		message.Session = ""
	case byTenant:
		message.Tenant = CrowdTenant
	}
	return message
}

// completeEach is an OpenAI client, which waits for each answer.
func (d *drill) completeEach(ctx context.Context, t *talk) {
	for _, j := range t.jobs {
		d.compose(ctx, j)
		answer, err := d.gateway.Complete(ctx, j.apiMessage(), t.door == byStream)
		if err != nil {
			return
		}
		d.ledger.write(func() { j.acknowledged = answer.Code == http.StatusOK || answer.Code == http.StatusConflict })
		d.take(ctx, j, answer)
	}
}

// sendThenWait is a client of the native API, which sends all that it has first.
func (d *drill) sendThenWait(ctx context.Context, t *talk) {
	answers := make([]holdfasttest.APIAnswer, len(t.jobs))
	for i, j := range t.jobs {
		d.compose(ctx, j)
		var err error
		if answers[i], err = d.gateway.Send(ctx, j.apiMessage()); err != nil {
			return
		}
		d.ledger.write(func() { j.acknowledged = answers[i].Turn != "" })
		if !d.sent(ctx, j) {
			return
		}
	}

	for i, answer := range answers {
		if answer.Code == http.StatusAccepted {
			var err error
			if answer, err = d.gateway.Await(ctx, t.session(), answer.Turn); err != nil {
				return
			}
		}
		d.take(ctx, t.jobs[i], answer)
	}
}

// take records the end of a job's request, and lifts any tombstone that it tells of.
func (d *drill) take(ctx context.Context, j *job, answer holdfasttest.APIAnswer) {
	t := j.talk
	for round := 1; ; round++ {
		var remark string
		if answer.Tries > 1 {
			remark = "  (the caller retried)"
		}
		d.narrateHeard(t.name(), answer.Text, remark)
		d.ledger.hear(t.id, answer.Text)
		if !strings.Contains(answer.Text, recoverCommand) {
			return
		}

		d.ledger.write(func() { j.refused, d.ledger.recovers = true, d.ledger.recovers+1 })
		message := j.apiMessage()
		message.Text, message.Key = recoverCommand, fmt.Sprint("recover-", j.number, "-", round)
		var err error
		if answer, err = d.gateway.Complete(ctx, message, false); err != nil {
			return
		}
	}
}
