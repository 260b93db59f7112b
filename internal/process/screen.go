package process

import "unicode/utf8"

const (
	escape = 0x1b

	lineBytesMax = 16 << 10 // a longer line can no longer be drawn over
	// A sequence is given up on past this, so that a stray escape cannot hide all that follows.
	sequenceBytesMax = 4 << 10
)

// screen turns what is sent to a terminal into plain lines. It drops escape sequences
// and keeps the last drawing of each line. It does not follow the cursor up or down.
type screen struct {
	line     []byte
	returned bool   // the cursor is back at the start, so new text replaces the line
	sequence []byte // an unfinished one, from its escape on
}

func (s *screen) draw(p []byte, lines *clipped) {
	for _, b := range p {
		switch {
		case b == '\n':
			s.line, s.sequence = append(s.line, b), s.sequence[:0]
			s.flush(lines)
		case len(s.sequence) > 0 || b == escape:
			s.extend(b)
		case b == '\r':
			s.returned = true
		case b == '\b':
			_, size := utf8.DecodeLastRune(s.line)
			s.line = s.line[:len(s.line)-size]
		case b >= ' ' && b != 0x7f || b == '\t':
			s.erase()
			if s.line = append(s.line, b); len(s.line) >= lineBytesMax {
				s.flush(lines)
			}
		}
	}
}

// flush passes on the line so far, which may be a prompt.
func (s *screen) flush(lines *clipped) {
	lines.add(s.line)
	s.line = s.line[:0]
}

// erase clears from the cursor to the end of the line.
func (s *screen) erase() {
	if s.returned {
		s.line, s.returned = s.line[:0], false
	}
}

func (s *screen) extend(b byte) {
	s.sequence = append(s.sequence, b)
	if !complete(s.sequence) {
		return
	}
	switch string(s.sequence[1:]) {
	case "[G", "[0G", "[1G":
		s.returned = true
	case "[K", "[0K":
		s.erase()
	case "[2K":
		s.line = s.line[:0]
	}
	s.sequence = s.sequence[:0]
}

// complete reports whether a sequence's newest byte ends it, by the forms of ECMA-48.
func complete(sequence []byte) bool {
	n := len(sequence)
	if n < 2 || n > sequenceBytesMax {
		return n > sequenceBytesMax
	}

	switch last := sequence[n-1]; sequence[1] {
	case '[':
		return n > 2 && last >= '@'
	case ']', 'P', 'X', '^', '_': // These carry a string, such as a title.
		return last == '\a' || last == '\\' && sequence[n-2] == escape
	default:
		return last >= '0'
	}
}
