package tools

import (
	"bytes"
	"fmt"
)

const (
	headBytesMax = bodyBytesMax / 3
	tailBytesMax = bodyBytesMax - headBytesMax
)

// clipped keeps the start and the end of what is written to it.
type clipped struct {
	head, tail []byte
	total      int64
}

func (c *clipped) Write(p []byte) (int, error) {
	c.total += int64(len(p))

	n := min(len(p), headBytesMax-len(c.head))
	c.head = append(c.head, p[:n]...)
	c.tail = append(c.tail, p[n:]...)

	// Trimming only at a multiple of the limit keeps the copying linear.
	if len(c.tail) > 4*tailBytesMax {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-tailBytesMax:]...)
	}
	return len(p), nil
}

func (c *clipped) String() string {
	if c.total <= bodyBytesMax {
		return validText(append(c.head, c.tail...))
	}

	// Cut between lines where one ends nearby: half a secret would get past redaction.
	const nearBytes = 1 << 10
	head, tail := trimPartialRune(c.head), c.tail[len(c.tail)-tailBytesMax:]
	if i := bytes.LastIndexByte(head, '\n'); i >= len(head)-nearBytes {
		head = head[:i+1]
	}
	tail = tail[bytes.IndexByte(tail[:nearBytes], '\n')+1:]

	omitted := c.total - int64(len(head)+len(tail))
	note := fmt.Sprintf("%d bytes left out; send the output to a file to read or grep all of it", omitted)
	return withNote(validText(head), note) + "\n" + validText(tail)
}
