// Package runes cuts text between characters, and makes text of bytes that may not be UTF-8.
package runes

import (
	"strings"
	"unicode/utf8"
)

// Valid replaces what is not UTF-8, and never makes the text longer.
func Valid(text []byte) string {
	return strings.ToValidUTF8(string(text), "?")
}

// TrimPartial drops a character that a cut has left unfinished.
func TrimPartial(text []byte) []byte {
	for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			return text[:i]
		}
	}
	return text
}

// Start returns where the character at i starts, or the nearer end of text.
func Start(text string, i int) int {
	i = min(max(i, 0), len(text))
	for 0 < i && i < len(text) && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}

// Prefix returns the whole characters in the first so many bytes of text.
func Prefix(text string, bytes int) string { return text[:Start(text, bytes)] }

// Suffix returns the whole characters in the last so many bytes of text.
func Suffix(text string, bytes int) string {
	start := max(len(text)-bytes, 0)
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:]
}
