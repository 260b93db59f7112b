// Package runes makes text of bytes that were cut, or that may not be UTF-8.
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
