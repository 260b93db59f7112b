package drill

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// The commands that the gateway's notices offer.
const (
	resendCommand  = "/resend"
	recoverCommand = "/recover"
)

// quietTime is how long a person waits for more before taking a part to be missing.
const quietTime = time.Second

// chat is a person on Telegram, who writes without waiting for answers.
func (d *drill) chat(ctx context.Context, t *talk) {
	for _, j := range t.jobs {
		d.narrate(t.name(), "> %s", j.message())
		update := d.gateway.Telegram.Say(t.id, j.message())
		d.ledger.write(func() { j.update = update })
		if !d.sent(ctx, j) {
			return
		}
	}
	d.attend(ctx, t)
}

// attend reads the chat until every job has ended. The person does only what the
// gateway suggests: /recover at once, and /resend if something is missing.
func (d *drill) attend(ctx context.Context, t *talk) {
	var read int
	var offered bool
	for {
		fresh, ended := d.ledger.catchUp(t, read)
		read += len(fresh)
		for _, text := range fresh {
			offered = offered || strings.Contains(text, resendCommand)
			if strings.Contains(text, recoverCommand) {
				d.ledger.write(func() { d.ledger.recovers++ })
				d.command(t, recoverCommand)
			}
		}
		if ended {
			return
		}

		var quiet <-chan time.Time
		if offered {
			quiet = time.After(quietTime)
		}
		select {
		case <-t.news:
		case <-quiet:
			offered = false
			d.ledger.write(func() { t.resends = append(t.resends, read) })
			d.command(t, resendCommand)
		case <-ctx.Done():
			return
		}
	}
}

func (d *drill) command(t *talk, command string) {
	d.narrate(t.name(), "> %s", command)
	d.gateway.Telegram.Say(t.id, command)
}

// beforeSend is a message's way to Telegram, on which it dies with its sender.
func (d *drill) beforeSend(call holdfasttest.TelegramCall) *holdfasttest.TelegramRefusal {
	if call.Method != "sendMessage" {
		return nil
	}
	lost := &holdfasttest.TelegramRefusal{Code: http.StatusBadGateway, Description: "the sender has gone"}

	for _, m := range d.ledger.find(call.Text) {
		if m.part == 2 && m.job.holds(midSend) {
			d.narrate("gateway", "is sending %s, which will not arrive", m.job.partMark(m.part))
			close(m.job.reached)
			<-call.Done
			return lost
		}
	}
	if !pause(call.Done, rand.N(sendTimeMax)) {
		return lost
	}
	return nil
}

// afterSend is the receipt's way back, with the message already in its chat.
func (d *drill) afterSend(call holdfasttest.TelegramCall) (drop bool) {
	d.narrateHeard(fmt.Sprint("chat ", call.Chat), call.Text, "")
	d.ledger.hear(call.Chat, call.Text)
	pause(call.Done, rand.N(sendTimeMax))
	return false
}

// narrateHeard tells the first line of each paragraph.
func (d *drill) narrateHeard(who, text, remark string) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		d.narrate(who, "< %s%s", headline(paragraph), remark)
	}
}
