package richtext

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Cut returns t in pieces of at most unitsMax UTF-16 code units and spansMax spans,
// ending each at the best break near its limit. A span that crosses a cut goes on in
// the next piece. White space at a cut is dropped, and no piece is blank.
//
// The limits must admit one character with every style on it.
func (t Text) Cut(unitsMax, spansMax int) []Text {
	var (
		pieces []Text
		open   []Span // begun in an earlier piece
		ahead  = t.Spans
	)
	for start := 0; start < len(t.Plain); {
		end := start + Index(t.Plain[start:], unitsMax)
		if room := spansMax - len(open); room < len(ahead) {
			end = min(end, ahead[room].Start)
		}
		if end < len(t.Plain) {
			end = start + breakBefore(t.Plain[start:], end-start)
		}

		for len(ahead) > 0 && ahead[0].Start < end {
			open, ahead = append(open, ahead[0]), ahead[1:]
		}
		if !blank(t.Plain[start:end]) {
			pieces = append(pieces, t.piece(start, end, open))
		}
		open = slices.DeleteFunc(open, func(span Span) bool { return span.End <= end })
		start = end
	}
	return pieces
}

// CutToFit is [Text.Cut] for a platform that counts its markup too: a piece is cut again until it fits.
func (t Text) CutToFit(unitsMax, spansMax int, fits func(Text) bool) (pieces []Text) {
	const unitsMin = 16
	for _, piece := range t.Cut(unitsMax, spansMax) {
		switch units := Units(piece.Plain); {
		case fits(piece):
			pieces = append(pieces, piece)
		case units <= unitsMin: // Only an address can be too long by now.
			pieces = append(pieces, Text{Plain: piece.Plain})
			for _, span := range piece.Spans {
				pieces = append(pieces, Text{Plain: span.URL}.CutToFit(unitsMax, spansMax, fits)...)
			}
		default:
			pieces = append(pieces, piece.CutToFit(max(units*3/4, unitsMin), spansMax, fits)...)
		}
	}
	return pieces
}

// piece trims as platforms do, so that they never move text under its spans. The
// indentation of code stays: a span that starts there protects it.
func (t Text) piece(start, end int, spans []Span) Text {
	end = start + len(strings.TrimRightFunc(t.Plain[start:end], unicode.IsSpace))
	first := end - len(strings.TrimLeftFunc(t.Plain[start:end], unicode.IsSpace))
	line := start + strings.LastIndexByte(t.Plain[start:first], '\n') + 1

	start = first
	for _, span := range spans {
		if span.Style == Pre && span.Start <= first && first < span.End {
			start = max(line, span.Start)
		}
	}

	piece := Text{Plain: t.Plain[start:end]}
	for _, span := range spans {
		span.Start, span.End = max(span.Start, start)-start, min(span.End, end)-start
		if span.Start < span.End {
			piece.Spans = append(piece.Spans, span)
		}
	}
	return piece
}

// breakBefore returns where to end a piece of s that may not pass limit. It looks
// only at the later half, so that no piece is needlessly short.
func breakBefore(s string, limit int) int {
	from := limit / 2
	for _, endings := range [][]string{
		{"\n\n"},
		{"\n"},
		{". ", "! ", "? ", "。", "！", "？", "।"},
		{" ", "\t", "，", "、", "；"},
	} {
		best := 0
		for _, ending := range endings {
			if i := strings.LastIndex(s[from:limit], ending); i >= 0 {
				best = max(best, from+i+len(ending))
			}
		}
		if best > 0 {
			return best
		}
	}
	return graphemeBefore(s, limit)
}

// graphemeBefore returns the last end of a visible character at or before limit,
// or limit if one character fills it all.
func graphemeBefore(s string, limit int) int {
	// A letter is never part of an emoji sequence, so counting can start at one.
	end := max(0, strings.LastIndexFunc(s[:limit], unicode.IsLetter))
	rest, state := s[end:min(len(s), limit+utf8.UTFMax)], -1
	for rest != "" {
		var grapheme string
		grapheme, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
		if end+len(grapheme) > limit {
			break
		}
		end += len(grapheme)
	}
	return cmp.Or(end, limit)
}
