package channels

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

const (
	nameBytesMax  = 100
	quoteBytesMax = 2000
)

// admit decides what becomes of a new message, and reports whether anything did.
func (h *host) admit(tx *tx, message Inbound) bool {
	route := h.route(message.Chat, message.Thread)
	role := roleOf(h.settings, h.Paired, message.SenderID)
	empty := strings.TrimSpace(message.Text) == "" && len(message.Attachments) == 0

	switch {
	case role == "" && !message.Group:
		h.greetStranger(tx, route, message)
		return true
	case role == "", !hears(h.settings, route.StableChat(), message):
		return false
	case empty && message.Unreadable == "":
		return false
	case empty:
		h.hosts.deliveries.Queue(&tx.Writes, route, delivery.Remark, fmt.Sprintf("I could not read that %s. Try telling me in words.", message.Unreadable))
		return true
	}

	input := session.Input{
		Turn:  tx.NewID(),
		Time:  message.Time,
		Album: message.Album,
		Origin: session.Origin{
			Sender: h.id + ":" + message.SenderID,
			Name:   agent.Clip(cmp.Or(message.SenderName, message.SenderID), nameBytesMax),
			Role:   role,
			Route:  &route,
			Group:  message.Group,
		},
	}
	if message.Time.IsZero() || message.Time.After(tx.Now) || message.Time.Unix() < 0 {
		input.Time = tx.Now
	}
	var text string
	if h.settings.TakesCommands(message.SenderID, role) {
		input.Command, text = session.ParseCommand(message.Text)
	}
	if input.Command == "" {
		text = withContext(message)
	}
	input.Parts, input.Attachments = agent.Text(text), message.Attachments
	if input.Command == "" || text != "" { // A bare command asks nothing about what it replies to.
		input.Attachments = slices.Concat(Secondhand(message.Quoted), message.Attachments)
	}

	if h.withinQuota(tx, route, &input) {
		session.Send(&tx.Writes, session.ChatName(h.settings.AgentFor(route.StableChat()), route), input)
	}
	return true
}

// hears is false for talk in a group that is not for the bot.
func hears(settings config.Channel, chat string, message Inbound) bool {
	return !message.Group || (message.Addressed || !settings.NeedsMention()) && settings.HearsInGroup(chat, message.SenderID)
}

// Secondhand returns attachments that their sender only passes on. A voice note becomes
// an audio file, since a model takes the transcript of a voice note as the sender's own words.
func Secondhand(attachments []agent.Attachment) []agent.Attachment {
	attachments = slices.Clone(attachments)
	for i := range attachments {
		if attachments[i].Kind == agent.Voice {
			attachments[i].Kind = agent.Audio
		}
	}
	return attachments
}

// withContext returns a message's text with what the model needs to make sense of it.
func withContext(message Inbound) string {
	text := message.Text
	switch {
	case message.Quote != "":
		text = fmt.Sprintf("(in reply to %q)\n%s", agent.Clip(message.Quote, quoteBytesMax), text)
	case len(message.Quoted) > 0:
		text = fmt.Sprintf("(in reply to the attached %s)\n%s", message.Quoted[0].Kind, text)
	}
	if message.Unreadable != "" {
		text += fmt.Sprintf("\n(The message came with an attachment that you cannot see: %s.)", message.Unreadable)
	}
	return text
}

// roleOf returns how far a sender is trusted, or "" for a stranger.
func roleOf(settings config.Channel, paired []Paired, sender string) config.Role {
	if slices.Contains(settings.Owners, sender) {
		return config.RoleOwner
	}
	if i := slices.IndexFunc(paired, func(p Paired) bool { return p.Sender == sender }); i >= 0 {
		return paired[i].Role
	}
	if slices.Contains(settings.AllowFrom, sender) {
		return cmp.Or(settings.Role, config.RoleMember)
	}
	if slices.Contains(settings.AllowFrom, "*") {
		return cmp.Or(settings.Role, config.RoleGuest)
	}
	return ""
}
