package openai

import (
	"bytes"
	"strings"
	"unicode"
)

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
)

// thinkFilter takes the think blocks off the front of a text that arrives in
// pieces. Once the answer proper has begun, a tag is text like any other.
type thinkFilter struct {
	thought []byte

	inside   bool
	answered bool   // the answer proper has begun
	thinking bool   // there has been a block, so the space around it is dropped
	space    []byte // leading space, held until we know what follows
	partial  string // what may be the start of an opening tag
	start    int    // where the open block begins in thought
}

// feed takes the next piece, and returns what is now known to be the answer's.
func (f *thinkFilter) feed(text string) string {
	for text != "" && !f.answered {
		if f.inside {
			text = f.feedThought(text)
		} else {
			text = f.feedFront(text)
		}
	}
	return text
}

// flush returns what was held back, at the end of the text.
func (f *thinkFilter) flush() string {
	held := string(f.space) + f.partial
	f.space, f.partial = nil, ""
	return held
}

func (f *thinkFilter) feedFront(text string) (rest string) {
	text, f.partial = f.partial+text, ""
	visible := strings.TrimLeftFunc(text, unicode.IsSpace)
	if !f.thinking {
		f.space = append(f.space, text[:len(text)-len(visible)]...)
	}

	if rest, found := strings.CutPrefix(visible, thinkOpen); found {
		f.inside, f.thinking, f.space, f.start = true, true, nil, len(f.thought)
		return rest
	}
	if strings.HasPrefix(thinkOpen, visible) {
		f.partial = visible
		return ""
	}
	f.answered = true
	return f.flush() + visible
}

func (f *thinkFilter) feedThought(text string) (rest string) {
	// The closing tag may have begun in an earlier piece. It has only one '>', so
	// it can end only where one of those does.
	for text != "" {
		end := strings.IndexByte(text, '>') + 1
		if end == 0 {
			end = len(text)
		}
		f.thought, text = append(f.thought, text[:end]...), text[end:]

		if bytes.HasSuffix(f.thought[f.start:], []byte(thinkClose)) {
			f.thought, f.inside = f.thought[:len(f.thought)-len(thinkClose)], false
			break
		}
	}
	return text
}
