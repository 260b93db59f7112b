package richtext

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/internal/richtext/richtexttest"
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
		if blank(piece.Plain) || Units(piece.Plain) > unitsMax || len(piece.Spans) > spansMax {
			t.Fatalf("%+v is blank, or over %d units or %d spans", piece, unitsMax, spansMax)
		}
		checkSpans(t, piece)
		all.WriteString(piece.Plain)
	}
	require.Equal(t, richtexttest.Visible(text.Plain), richtexttest.Visible(all.String()))
}

// checkSpans is called for every piece, so it builds a message only for a failure.
func checkSpans(t *testing.T, text Text) {
	if !utf8.ValidString(text.Plain) {
		t.Fatalf("%q is not UTF-8", text.Plain)
	}
	var open []Span
	for i, span := range text.Spans {
		switch {
		case span.Start < 0 || span.Start >= span.End || span.End > len(text.Plain) || !utf8.ValidString(text.Plain[span.Start:span.End]):
			t.Fatalf("%v is no stretch of %q", span, text.Plain)
		case i > 0 && text.Spans[i-1].Start > span.Start:
			t.Fatalf("%v are out of order", text.Spans)
		}

		for len(open) > 0 && open[len(open)-1].End <= span.Start {
			open = open[:len(open)-1]
		}
		for _, outer := range open {
			if span.End > outer.End || outer.Style == span.Style || outer.Style == Code || outer.Style == Pre {
				t.Fatalf("%v cannot lie in %v", span, outer)
			}
		}
		open = append(open, span)
	}
}

var numberedWord = regexp.MustCompile(`w\d+w`)

func requireWordsKept(t *testing.T, markdown string, text Text) {
	t.Helper()
	kept := text.Plain
	for _, span := range text.Spans {
		kept += span.URL + span.Language
	}
	for _, want := range numberedWord.FindAllString(markdown, -1) {
		require.Contains(t, kept, want, "of %q", markdown)
	}
}

func TestNoWordIsLostInAnyMixOfMarks(t *testing.T) {
	pieces := []string{
		" ", " ", "\n", "\n", "\n\n", "\r\n", "\t", "    ", "*", "**", "_", "~~", "`", "\n```\n", "\n```", "[", "]", "](", ")",
		"![", "](https://x.org)", "]: ", ` "`, `"`, "<", ">", "\n> ", "\n- ", "\n  - ", "\n1. ", "- [x] ", "\n# ", "\n---\n",
		"|", "\n|-|-|\n", "|\n-|\n", `\`, "&amp;", "<!--", "中文：", "👨‍👩‍👧", "🇨🇳", "e\u0301", "\x00", "\xff",
	}

	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 0))
		var markdown strings.Builder
		for i := range random.IntN(120) {
			if markdown.WriteString(pieces[random.IntN(len(pieces))]); random.IntN(3) == 0 {
				fmt.Fprintf(&markdown, "w%dw", i)
			}
		}

		text := Parse(markdown.String())
		requireWordsKept(t, markdown.String(), text)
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

// FuzzNoWordIsLost makes a word of its own of each w.
func FuzzNoWordIsLost(f *testing.F) {
	f.Add("# w\n> - **w *w* `w`** [w](https://x.w \"w\")\n\n```w w\n  w\n```\n|w|w|\n|-|:-:|\n|w|w|w\n\n[w]: w\n<w>\n1.\t- [x] ![w](w)")
	f.Add(strings.Repeat("*w* ", 200) + "\n     w\\\n\fw &amp;w")

	f.Fuzz(func(t *testing.T, shape string) {
		var markdown strings.Builder
		for i, between := range strings.Split(shape, "w") {
			if i > 0 {
				fmt.Fprintf(&markdown, "w%dw", i)
			}
			markdown.WriteString(between)
		}
		requireWordsKept(t, markdown.String(), Parse(markdown.String()))
	})
}
