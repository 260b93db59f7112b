package discord

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/internal/richtext"
	"github.com/holdfast-gateway/holdfast/internal/richtext/richtexttest"
)

// shownBy reads Discord's markup, as its clients do. Whatever is markup there, and is not
// of the sorts that we write, fails the test.
func shownBy(t *testing.T, message string) string {
	var shown strings.Builder
	for lineStart, inLink := true, false; message != ""; {
		if inLink && message[0] == ']' {
			end := linkEnd.FindString(message)
			if end == "" {
				t.Fatalf("a link is broken at %q", message)
			}
			message, inLink = message[len(end):], false
			continue
		}
		token := markupToken.FindStringSubmatch(message)
		if token == nil || lineStart && heading.MatchString(message) {
			t.Fatalf("stray markup at %q", message)
		}
		shown.WriteString(strings.Join(token[1:], ""))
		lineStart, inLink = token[0] == "\n" || lineStart && token[0] == " ", inLink || token[0] == "["
		message = message[len(token[0]):]
	}
	return shown.String()
}

var (
	heading     = regexp.MustCompile(`^(#|-#|>>>)`)
	linkEnd     = regexp.MustCompile(`^\]\(<(?i:https?)://[^\s<>()]+>\)`)
	markupToken = regexp.MustCompile(`(?s)^(?:` + strings.Join([]string{
		"```[\\w+#-]*\n(.*?)```", "``([^`].*?)``", "`([^`]+)`", `\\([[:punct:]])`,
		`<((?i:https?)://[^\s<>]+)>`, `\[`, `\*`, `~~`, "(\\pL+|[^\\\\_~`|<])",
	}, "|") + ")")
)

func FuzzSplit(f *testing.F) {
	richtexttest.Fuzz(f, func(t *testing.T, markdown string) {
		var shown strings.Builder
		for _, part := range new(adapter).Split(markdown) {
			require.LessOrEqual(t, richtext.Units(part.Text), unitsMax)
			require.NotEmpty(t, strings.TrimSpace(part.Text))
			shown.WriteString(shownBy(t, part.Text))
		}

		text := richtext.Parse(markdown)
		if slices.ContainsFunc(text.Spans, func(s richtext.Span) bool { return s.Style == richtext.Link || s.Style == richtext.Quote }) {
			require.True(t, richtexttest.Keeps(shown.String(), text.Plain), "%q has lost some of %q", shown.String(), text.Plain)
		} else {
			require.Equal(t, richtexttest.Visible(text.Plain), richtexttest.Visible(shown.String()))
		}
	})
}

func FuzzEvent(f *testing.F) {
	const bot, author = 7, `"id":"9","channel_id":"2","author":{"id":"3"}`
	f.Add(`{`+author+`,"content":"<@7> !new <@4>","mentions":[{"id":"7"},{"id":"4","bot":true}],"sticker_items":[{"name":"x"}]}`, "hi")
	f.Add(`{`+author+`,"type":19,"referenced_message":{"author":{"id":"7"},"attachments":[{"id":"1","filename":"a.b","title":"图"}]}}`, "!stop")
	f.Add(`{`+author+`,"message_snapshots":[{"message":{"flags":8192,"attachments":[{"id":"1"}]}}],"poll":{}}`, "<@7> /approve")
	log, _ := logtest.NewNullLogger()

	f.Fuzz(func(t *testing.T, data, forwarded string) {
		e := parseEvent(frame[json.RawMessage]{Type: "MESSAGE_CREATE", Sequence: 5, Data: []byte(data)}, log)
		require.EqualValues(t, 5, e.sequence, "even an event that cannot be read is passed")
		m := e.message
		if m == nil || !m.fromPerson() {
			return
		}
		at := setting{channel: channelInfo{ID: m.Channel}}
		in := m.inbound(bot, at)
		require.Equal(t, []snowflake{m.Channel, m.Author.ID}, []snowflake{parseSnowflake(in.Chat), parseSnowflake(in.SenderID)})
		require.GreaterOrEqual(t, len(in.Attachments), len(m.Attachments))

		// Another's words neither command nor call the bot.
		m.Forwarded = slices.Grow(m.Forwarded, 1)[:len(m.Forwarded)+1]
		m.Forwarded[len(m.Forwarded)-1].Message = message{Content: forwarded, Mentions: []user{{ID: bot}}}
		with := m.inbound(bot, at)
		require.Equal(t, in.Addressed, with.Addressed)
		require.Equal(t, channels.IsCommand(in.Text), channels.IsCommand(with.Text))
	})
}
