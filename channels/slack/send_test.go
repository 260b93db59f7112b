package slack

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/channels/slack/slacktest"
)

const typicalReply = "先**重启**, see [the *guide*](https://example.org/g):\n\n```sh\na < b\n```\n\n> `<!here>`\n\n"

func TestMarkdownBecomesRichText(t *testing.T) {
	parts := new(adapter).Split(typicalReply)

	require.Len(t, parts, 1)
	require.JSONEq(t, `{"type":"rich_text","elements":[
		{"type":"rich_text_section","elements":[
			{"type":"text","text":"先"}, {"type":"text","text":"重启","style":{"bold":true}}, {"type":"text","text":", see "},
			{"type":"link","text":"the ","url":"https://example.org/g"},
			{"type":"link","text":"guide","url":"https://example.org/g","style":{"italic":true}}, {"type":"text","text":":\n"}]},
		{"type":"rich_text_preformatted","elements":[{"type":"text","text":"a < b"}]},
		{"type":"rich_text_quote","elements":[{"type":"text","text":"<!here>","style":{"code":true}}]}]}`, string(parts[0].Markup))
}

func TestEveryPartOfALongReplyIsTaken(t *testing.T) {
	w := setup(t)
	for _, each := range []string{typicalReply, "&", "字", "**a** ", "😀", "[a](https://a.b/" + strings.Repeat("c", 900) + ") "} {
		parts := w.Split(strings.Repeat(each, 30_000/len(each)))
		require.Greater(t, len(parts), 1)
		for _, part := range parts {
			outcome := w.Send(t.Context(), w.outbound(part))
			require.Equal(t, delivery.Sent, outcome.Status, outcome.Reason)
		}
	}
}

func TestRefusalsAreClassified(t *testing.T) {
	w := setup(t)
	for code, want := range map[string]delivery.Status{
		"ratelimited": delivery.Wait, "invalid_auth": delivery.Wait, "service_unavailable": delivery.Transient,
		"internal_error": delivery.Unknown, "fatal_error": delivery.Unknown, "": delivery.Unknown,
		"not_in_channel": delivery.Permanent, "is_archived": delivery.Permanent, "msg_too_long": delivery.Permanent,
	} {
		w.slack.Spoil("chat.postMessage", slacktest.Mishap{Code: code})
		require.Equal(t, want, w.Send(t.Context(), w.outbound(delivery.Part{Text: "hi"})).Status, code)
	}
}

func TestRefusedBlocksLoseTheirStylesAndThenTheirButtons(t *testing.T) {
	w := setup(t)
	part := w.Split("See [this](https://example.org).")[0]
	part.Buttons = []delivery.Button{{Label: strings.Repeat("long", 20), Command: "/deny 1"}}

	for range 2 {
		outcome := w.Send(t.Context(), w.outbound(part))
		require.Equal(t, delivery.Reshaped, outcome.Status)
		part = outcome.Instead[0]
	}

	require.Equal(t, delivery.Sent, w.Send(t.Context(), w.outbound(part)).Status)
	require.Equal(t, "See this.\nhttps://example.org", w.shown(w.ann.Chat)[0].Text)
}

func TestAnAddressOutlastsRefusedBlocksEvenIfItStartsAnother(t *testing.T) {
	part := new(adapter).Split("[page](https://a.b/c) on [the *site*](https://a.b)")[0]
	require.Equal(t, "page on the site\nhttps://a.b/c\nhttps://a.b", reshape(part, "invalid_blocks")[0].Text)
}

func TestARefusedStatusDelaysNoMessage(t *testing.T) {
	w := setup(t)
	thread := w.thread()
	route := delivery.Route{Chat: thread.Chat, Thread: thread.Thread}
	w.slack.Spoil("assistant.threads.setStatus", slacktest.Mishap{Code: "ratelimited"})

	require.Equal(t, delivery.Transient, w.Typing(t.Context(), route).Status)
	require.Equal(t, delivery.Sent, w.Typing(t.Context(), route).Status)
}

// BenchmarkSplit should show about the same MB/s at every size.
func BenchmarkSplit(b *testing.B) {
	for _, size := range []int{1000, 100_000, 1_000_000} {
		markdown := strings.Repeat(typicalReply, size/len(typicalReply))
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.SetBytes(int64(len(markdown)))
			for b.Loop() {
				new(adapter).Split(markdown)
			}
		})
	}
}
