package telegram

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/internal/richtext"
	"github.com/holdfast-gateway/holdfast/internal/richtext/richtexttest"
)

func FuzzSplit(f *testing.F) {
	richtexttest.Fuzz(f, func(t *testing.T, markdown string) {
		text := richtext.Parse(markdown)
		var all strings.Builder
		for _, part := range new(adapter).Split(markdown) {
			all.WriteString(part.Text)
			requireTaken(t, part)
			require.Equal(t, part, encode(decode(part)))
		}
		require.Equal(t, richtexttest.Visible(text.Plain), richtexttest.Visible(all.String()))
		requireTaken(t, encode(ending(text)))
	})
}

// requireTaken checks a part against the Bot API's limits.
func requireTaken(t *testing.T, part delivery.Part) {
	units := utf16.Encode([]rune(part.Text))
	require.LessOrEqual(t, len(units), unitsMax)
	if part.Markup == nil {
		return
	}
	var entities []entity
	require.NoError(t, json.Unmarshal(part.Markup, &entities))
	require.LessOrEqual(t, len(entities), entitiesMax)
	for _, e := range entities {
		require.True(t, e.Offset >= 0 && e.Length > 0 && e.Offset+e.Length <= len(units), "%+v is outside its text", e)
		require.Contains(t, part.Text, string(utf16.Decode(units[e.Offset:e.Offset+e.Length])), "%+v splits a character", e)
		require.True(t, e.URL == "" || strings.HasPrefix(strings.ToLower(e.URL), "http"), "%+v could ping someone", e)
	}
}

func FuzzMessage(f *testing.F) {
	const from = `{"message_id":1,"chat":{"id":-5},"from":{"id":3},`
	f.Add(from+`"text":"@bot /new@bot 😀 a","entities":[{"type":"bot_command","offset":5,"length":8}]}`, 14, 2)
	f.Add(from+`"caption":"/stop","forward_origin":{},"voice":{"file_id":"v"},"caption_entities":[{"type":"bot_command","length":5}]}`, -1, 9)
	f.Add(from+`"photo":[{"file_id":"p","width":9}],"reply_to_message":{"from":{"id":7},"sticker":{"emoji":"x"}}}`, 0, 0)
	bot := user{ID: 7, Username: "bot"}

	f.Fuzz(func(t *testing.T, data string, offset, length int) {
		var m message
		if json.Unmarshal([]byte(data), &m) != nil || !m.fromPerson() {
			return
		}
		m.Entities = append(m.Entities, entity{Type: "text_link", Offset: offset, Length: length, URL: "https://x.org"})
		in := m.inbound(bot)
		require.True(t, utf8.ValidString(in.Text) && utf8.ValidString(in.Quote))

		text, entities := m.body()
		_, _, commandEnd := leadingCommand(text, entities, bot)
		require.True(t, richtexttest.Keeps(in.Text, text[commandEnd:]), "%q has lost some of %q", in.Text, text)
		if m.Forwarded { // Another's words neither command nor call the bot.
			require.False(t, channels.IsCommand(in.Text))
			require.False(t, in.Addressed && m.ReplyTo == nil)
			require.False(t, slices.ContainsFunc(in.Attachments, func(a agent.Attachment) bool { return a.Kind == agent.Voice }))
		}
	})
}
