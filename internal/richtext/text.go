// Package richtext turns Markdown into plain text with styled spans, and cuts that
// into pieces which fit a chat message.
//
// Nothing that was written is dropped: what has no style here, such as HTML or a
// link definition, stays as it was typed. Cost is linear in the input, whatever
// its shape.
package richtext

import (
	"strings"
	"unicode"
	"unicode/utf16"
)

// Text is valid UTF-8 with styles laid over it.
type Text struct {
	Plain string
	// Spans are ordered by start, outer before inner. They nest but never cross,
	// and none lies inside another of its own style.
	Spans []Span
}

// Span styles the bytes from Start up to End.
type Span struct {
	Style      Style
	Start, End int
	URL        string // of a Link: http or https
	Language   string // of a Pre, if known
}

// Style is how a span looks.
type Style uint8

// The styles. Code and Pre hold no other span, and a Link holds no Code.
const (
	Bold Style = iota
	Italic
	Strike
	Code
	Pre
	Link
	Quote

	styleCount
)

// Units returns the length of s in UTF-16 code units.
func Units(s string) int {
	units := 0
	for _, r := range s {
		units += utf16.RuneLen(r)
	}
	return units
}

// Index returns the length in bytes of the longest start of s that has at most
// the given number of UTF-16 code units.
func Index(s string, units int) int {
	for i, r := range s {
		if units -= utf16.RuneLen(r); units < 0 {
			return i
		}
	}
	return len(s)
}

// blank reports whether s would show nothing.
func blank(s string) bool {
	const blankBraille = '\u2800'
	return !strings.ContainsFunc(s, func(r rune) bool {
		return r != blankBraille && !unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf)
	})
}
