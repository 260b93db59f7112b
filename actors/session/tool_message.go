package session

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

const (
	// sentMax is how many messages one turn may send.
	sentMax       = 50
	chatBytesMax  = 200
	textBytesMax  = 1 << 20
	queuedMessage = "Queued as delivery %s. The gateway sends it, and tells you if that fails, so do not send it again."
)

type messageArguments struct {
	Text    string `json:"text"`
	Final   bool   `json:"final"`
	Channel string `json:"channel"`
	Chat    string `json:"chat"`
	Thread  string `json:"thread"`
}

// sendMessage queues a message, and closes its call unless it returns an error. A
// message that is the turn's answer ends the turn in the same commit, so no crash
// can come between the two.
func (m *machine) sendMessage(tx *tx, scope agent.Scope, args messageArguments) error {
	t := m.Turn
	switch {
	case strings.TrimSpace(args.Text) == "" || len(args.Text) > textBytesMax:
		return errors.New("text must not be empty, or longer than 1 MiB")
	case t.Sent >= sentMax:
		return fmt.Errorf("one turn may send %d messages; put the rest in your answer", sentMax)
	}
	elsewhere, err := m.destination(scope, args)
	if err != nil {
		return err
	}
	t.Sent++

	switch {
	case elsewhere != nil:
		id := m.service.Deliveries.Queue(&tx.Writes, *elsewhere, delivery.Reply, args.Text)
		m.closeCall(tx, agent.CallDone, fmt.Sprintf(queuedMessage, id))
	case args.Final && len(t.Calls) == 1:
		m.closeCall(tx, agent.CallDone, "It is your answer.")
		m.finish(tx, agent.Entry{Speaker: agent.Assistant, Turn: t.ID, Parts: agent.Text(args.Text), End: &agent.End{Status: agent.TurnAnswered}}, args.Text)
	case t.Origin.Unattended:
		return errors.New("this caller sees only your answer; say it there")
	default:
		t.Said = true
		result := "Shown to the user."
		if id := m.tell(tx, delivery.Reply, args.Text); id != "" {
			result = fmt.Sprintf(queuedMessage, id)
		}
		m.closeCall(tx, agent.CallDone, result)
	}
	return nil
}

// destination returns the chat that a message is for, or nil if it is for the turn's own user.
func (m *machine) destination(scope agent.Scope, args messageArguments) (*delivery.Route, error) {
	var own delivery.Route
	if route := m.Turn.Origin.Route; route != nil {
		own = *route
	}
	to := delivery.Route{Channel: strings.ToLower(cmp.Or(args.Channel, own.Channel)), Chat: cmp.Or(args.Chat, own.Chat), Thread: args.Thread}
	if to.Channel == own.Channel && to.Chat == own.Chat && cmp.Or(to.Thread, own.Thread) == own.Thread {
		return nil, nil
	}

	_, known := m.settings().Config.Channels[to.Channel]
	switch address := to.Chat + to.Thread; {
	case scope.Role != config.RoleOwner:
		return nil, errors.New("only an owner can write to another chat; leave out channel, chat and thread")
	case !known:
		return nil, fmt.Errorf("there is no channel %q in the config", agent.Clip(to.Channel, 64))
	case args.Chat == "" && to.Channel != own.Channel, len(address) > chatBytesMax, !printable(address):
		return nil, errors.New("chat must be the id of a chat on that channel")
	}
	return &to, nil
}
