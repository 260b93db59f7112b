package discord

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/channels"
)

// The types of message that people write. The rest tell of joins, pins and the like.
const (
	typeDefault = 0
	typeReply   = 19
)

type user struct {
	ID         snowflake `json:"id"`
	Username   string    `json:"username"`
	GlobalName string    `json:"global_name"`
	Bot        bool      `json:"bot"`
	System     bool      `json:"system"`
}

func (u user) name() string { return cmp.Or(u.GlobalName, u.Username) }

type member struct {
	Nick string `json:"nick"`
	User user   `json:"user"` // only in a press
}

// message is the part of Discord's that we read.
type message struct {
	ID      snowflake `json:"id"`
	Channel snowflake `json:"channel_id"`
	Type    int       `json:"type"`
	Flags   int       `json:"flags"`
	Author  user      `json:"author"`
	Webhook snowflake `json:"webhook_id"`

	// These come only over the gateway, if at all.
	Guild       snowflake `json:"guild_id"`
	ChannelType *int      `json:"channel_type"`
	Member      member    `json:"member"`

	Content      string       `json:"content"`
	Mentions     []user       `json:"mentions"`
	MentionRoles []snowflake  `json:"mention_roles"`
	Attachments  []attachment `json:"attachments"`
	Poll         *struct{}    `json:"poll"`
	Stickers     []struct {
		Name string `json:"name"`
	} `json:"sticker_items"`

	RepliesTo *message `json:"referenced_message"`
	Forwarded []struct {
		Message message `json:"message"`
	} `json:"message_snapshots"`
}

// fromPerson is false for Discord's own notices, and for bots, which could answer us for ever.
func (m *message) fromPerson() bool {
	written := m.Type == typeDefault || m.Type == typeReply
	return written && m.Channel != 0 && m.Author.ID != 0 && !m.Author.Bot && !m.Author.System && m.Webhook == 0
}

func (m *message) inbound(bot snowflake, at setting) channels.Inbound {
	in := at.channel.place()
	in.ID, in.Time = bot.String()+":"+m.ID.String(), m.ID.time()
	in.SenderID, in.SenderName = m.Author.ID.String(), cmp.Or(m.Member.Nick, m.Author.name())
	in.Text, in.Attachments = channels.Slashed(m.words(bot, at.role)), m.files(m)

	in.Addressed = slices.ContainsFunc(m.Mentions, func(u user) bool { return u.ID == bot }) ||
		slices.Contains(m.MentionRoles, at.role) ||
		channels.IsCommand(in.Text) && !slices.ContainsFunc(m.Mentions, func(u user) bool { return u.Bot })

	if quoted := m.RepliesTo; quoted != nil && m.Type == typeReply {
		in.Quote, in.Quoted = quoted.words(0, 0), quoted.files(quoted)
		in.Addressed = in.Addressed || quoted.Author.ID == bot
	}
	// These are another's words, so they neither command nor call the bot.
	for _, forwarded := range m.Forwarded {
		in.Text = strings.TrimSpace(in.Text + "\n[forwarded]\n" + forwarded.Message.words(0, 0))
		in.Attachments = append(in.Attachments, channels.Secondhand(forwarded.Message.files(m))...)
	}
	if in.Text == "" && in.Addressed && m.Content != "" && len(in.Attachments) == 0 { // The host would drop it as empty.
		in.Text = "(mentioned you, and said no more)"
	}
	if m.Poll != nil {
		in.Unreadable = "poll"
	}
	return in
}

// words returns the text as people see it, less the mentions of a user and a role.
func (m *message) words(bot, role snowflake) string {
	text := m.Content
	if strings.Contains(text, "<@") {
		names := []string{"<@" + bot.String() + ">", "", "<@!" + bot.String() + ">", "", "<@&" + role.String() + ">", ""}
		for _, u := range m.Mentions {
			names = append(names, "<@"+u.ID.String()+">", "@"+u.name(), "<@!"+u.ID.String()+">", "@"+u.name())
		}
		text = strings.NewReplacer(names...).Replace(text)
	}
	for _, sticker := range m.Stickers {
		text += "\n[sticker: " + sticker.Name + "]"
	}
	return strings.TrimSpace(text)
}
