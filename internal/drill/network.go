package drill

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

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
	if who := fmt.Sprint("chat ", call.Chat); len(call.Buttons) > 0 {
		d.narrate(who, "< %s", headline(call.Text))
	} else {
		d.narrateHeard(who, call.Text, "")
	}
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
