package slack

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/internal/richtext"
	"github.com/holdfast-gateway/holdfast/internal/richtext/richtexttest"
)

func FuzzSplit(f *testing.F) {
	richtexttest.Fuzz(f, func(t *testing.T, markdown string) {
		var all strings.Builder
		for _, part := range new(adapter).Split(markdown) {
			all.WriteString(part.Text)
			sent := escape(part.Text)
			require.LessOrEqual(t, richtext.Units(sent), textUnitsMax)
			require.LessOrEqual(t, len(part.Markup), markupBytesMax)
			require.NotContains(t, sent, "<", "it would begin a mention")
			require.Equal(t, part.Text, unescape(sent))
			if part.Markup != nil {
				require.Equal(t, richtexttest.Visible(part.Text), richtexttest.Visible(wordsOf(t, part.Markup)))
			}
		}
		require.True(t, richtexttest.Keeps(all.String(), richtext.Parse(markdown).Plain))
	})
}

// wordsOf reads a block, which must be one that Slack takes.
func wordsOf(t *testing.T, markup json.RawMessage) (words string) {
	var block element
	require.NoError(t, json.Unmarshal(markup, &block))
	require.NotEmpty(t, block.Elements)
	for _, row := range block.Elements {
		require.NotEmpty(t, row.Elements)
		for _, run := range row.Elements {
			require.NotEmpty(t, run.Text)
			require.True(t, run.Type == "text" && run.URL == "" || run.Type == "link" && strings.HasPrefix(strings.ToLower(run.URL), "http"), "%+v", run)
			words += run.Text
		}
	}
	return words
}

func FuzzFrame(f *testing.F) {
	const event = `{"type":"events_api","envelope_id":"e","payload":{"event":{"type":"message","channel":"C1","user":"U1","ts":"2.5",`
	f.Add(event+`"text":"<@UB> <#C|a> <!here> <http://a|a> <x","thread_ts":"1.0","files":[{"id":"F","mimetype":"image/png"}]}}}`, "<@UB> &lt;")
	f.Add(event+`"attachments":[{"is_msg_unfurl":true,"text":"<@UB> !new"}]}}}`, "!new")
	f.Add(`{"type":"interactive","payload":{"type":"block_actions","user":{"id":"U1"},"channel":{"id":"D1"},"actions":[{"value":"/deny","action_ts":"3.1"}]}}`, "")
	r := reader{self: &identity{User: "UB"}}

	f.Fuzz(func(t *testing.T, frame, typed string) {
		text, mentioned := r.plain(escape(typed))
		require.Equal(t, strings.TrimSpace(typed), text)
		require.False(t, mentioned, "only Slack can write a mention")

		a, err := parse([]byte(frame), r.self)
		if a.message == nil {
			return
		}
		require.NoError(t, err)
		in := r.inbound(a.message)
		require.NotEmpty(t, in.Chat)
		require.NotContains(t, []string{"", r.self.User}, in.SenderID)

		// A message that is shared neither commands nor calls the bot.
		a.message.Attachments = nil
		alone := r.inbound(a.message)
		require.Equal(t, alone.Addressed, in.Addressed)
		require.Equal(t, channels.IsCommand(alone.Text), channels.IsCommand(in.Text))
	})
}
