package importer

import (
	"regexp"
	"strings"
)

const telegram = "telegram"

// platform is how OpenClaw and Holdfast each name things on one chat service.
type platform struct {
	name string
	// The keys of an account's token and address, and the variable that stands in for the token.
	tokenKey, addressKey, variable string
	senders, chats                 *regexp.Regexp
}

func platforms() []platform {
	is := func(pattern string) *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")$") }
	return []platform{
		{"discord", "token", "", "DISCORD_BOT_TOKEN", is(`\d+`), is(`\d+`)},
		{"matrix", "accessToken", "homeserver", "MATRIX_ACCESS_TOKEN", is(`@[^\s,:$]+:[\w.:\[\]-]+`), is(`![^\s,=$]+`)},
		{"slack", "botToken", "", "SLACK_BOT_TOKEN", is(`[UW][A-Z]*\d[A-Z\d]*`), is(`[CGD][A-Z]*\d[A-Z\d]*`)},
		{telegram, "botToken", "apiRoot", "TELEGRAM_BOT_TOKEN", is(`\d+`), is(`-?\d+`)},
	}
}

// bare returns an id without what OpenClaw allows around it.
func (p platform) bare(id string) string {
	id = strings.TrimSpace(id)
	for _, prefix := range []string{p.name + ":", "user:", "channel:", "group:", "room:", "<@!", "<@"} {
		if len(id) > len(prefix) && strings.EqualFold(id[:len(prefix)], prefix) {
			id = id[len(prefix):]
		}
	}
	switch id = strings.TrimSuffix(id, ">"); p.name {
	case telegram:
		return strings.TrimPrefix(id, "tg:")
	case "slack":
		return strings.ToUpper(id)
	}
	return id
}

// sender returns an id as the adapter gives it. A name is none, since anyone can take one.
func (p platform) sender(id string) (string, bool) {
	id = p.bare(id)
	return id, p.senders.MatchString(id)
}

func (p platform) chat(id string) (string, bool) {
	id = p.bare(id)
	return id, p.chats.MatchString(id)
}
