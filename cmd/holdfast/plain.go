package main

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// stripper removes terminal control sequences, and all control characters but
// tab and line feed, from a text that may come in pieces. Whatever its state, it
// passes no control character, so no split can smuggle one through.
type stripper int

const (
	inText     stripper = iota
	inEscape            // after ESC
	inSequence          // after ESC [, up to a final byte
	inString            // after ESC ] and the like, up to a terminator
)

func (s *stripper) strip(piece string) string {
	return strings.Map(func(r rune) rune {
		if s.keeps(r) {
			return r
		}
		return -1
	}, piece)
}

func (s *stripper) keeps(r rune) bool {
	switch {
	case r == '\n': // A sequence that is never closed hides no more than its line.
		*s = inText
		return true
	case r == '\x1b':
		*s = inEscape
	case r == '\u009b', *s == inEscape && r == '[':
		*s = inSequence
	case r == '\u009d', *s == inEscape && strings.ContainsRune("]PX^_", r):
		*s = inString
	case *s == inString:
		if r == '\a' || r == '\u009c' {
			*s = inText
		}
	case *s == inText, r < ' ', r > '~':
		*s = inText
		return r == '\t' || !unicode.IsControl(r)
	case r >= '@', *s == inEscape && r >= '0':
		*s = inText
	}
	return false
}

// plain makes text from a user or a model safe to print.
func plain(text string) string {
	if simple(text, "\n") {
		return text
	}
	return new(stripper).strip(text)
}

// simple reports whether a text is all printable ASCII, apart from some other bytes.
// Most are, and need no look at each character's class or width.
func simple(text, others string) bool {
	for i := range len(text) {
		if b := text[i]; (b < ' ' || b > '~') && strings.IndexByte(others, b) < 0 {
			return false
		}
	}
	return true
}

// width returns the columns that a line takes on a terminal.
func width(line string) int {
	if simple(line, "") {
		return len(line)
	}
	return uniseg.StringWidth(line)
}

// oneLine is [plain] for text that shares its line, which it must neither break nor reorder.
func oneLine(text string) string {
	if simple(text, "") {
		return text
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t', r == '\u2028', r == '\u2029':
			return ' '
		case unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, plain(text))
}

// escaped is for text that a person must see all of, such as a call to approve. It
// spells out, as JSON does, each character that would hide or reorder any of it.
func escaped(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// brief is [oneLine], cut to fit an aside or a table's last cell.
func brief(text string) string {
	const columns = 76
	text = oneLine(text)
	if head := fitting(text, columns); head != text {
		return fitting(head, columns-1) + "…"
	}
	return text
}

// fitting returns as many whole characters from the start of a line as fit a width.
func fitting(line string, columns int) string {
	for characters := uniseg.NewGraphemes(line); characters.Next(); {
		if columns -= characters.Width(); columns < 0 {
			start, _ := characters.Positions()
			return line[:start]
		}
	}
	return line
}
