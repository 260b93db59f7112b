package process

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/holdfast-gateway/holdfast/internal/runes"
)

const (
	// outputBytesMax is how much unread output a job keeps, which fits a tool's result:
	// a third from its start, and the rest from its end.
	outputBytesMax = 47 << 10

	headBytesMax = outputBytesMax / 3
	tailBytesMax = outputBytesMax - headBytesMax
	lastBytesMax = 8 << 10

	// Cuts fall between lines where one ends this near: half a secret would get past redaction.
	nearBytes = 1 << 10
)

// output is what a command has written and nobody has read.
type output struct {
	mu     sync.Mutex
	unread clipped
	screen *screen // nil unless the command has a terminal
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()

	if o.screen != nil {
		o.screen.draw(p, &o.unread)
	} else {
		o.unread.add(p)
	}
	return len(p), nil
}

// take empties the output, but for half a character if more may come.
func (o *output) take(more bool) string {
	o.mu.Lock()
	defer o.mu.Unlock()

	taken := o.flush()
	o.unread = clipped{}
	if more {
		end := &taken.tail
		if taken.total <= outputBytesMax {
			taken.head, taken.tail, end = append(taken.head, taken.tail...), nil, &taken.head
		}
		whole := runes.TrimPartial(*end)
		o.unread.add((*end)[len(whole):])
		*end, taken.total = whole, taken.total-o.unread.total
	}
	return taken.String()
}

// last returns the end of the output, and leaves it unread.
func (o *output) last() string {
	o.mu.Lock()
	defer o.mu.Unlock()

	unread := o.flush()
	text := slices.Concat(unread.head, unread.tail)
	if len(text) <= lastBytesMax {
		return runes.Valid(text)
	}
	text = lastLines(text, lastBytesMax)
	return fmt.Sprintf("[%d earlier bytes left out]\n%s", unread.total-int64(len(text)), runes.Valid(text))
}

func (o *output) flush() clipped {
	if o.screen != nil {
		o.screen.flush(&o.unread)
	}
	return o.unread
}

// clipped keeps the start and the end of what is added to it.
type clipped struct {
	head, tail []byte
	total      int64
}

func (c *clipped) add(p []byte) {
	c.total += int64(len(p))

	n := min(len(p), headBytesMax-len(c.head))
	c.head = append(c.head, p[:n]...)
	c.tail = append(c.tail, p[n:]...)

	// Trimming only at a multiple of the limit keeps the copying linear.
	if len(c.tail) > 2*tailBytesMax {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-tailBytesMax:]...)
	}
}

func (c *clipped) String() string {
	if c.total <= outputBytesMax {
		return runes.Valid(append(c.head, c.tail...))
	}

	head, tail := runes.TrimPartial(c.head), lastLines(c.tail, tailBytesMax)
	if i := bytes.LastIndexByte(head, '\n'); i >= len(head)-nearBytes {
		head = head[:i+1]
	}
	return fmt.Sprintf("%s\n[%d bytes left out; send the output to a file to read or grep all of it]\n%s",
		strings.TrimSuffix(runes.Valid(head), "\n"), c.total-int64(len(head)+len(tail)), runes.Valid(tail))
}

// lastLines takes a text that is longer than nearBytes.
func lastLines(text []byte, limit int) []byte {
	text = text[max(len(text)-limit, 0):]
	return text[bytes.IndexByte(text[:nearBytes], '\n')+1:]
}
