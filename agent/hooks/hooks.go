// Package hooks lets an operator's code take part in every turn: before the model
// is asked, and before a reply goes to a chat.
//
// A hook can run more than once for one thing, since a crash can hide that it ran
// and a recovered turn passes it again. Its event's Key is the same each time.
package hooks

import (
	"context"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Hook has a function for either event, or for both. A function must return soon
// after its context ends. If it returns an error, that is logged and it is skipped.
type Hook struct {
	Name                string
	BeforeAgentReply    func(context.Context, Message) (Handling, error)
	ReplyPayloadSending func(context.Context, Reply) (Change, error)
}

// Place is where an event happens. Outside a chat it has only a tenant and a session.
type Place struct {
	Tenant  persistence.Tenant `json:"tenant"`
	Session string             `json:"session"`
	Channel string             `json:"channel,omitempty"`
	Chat    string             `json:"chat,omitempty"`
	Thread  string             `json:"thread,omitempty"`
}

// Message is a user's message, stored and not yet shown to the model.
type Message struct {
	Key string `json:"key"`
	Place
	Sender    string      `json:"sender"`
	Role      config.Role `json:"role"`
	Text      string      `json:"text"`
	Recovered bool        `json:"recovered"` // its turn was interrupted, and is going on
}

// Handling is a hook's answer to a [Message]. The zero value lets the turn go on.
type Handling struct {
	Handled bool   `json:"handled"` // the turn ends here
	Reply   string `json:"reply"`   // with this answer, or in silence
}

// Reply is Markdown on its way to a chat, not yet split.
type Reply struct {
	Key string `json:"key"`
	Place
	Text string `json:"text"`
}

// Change is a hook's answer to a [Reply]. The zero value changes nothing.
type Change struct {
	Text   string `json:"text"` // if not empty, it is sent instead
	Cancel bool   `json:"cancel"`
	Reason string `json:"reason"` // for the receipt of a cancelled reply
}

// Chain is hooks in the order in which they run.
type Chain []Hook

// SeesMessages reports whether any hook is for before_agent_reply.
func (c Chain) SeesMessages() bool {
	for _, hook := range c {
		if hook.BeforeAgentReply != nil {
			return true
		}
	}
	return false
}

// SeesReplies reports whether any hook is for reply_payload_sending.
func (c Chain) SeesReplies() bool {
	for _, hook := range c {
		if hook.ReplyPayloadSending != nil {
			return true
		}
	}
	return false
}

// BeforeAgentReply asks each hook until one handles the message.
func (c Chain) BeforeAgentReply(ctx context.Context, log logrus.FieldLogger, message Message) Handling {
	for _, hook := range c {
		if hook.BeforeAgentReply == nil || ctx.Err() != nil {
			continue
		}
		handling, err := hook.BeforeAgentReply(ctx, message)
		if err != nil {
			skipped(log, hook, message.Key, err)
		} else if handling.Handled {
			return handling
		}
	}
	return Handling{}
}

// ReplyPayloadSending passes a reply through each hook until one cancels it. Unless
// one does, the result has the text to send.
func (c Chain) ReplyPayloadSending(ctx context.Context, log logrus.FieldLogger, reply Reply) Change {
	for _, hook := range c {
		if hook.ReplyPayloadSending == nil || ctx.Err() != nil {
			continue
		}
		switch change, err := hook.ReplyPayloadSending(ctx, reply); {
		case err != nil:
			skipped(log, hook, reply.Key, err)
		case change.Cancel:
			return change
		case change.Text != "":
			reply.Text = change.Text
		}
	}
	return Change{Text: reply.Text}
}

func skipped(log logrus.FieldLogger, hook Hook, key string, err error) {
	log.WithFields(logrus.Fields{"subsystem": "hooks", "hook": hook.Name, "key": key}).WithError(err).Warn("a hook failed, and was skipped")
}
