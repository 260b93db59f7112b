package memory

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/holdfast-gateway/holdfast/internal/runes"
)

// snippet is the part of a passage that is shown.
type snippet struct {
	first, last int // lines
	text        string
}

type match struct {
	term   string
	offset int
}

// snippetOf returns about size bytes of p, around where the most telling terms are.
func snippetOf(p passage, weights map[string]float64, size int, words *analyzer) snippet {
	var matches []match
	for term, offset := range words.terms(p.text) {
		if weights[term] > 0 {
			matches = append(matches, match{term, offset})
		}
	}
	from, to := densest(matches, weights, size/2)
	from, to = runes.Start(p.text, from), runes.Start(p.text, to)

	window := max(min(from-(size-(to-from))/3, len(p.text)-size), 0)
	start, end := runes.Start(p.text, window), runes.Start(p.text, window+size)
	start, end = tidyStart(p.text, start, from), tidyEnd(p.text, to, end)

	shown := strings.TrimLeftFunc(p.text[start:end], unicode.IsSpace)
	first := p.line + strings.Count(p.text[:end-len(shown)], "\n")
	shown = strings.TrimRightFunc(shown, unicode.IsSpace)

	if start > 0 && p.text[start-1] != '\n' {
		shown = "…" + shown
	}
	if end < len(p.text) && p.text[end] != '\n' {
		shown += "…"
	}
	shown = strings.NewReplacer("\r\n", "\n", "\r", " ").Replace(shown) // As for read, a CR alone ends no line.
	return snippet{first, first + strings.Count(shown, "\n"), shown}
}

// densest returns the first and last match of the stretch, at most size long, whose
// distinct terms weigh most.
func densest(matches []match, weights map[string]float64, size int) (from, to int) {
	var most float64
	seen := map[string]bool{}
	for i, first := range matches {
		clear(seen)
		var sum float64
		for _, m := range matches[i:] {
			if m.offset-first.offset > size {
				break
			}
			if seen[m.term] {
				continue
			}
			seen[m.term] = true
			if sum += weights[m.term]; sum > most {
				most, from, to = sum, first.offset, max(m.offset, first.offset)
			}
		}
	}
	return from, to
}

// tidyStart moves start on to the start of a line, or else of a word, but not past limit.
func tidyStart(text string, start, limit int) int {
	if start == 0 || text[start-1] == '\n' {
		return start
	}
	if i := strings.IndexByte(text[start:limit], '\n'); i >= 0 {
		return start + i + 1
	}
	if i := strings.IndexFunc(text[start:limit], isBreak); i >= 0 {
		_, size := utf8.DecodeRuneInString(text[start+i:])
		return start + i + size
	}
	return start
}

// tidyEnd moves end back to the end of a line, or else of a word, but not past limit.
func tidyEnd(text string, limit, end int) int {
	if end == len(text) || text[end] == '\n' {
		return end
	}
	if i := strings.LastIndexByte(text[limit:end], '\n'); i >= 0 {
		return limit + i
	}
	if i := strings.LastIndexFunc(text[limit:end], isBreak); i >= 0 {
		return limit + i
	}
	return end
}
