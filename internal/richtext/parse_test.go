package richtext

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// show writes spans as tags around their text.
func show(text Text) string {
	names := []string{Bold: "b", Italic: "i", Strike: "s", Code: "code", Pre: "pre", Link: "a", Quote: "q"}
	opens, closes := map[int]string{}, map[int]string{}
	for _, span := range text.Spans {
		opens[span.Start] += "{" + strings.TrimSpace(names[span.Style]+" "+span.URL+span.Language) + ":"
		closes[span.End] += "}"
	}
	var out strings.Builder
	for i, r := range text.Plain {
		out.WriteString(closes[i] + opens[i] + string(r))
	}
	return out.String() + closes[len(text.Plain)]
}

func TestParse(t *testing.T) {
	for _, test := range []struct{ name, markdown, want string }{
		{"plain", "Hello, 世界!", "Hello, 世界!"},
		{"styles", "**b** *i* _i_ ~~s~~ `c`", "{b:b} {i:i} {i:i} {s:s} {code:c}"},
		{"nested styles", "***both*** **a *b* c**", "{i:{b:both}} {b:a {i:b} c}"},
		{"crossed styles", "**bold _both** italic_", "{b:bold _both} italic_"},
		{"unclosed marks", "**a `b [c](", "**a `b [c]("},
		{"Chinese bold", "**中文：**文字和**“引号”**之后", "{b:中文：}文字和{b:“引号”}之后"},
		{"Chinese bold before a digit", "**价格：**100", "{b:价格：}100"},
		{"arithmetic", "2*3*4, a*b*c, 2**8 or 3**2", "2*3*4, a*b*c, 2**8 or 3**2"},
		{"ranges", "1~2天，3~4天, ~5 or ~6", "1~2天，3~4天, ~5 or ~6"},
		{"names", "snake_case_name", "snake_case_name"},
		{"single line ends", "a\nb  \nc\\\nd\n\n\n\ne", "a\nb\nc\nd\n\ne"},
		{"BOM and CRLF", "\uFEFF# a\r\n\r\n```\r\nb\r\nc\r\n```\r\n", "{b:a}\n\n{pre:b\nc}"},
		{"bad UTF-8", "a\xffb", "a\uFFFDb"},
		{"escapes", `\*a\* \&amp; &amp;lt; &#x4e2d; &nope; C:\dir`, `*a* &amp; &lt; 中 &nope; C:\dir`},
		{"code is verbatim", "`a\\*&amp;`", `{code:a\*&amp;}`},
		{"HTML", "<div>\n<b>a</b> <!-- c --> List<T>\n</div>", "<div>\n<b>a</b> <!-- c --> List<T>\n</div>"},
		{"headings", "# One **x**\ntext\n\nTwo\n---", "{b:One x}\n\ntext\n\n{b:Two}"},
		{"rule", "a\n\n***\n\nb", "a\n\n———\n\nb"},
		{"marks alone", "#", "#"},

		{"fence", "```go\n\tif a {\n\n\t}\n```", "{pre go:\tif a {\n\n\t}}"},
		{"unclosed fence", "a\n```\nb", "a\n\n{pre:b}"},
		{"fence with words", "```sh run this\nls\n```", "sh run this\n{pre sh:ls}"},
		{"indented code", "a\n\n    b", "a\n\n{pre:b}"},

		{"link", "[a **b** `c`](https://x.org/?a=1&copy=2)", "{a https://x.org/?a=1&copy=2:a {b:b} c}"},
		{"link with a title", `[a](https://x.org "t")`, "{a https://x.org:a} (t)"},
		{"link with no label", "![](https://x.org/a.png)", "https://x.org/a.png"},
		{"image", "![cat](https://x.org/a.png)", "{a https://x.org/a.png:cat}"},
		{"link to a user", "[you](tg://user?id=1)", "you (tg://user?id=1)"},
		{"link to a file", "[main](/src/main.go) [x](http://localhost:1)", "main (/src/main.go) x (http://localhost:1)"},
		{"link with a line end", "[a](https://x.org/#&#10;b)", "a (https://x.org/#\nb)"},
		{"link to mail", "[a@x.org](mailto:a@x.org) [me](mailto:a@x.org)", "a@x.org me (a@x.org)"},
		{"bare addresses", "<https://x.org> https://x.org/a_b_c", "https://x.org https://x.org/a_b_c"},
		{"definitions", "a[^1] [b][2]\n\n[^1]: note\n[2]: https://x.org", "a[^1] [b][2]\n\n[^1]: note\n[2]: https://x.org"},

		{"quote", "> a\n> b\n>\n> > c\n\nd", "{q:a\nb\n\n> c}\n\nd"},
		{"nested list", "- a\n  - b\n    c\n- d", "• a\n   • b\n      c\n• d"},
		{"loose list", "- a\n\n- b", "• a\n\n• b"},
		{"numbers kept", "3. a\n7. b", "3. a\n7. b"},
		{"numbers counted", "1) a\n1) b", "1) a\n2) b"},
		{"a number alone", "42.", "42. "},
		{"tasks", "- [ ] a\n- [x] b\n- [y] c", "☐ a\n☑ b\n• [y] c"},
		{"code in a list", "1. a\n   ```\n   b\n   ```\n2. c", "1. a\n{pre:b}\n2. c"},

		{
			"table",
			"Prices:\n| Name | Cost |\n|---|--:|\n| 苹果汁 | 5 |\n| **a**\\|b | 10 | extra |",
			"Prices:\n{pre:Name   | Cost\n-------+-----\n苹果汁 |    5\na|b    |   10 | extra}",
		},
		{"link in a table", "a|\n-|\n[b](https://x.org)", "{pre:a\n-----------------\nb (https://x.org)}"},
	} {
		t.Run(test.name, func(t *testing.T) {
			require.Equal(t, test.want, show(Parse(test.markdown)))
		})
	}
}

func TestALongParagraphKeepsAllItsStyles(t *testing.T) {
	for _, gap := range []string{" ", "\n"} {
		text := Parse(strings.Repeat("**a b** c"+gap, 2000))

		require.Equal(t, strings.TrimSpace(strings.Repeat("a b c"+gap, 2000)), text.Plain)
		require.Len(t, text.Spans, 2000)
	}
}

func TestMarkersPastTheNestingLimitAreText(t *testing.T) {
	text := Parse(strings.Repeat("- ", nestingMax+2) + "deep")

	require.Equal(t, strings.Repeat("• ", nestingMax)+"- - deep", text.Plain)
}
