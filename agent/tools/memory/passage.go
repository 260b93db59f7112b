package memory

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/holdfast-gateway/holdfast/internal/runes"
)

const (
	passageBytesMin = 200
	passageBytesMax = 1600
)

// passage is a part of a note that is ranked by itself.
type passage struct {
	line int // where it starts, from 1
	text string
}

// split cuts a note into passages. All but the last have at least passageBytesMin.
func split(text string) []passage {
	var passages []passage
	for line := 1; text != ""; {
		end := passageEnd(text)
		passages = append(passages, passage{line, text[:end]})
		line, text = line+strings.Count(text[:end], "\n"), text[end:]
	}
	return passages
}

// passageEnd prefers to cut before a heading, then between lines, then between words.
func passageEnd(text string) int {
	if len(text) <= passageBytesMax {
		return len(text)
	}
	limit := runes.Start(text, passageBytesMax)
	window := text[passageBytesMin:limit]

	if i := strings.LastIndex(window, "\n#"); i >= 0 {
		return passageBytesMin + i + 1
	}
	if i := strings.LastIndexByte(window, '\n'); i >= 0 {
		return passageBytesMin + i + 1
	}
	if i := strings.LastIndexFunc(window, isBreak); i >= 0 {
		_, size := utf8.DecodeRuneInString(window[i:])
		return passageBytesMin + i + size
	}
	return limit
}

// isBreak is true between words, and between the clauses of Chinese and Japanese.
func isBreak(r rune) bool {
	return unicode.IsSpace(r) || r >= utf8.RuneSelf && unicode.IsPunct(r)
}
