// Package sse reads server-sent events, in bounded memory.
package sse

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// ErrTooLarge reports an event, or a line, past the reader's limit.
var ErrTooLarge = errors.New("server-sent event is too large")

const (
	bufferBytes = 1 << 10 // at first; there is one for each open stream
	fieldBytes  = len("\ufeffdata: \r\n")
)

// Event is one server-sent event.
type Event struct {
	ID   string // the newest id in the stream so far, for Last-Event-ID
	Type string // empty if the server named none
	Data []byte // valid until the next call to Next
}

// Reader splits a stream into events.
type Reader struct {
	lines    *bufio.Scanner
	bytesMax int
	id       string
	data     []byte

	started  bool // past the place for a byte order mark
	afterCR  bool // a line feed here would belong to the line before
	searched int  // this much of the unfinished line holds no line ending
}

// NewReader returns a reader of events with up to bytesMax of data each.
func NewReader(stream io.Reader, bytesMax int) *Reader {
	r := &Reader{lines: bufio.NewScanner(stream), bytesMax: bytesMax}
	r.lines.Buffer(make([]byte, bufferBytes), bytesMax+fieldBytes)
	r.lines.Split(r.splitLine)
	return r
}

// Next returns the next event that has data, as soon as it is whole. At the end
// of the stream it returns [io.EOF], and drops an unfinished event. The reader is
// of no use after any error.
func (r *Reader) Next() (Event, error) {
	var kind string
	r.data = r.data[:0]

	for r.lines.Scan() {
		line := r.lines.Bytes()
		if !r.started {
			line, r.started = bytes.TrimPrefix(line, []byte("\ufeff")), true
		}
		if len(line) == 0 {
			if len(r.data) > 0 {
				return Event{ID: r.id, Type: kind, Data: r.data[:len(r.data)-1]}, nil
			}
			kind = ""
			continue
		}

		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "data":
			if len(r.data)+len(value) > r.bytesMax {
				return Event{}, ErrTooLarge
			}
			r.data = append(append(r.data, value...), '\n')
		case "event":
			kind = string(value)
		case "id":
			if bytes.IndexByte(value, 0) < 0 {
				r.id = string(value)
			}
		}
	}
	return Event{}, r.end()
}

func (r *Reader) end() error {
	err := r.lines.Err()
	switch {
	case err == nil:
		return io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return ErrTooLarge
	}
	return err
}

// splitLine ends a line at LF, CR or CRLF. It does not wait to see what follows
// a CR, which would hold an event back.
func (r *Reader) splitLine(data []byte, _ bool) (advance int, line []byte, err error) {
	start := 0
	if r.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	for i := max(start, r.searched); i < len(data); i++ {
		if c := data[i]; c <= '\r' && (c == '\n' || c == '\r') {
			r.afterCR, r.searched = c == '\r', 0
			return i + 1, data[start:i], nil
		}
	}
	r.searched = len(data)
	return 0, nil, nil
}
