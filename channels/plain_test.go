package channels

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/internal/richtext"
	"github.com/holdfast-gateway/holdfast/internal/richtext/richtexttest"
)

func texts(p Plain, markdown string) (all []string) {
	for _, part := range p.Split(markdown) {
		all = append(all, part.Text)
	}
	return all
}

func TestPlainTextLosesItsMarkupAndKeepsItsAddresses(t *testing.T) {
	require.Equal(t, []string{"See the guide (https://example.com/a) or https://example.com/b."},
		texts(Plain{}, "**See** [the guide](https://example.com/a) or <https://example.com/b>."))
	require.Equal(t, []string{"one", "two", "three"}, texts(Plain{Lines: true}, "one\r\n\r\n```\ntwo\rthree\n```"))
	require.Empty(t, texts(Plain{}, " \n"))
}

func TestPlainTextIsCutByBytesAndArrivesWhole(t *testing.T) {
	text := strings.Repeat("汉字和🙂", 500)
	parts := texts(Plain{BytesMax: 100}, text)
	for _, part := range parts {
		require.LessOrEqual(t, len(part), 100)
		require.True(t, utf8.ValidString(part))
	}
	require.Equal(t, text, strings.Join(parts, ""))
	require.Less(t, len(parts), 2*len(text)/100)
}

func FuzzPlain(f *testing.F) {
	richtexttest.Fuzz(f, func(t *testing.T, markdown string) {
		const limit = 350
		parts := texts(Plain{BytesMax: limit, Lines: true}, markdown)
		for _, part := range parts {
			require.LessOrEqual(t, len(part), limit)
			require.True(t, utf8.ValidString(part))
			require.False(t, strings.ContainsAny(part, "\r\n"), "a second line would be a command of its own")
		}

		text, all := richtext.Parse(markdown), strings.Join(parts, "")
		require.True(t, richtexttest.Keeps(all, text.Plain))
		if i := slices.IndexFunc(text.Spans, func(s richtext.Span) bool { return s.Style == richtext.Link }); i >= 0 {
			require.Contains(t, richtexttest.Visible(all), richtexttest.Visible(text.Spans[i].URL))
		}
	})
}
