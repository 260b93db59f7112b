package richtext

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func TestCut(t *testing.T) {
	const family = "👨‍👩‍👧"
	for _, test := range []struct {
		name, markdown string
		want           []string
	}{
		{"at a paragraph", "one two three\n\nfo\nur five six", []string{"one two three", "fo\nur five six"}},
		{"at a line", "one two three\nfo. ur five six", []string{"one two three", "fo. ur five six"}},
		{"at a sentence", "one two three. Fo ur five six", []string{"one two three.", "Fo ur five six"}},
		{"at a Chinese sentence", "一二三四五六七八九十一二。一二三，四五六七八九", []string{"一二三四五六七八九十一二。", "一二三，四五六七八九"}},
		{"at a word", "one two three fourfivesix", []string{"one two three", "fourfivesix"}},
		{"between emoji", "a" + family + family + family, []string{"a" + family + family, family}},
		{"between flags", "ab" + strings.Repeat("🇨🇳", 5), []string{"ab🇨🇳🇨🇳🇨🇳🇨🇳", "🇨🇳"}},
		{"reopening styles", "**one two *three fourfive* six**", []string{"{b:one two {i:three}}", "{b:{i:fourfive} six}"}},
		{"keeping indentation", "```c\nif (a) { call\n    second();\n```", []string{"{pre c:if (a) { call}", "{pre c:    second();}"}},
		{"at the limit on spans", strings.Repeat("`a`,", 9), []string{strings.Repeat("{code:a},", 8), "{code:a},"}},
		{"nothing", " \n\u200b\t", nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			var got []string
			for _, piece := range Parse(test.markdown).Cut(20, 8) {
				got = append(got, show(piece))
			}
			require.Equal(t, test.want, got)
		})
	}
}

// checkCut requires well-formed pieces within their limits that add up to the text.
func checkCut(t *testing.T, text Text, unitsMax, spansMax int) {
	t.Helper()
	checkSpans(t, text)

	var all strings.Builder
	for _, piece := range text.Cut(unitsMax, spansMax) {
		require.False(t, blank(piece.Plain))
		require.LessOrEqual(t, Units(piece.Plain), unitsMax)
		require.LessOrEqual(t, len(piece.Spans), spansMax)
		checkSpans(t, piece)
		all.WriteString(piece.Plain)
	}
	require.Equal(t, visible(text.Plain), visible(all.String()))
}

func checkSpans(t *testing.T, text Text) {
	t.Helper()
	require.True(t, utf8.ValidString(text.Plain))

	var open []Span
	for i, span := range text.Spans {
		require.True(t, 0 <= span.Start && span.Start < span.End && span.End <= len(text.Plain), "bounds of %v", span)
		require.True(t, utf8.ValidString(text.Plain[span.Start:span.End]))
		require.True(t, i == 0 || text.Spans[i-1].Start <= span.Start, "order")

		for len(open) > 0 && open[len(open)-1].End <= span.Start {
			open = open[:len(open)-1]
		}
		for _, outer := range open {
			require.True(t, span.End <= outer.End, "%v crosses %v", span, outer)
			require.NotContains(t, []Style{span.Style, Code, Pre}, outer.Style)
		}
		open = append(open, span)
	}
}

func visible(s string) string {
	return strings.Map(func(r rune) rune {
		if blank(string(r)) {
			return -1
		}
		return r
	}, s)
}

func TestNoWordIsLostInAnyMixOfMarks(t *testing.T) {
	pieces := []string{
		" ", " ", "\n", "\n", "\n\n", "\r\n", "\t", "    ", "*", "**", "_", "~~", "`", "\n```\n", "\n```", "[", "]", "](", ")",
		"![", "](https://x.org)", "]: ", ` "`, `"`, "<", ">", "\n> ", "\n- ", "\n  - ", "\n1. ", "- [x] ", "\n# ", "\n---\n",
		"|", "\n|-|-|\n", "|\n-|\n", `\`, "&amp;", "<!--", "中文：", "👨‍👩‍👧", "🇨🇳", "e\u0301", "\x00", "\xff",
	}
	word := regexp.MustCompile(`w\d+w`)

	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 0))
		var markdown strings.Builder
		for i := range random.IntN(120) {
			if markdown.WriteString(pieces[random.IntN(len(pieces))]); random.IntN(3) == 0 {
				fmt.Fprintf(&markdown, "w%dw", i)
			}
		}

		text := Parse(markdown.String())
		kept := text.Plain
		for _, span := range text.Spans {
			kept += span.URL + span.Language
		}
		for _, want := range word.FindAllString(markdown.String(), -1) {
			require.Contains(t, kept, want, "seed %d: %q", seed, markdown.String())
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { checkCut(t, text, 8+random.IntN(100), 8) })
	}
}

func FuzzParseAndCut(f *testing.F) {
	f.Add("# a\n> - **b *c* `d`** [e](https://x.org \"t\")\n\n```go\n  f\n```\n|a|b|\n|-|:-:|\n|中|👨‍👩‍👧|", uint8(10))
	f.Add("1.\t- [x] ~~a~~ &amp; \\* ![b [c](http://x.y)](http://x.z)\n\t2. <a@b.c>", uint8(0))

	f.Fuzz(func(t *testing.T, markdown string, units uint8) {
		checkCut(t, Parse(markdown), 2+int(units), 8)
	})
}
