package matrix

import (
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/channels"
)

// reader knows the ways in which clients write the bot's name.
type reader struct {
	self    string
	pill    *regexp.Regexp // a link to the bot in HTML, with its label
	link    *regexp.Regexp // the same in Markdown
	userIDs *regexp.Regexp // anything like a user id, so that a longer one is not taken for the bot's
}

func newReader(self string) reader {
	address := `https://matrix\.to/#/(?:` + regexp.QuoteMeta(self) + `|` + regexp.QuoteMeta(url.QueryEscape(self)) + `)`
	return reader{
		self:    self,
		pill:    regexp.MustCompile(`href=["']` + address + `["'][^>]*>([^<]+)</a>`),
		link:    regexp.MustCompile(`\[[^\[\]]*\]\(` + address + `\)`),
		userIDs: regexp.MustCompile(`@[\w.=/+-]+:[\w-]+(?:\.[\w-]+)*(?::\d+)?`),
	}
}

// addressed returns a message's text without the bot's mention, and whether it calls on the bot.
// name is the bot's display name in the room.
func (r reader) addressed(text string, message content, name string) (string, bool) {
	var named []string
	if message.Mentions != nil {
		named = message.Mentions.Users
	}
	called := slices.Contains(named, r.self)

	own := message.HTML
	if _, after, quotes := strings.Cut(own, "</mx-reply>"); quotes {
		own = after
	}
	rest := r.withoutID(text)
	switch pill := r.pill.FindStringSubmatch(own); {
	case rest != text:
		called = true
	case pill != nil:
		rest, called = strings.Replace(text, html.UnescapeString(pill[1]), "", 1), true
	case called && name != "" && strings.HasPrefix(text, name+":"):
		rest = text[len(name):]
	}
	// A bare mention stays, or the host would take the message for an empty one.
	if trimmed := strings.TrimSpace(strings.TrimLeft(rest, " :,：，")); rest != text && trimmed != "" {
		text = trimmed
	}

	text = channels.Slashed(text)
	return text, called || channels.IsCommand(text) && len(named) == 0
}

func (r reader) withoutID(text string) string {
	if !strings.ContainsAny(text, "@[") {
		return text
	}
	return r.userIDs.ReplaceAllStringFunc(r.link.ReplaceAllString(text, ""), func(id string) string {
		if id == r.self {
			return ""
		}
		return id
	})
}
