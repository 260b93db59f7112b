// Package richtexttest is what the fuzz tests of each platform's rendering share.
package richtexttest

import (
	"hash/crc32"
	"strings"
	"testing"
	"unicode"
)

// Fuzz calls check with Markdown. That is slow at the length of several messages, so only
// one input in 64 is repeated until it passes every platform's limit.
func Fuzz(f *testing.F, check func(t *testing.T, markdown string)) {
	const longBytes = 20_000
	f.Add("# a\n> - **b *c* `d`** [e](https://x.org/(_) \"t\")\n\n```go\n  f\n```\n|a|b|\n|-|:-:|\n|中|👨‍👩‍👧|\n\n")
	f.Add("1.\t- [x] ~~a~~ &amp; \\* ![b [c](http://x.y)](http://x.z)\n\t2. <a@b.c> ``a`b`` https://a.b/c_d")
	f.Add("<b>@room</b> <!here> <@1> ||a|| &lt; \\# [a](tg://user?id=1) [\"](https://a.b/\"&gt;)\n")
	f.Add("[a](https://a.b/#&#10;#b) ](https://a.b)")
	f.Add("# **`a`**`b` *c*_d_ `` ` ``\n> ```\n> `\n")

	f.Fuzz(func(t *testing.T, markdown string) {
		if crc32.ChecksumIEEE([]byte(markdown))%64 == 1 {
			markdown = strings.Repeat(markdown, 1+longBytes/len(markdown))
		}
		check(t, markdown)
	})
}

// Visible drops what shows nothing, which a cut may lose and a platform's markup may add.
func Visible(text string) string {
	const blankBraille = '\u2800'
	return strings.Map(func(r rune) rune {
		if r == blankBraille || unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf) {
			return -1
		}
		return r
	}, text)
}

// Keeps reports whether all that is visible of text is in shown, in order, whatever was put between.
func Keeps(shown, text string) bool {
	for _, r := range Visible(text) {
		var found bool
		if _, shown, found = strings.Cut(shown, string(r)); !found {
			return false
		}
	}
	return true
}
