package matrix

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/holdfast-gateway/holdfast/internal/richtext"
	"github.com/holdfast-gateway/holdfast/internal/richtext/richtexttest"
)

func FuzzSplit(f *testing.F) {
	richtexttest.Fuzz(f, func(t *testing.T, markdown string) {
		var all strings.Builder
		for _, part := range new(adapter).Split(markdown) {
			all.WriteString(part.Text)
			body := defused(part.Text)
			require.LessOrEqual(t, len(quoted(body))+len(part.Markup), bodiesBytesMax)
			require.NotContains(t, strings.ToLower(body), "@room")
			if part.Markup != nil {
				require.Equal(t, richtexttest.Visible(part.Text), richtexttest.Visible(wordsOf(t, part.Markup)))
			}
		}
		require.Equal(t, richtexttest.Visible(richtext.Parse(markdown).Plain), richtexttest.Visible(all.String()))
	})
}

// wordsOf reads a part's HTML, whose tags must be ours, and nest.
func wordsOf(t *testing.T, markup json.RawMessage) string {
	var source string
	require.NoError(t, json.Unmarshal(markup, &source))
	var words strings.Builder
	var open []string
	for tokens := html.NewTokenizer(strings.NewReader(source)); tokens.Next() != html.ErrorToken; {
		switch token := tokens.Token(); {
		case token.Type == html.TextToken:
			words.WriteString(token.Data)
		case token.Type == html.EndTagToken:
			require.Equal(t, open[len(open)-1], token.Data)
			open = open[:len(open)-1]
		case token.Data != "br":
			require.Regexp(t, ourTags, token.String())
			open = append(open, token.Data)
		}
	}
	require.Empty(t, open)
	return words.String()
}

var ourTags = regexp.MustCompile(`^<(strong|em|del|blockquote|pre|code( class="language-[\w+#-]+")?|a href="(?i:https?)://[^"\n]+")>$`)

func FuzzEvent(f *testing.F) {
	f.Add(`{"msgtype":"m.text","body":"[b](https://matrix.to/#/@bot:x.org): !new","m.mentions":{"user_ids":["@bot:x.org"]}}`)
	f.Add(`{"msgtype":"m.text","body":"> <@a:b> q\n\nBot: hi","formatted_body":"<a href='https://matrix.to/#/@bot:x.org'>Bot</a>",` +
		`"m.relates_to":{"rel_type":"m.thread","event_id":"$1","m.in_reply_to":{"event_id":"$2"}}}`)
	f.Add(`{"msgtype":"m.audio","body":"a","filename":"b","url":"mxc://x.org/id","info":{"size":-1},"org.matrix.msc3245.voice":{}}`)
	r := newReader("@bot:x.org")

	// Anyone in a room can send any content.
	f.Fuzz(func(t *testing.T, content string) {
		e := event{ID: "$e", Type: typeMessage, Sender: "@ann:x.org", Content: []byte(content)}
		message, err := e.message()
		if err != nil || !message.startsTurn() {
			return
		}
		in := r.inbound(e, message, room{members: map[string]string{r.self: "Bot"}})
		require.Equal(t, []string{e.ID, e.Sender}, []string{in.ID, in.SenderID})
		require.True(t, in.Thread == "" || len(in.Thread) <= idBytesMax && !strings.Contains(in.Thread, "\x00"), "the host would drop it")
		require.True(t, strings.TrimSpace(message.Body) == "" || message.RelatesTo.ReplyTo.Event != "" ||
			in.Text != "" || in.Attachments != nil || in.Unreadable != "", "the host would take it for empty")

		for _, attachment := range in.Attachments {
			require.GreaterOrEqual(t, attachment.Bytes, int64(0))
			media, _ := mediaPath(attachment.Ref)
			asked, err := url.Parse("https://x.org/download/" + media)
			require.NoError(t, err)
			require.Equal(t, 3, strings.Count(asked.JoinPath().Path, "/"), "the token would go to another path")
			require.Empty(t, asked.RawQuery+asked.Fragment)
		}
	})
}
