package slack

import (
	"cmp"
	"strings"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/channels/platform"
)

// reader turns Slack's messages into the host's.
type reader struct {
	self  *identity
	names map[string]string // of the people who have been looked up
}

func (r reader) inbound(m *message) channels.Inbound {
	at := m.place()
	text, mentioned := r.plain(m.Text)
	text = channels.Slashed(text)

	in := channels.Inbound{
		ID:   r.self.scope() + ":" + m.Chat + ":" + m.TS,
		Time: stampOf(m.TS).time(),
		Chat: at.Chat, Thread: at.Thread, Group: !at.direct(),
		Addressed: mentioned || m.press || channels.IsCommand(text) || m.ParentUser == r.self.User,
		SenderID:  m.User, SenderName: r.names[m.User],
		Text:        text,
		Attachments: attachments(m.Files),
	}
	if m.press {
		in.ID += ":press:" + m.User
	}
	for _, attached := range m.Attachments {
		if attached.Shared {
			r.quote(&in, attached.Text, attached.Files)
		}
	}
	switch { // The host drops a message that has no text or file.
	case in.Text != "":
	case in.Quote != "":
		in.Text = "(shared without a comment)"
	case mentioned && len(in.Attachments) == 0:
		in.Text = "(mentioned you, and said no more)"
	}
	return in
}

func (r reader) quote(in *channels.Inbound, text string, files []file) {
	text, _ = r.plain(text)
	in.Quote = strings.TrimSpace(in.Quote + "\n" + text)
	in.Quoted = append(in.Quoted, attachments(files)...)
}

// plain undoes Slack's escapes and <references>, and takes out mentions of the bot.
func (r reader) plain(text string) (_ string, mentioned bool) {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "<")
		reference, after, closed := strings.Cut(rest, ">")
		if !closed {
			out.WriteString(text)
			return strings.TrimSpace(unescape(out.String())), mentioned
		}
		out.WriteString(before)
		text = after

		if target, label, _ := strings.Cut(reference, "|"); target == "@"+r.self.User {
			mentioned, text = true, strings.TrimPrefix(text, " ")
		} else {
			out.WriteString(r.readable(target, label))
		}
	}
}

func (r reader) readable(target, label string) string {
	switch {
	case strings.HasPrefix(target, "@"):
		return "@" + cmp.Or(label, escape(r.names[target[1:]]), target[1:])
	case strings.HasPrefix(target, "#"):
		return "#" + cmp.Or(label, target[1:])
	case strings.HasPrefix(target, "!"):
		return cmp.Or(label, "@"+target[1:])
	}
	// Slack makes a link of what only looks like one, such as main.py. That is given as it was typed.
	_, address, _ := strings.Cut(target, ":")
	if label == "" || label == target || label == strings.TrimPrefix(address, "//") {
		return cmp.Or(label, target)
	}
	return label + " (" + target + ")"
}

// These are Slack's only escapes.
var (
	escape   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace
)

func attachments(files []file) (all []agent.Attachment) {
	for _, f := range files {
		kind := platform.KindOf(f.MediaType)
		if f.Subtype == "slack_audio" {
			kind = agent.Voice
		}
		all = append(all, agent.Attachment{Ref: f.ID, Kind: kind, Name: f.Name, MediaType: f.MediaType, Bytes: f.Bytes})
	}
	return all
}
