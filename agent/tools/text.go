package tools

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	bufferBytes = 64 << 10
	sniffBytes  = 4 << 10
)

var errBinary = errors.New("not a text file: it is binary, or UTF-16 without a byte-order mark")

// textReader reads files as text, one after another, with the same buffers.
type textReader struct {
	*bufio.Reader
	raw *bufio.Reader
}

// textReaders lends them, since most files are far smaller than the buffers.
var textReaders = sync.Pool{New: func() any {
	return &textReader{bufio.NewReaderSize(nil, bufferBytes), bufio.NewReaderSize(nil, bufferBytes)}
}}

func borrowTextReader() *textReader { return textReaders.Get().(*textReader) }

func (t *textReader) giveBack() {
	t.raw.Reset(nil)
	textReaders.Put(t)
}

// start turns to file. From then on, reads fail once ctx has ended.
func (t *textReader) start(ctx context.Context, file *os.File) error {
	t.raw.Reset(cancellable{ctx, file})
	t.Reset(transform.NewReader(t.raw, textunicode.BOMOverride(transform.Nop)))

	head, err := t.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if isBinary(head) {
		return errBinary
	}
	return nil
}

// line appends to buffer the bytes of the next line, with its ending, from
// skip up to skip+keep, and returns the length of the whole line. It returns
// io.EOF only when there is no line left.
func (t *textReader) line(buffer []byte, skip, keep int) (_ []byte, length int, _ error) {
	for {
		piece, err := t.ReadSlice('\n')
		wanted := piece[min(max(skip-length, 0), len(piece)):]
		wanted = wanted[:min(keep, len(wanted))]

		buffer = append(buffer, wanted...)
		keep -= len(wanted)
		length += len(piece)

		switch {
		case err == nil, length > 0 && errors.Is(err, io.EOF):
			return buffer, length, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return buffer, length, err
		}
	}
}

type cancellable struct {
	ctx  context.Context
	file *os.File
}

// Read bounds its wait, since some files under /proc never have data ready.
func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	_ = c.file.SetReadDeadline(time.Now().Add(time.Second)) // Files on disk have no deadlines and need none.
	return c.file.Read(p)
}

func isBinary(text []byte) bool {
	return bytes.IndexByte(text[:min(len(text), sniffBytes)], 0) >= 0
}
