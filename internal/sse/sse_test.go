package sse_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/internal/sse"
)

type event struct{ id, kind, data string }

func readAll(stream io.Reader, bytesMax int) ([]event, error) {
	var events []event
	for reader := sse.NewReader(stream, bytesMax); ; {
		next, err := reader.Next()
		if err != nil {
			return events, err
		}
		events = append(events, event{next.ID, next.Type, string(next.Data)})
	}
}

var streams = map[string]struct {
	text string
	want []event
}{
	"all fields":       {"id: 7\nevent: turn\ndata: 你好\n\n", []event{{"7", "turn", "你好"}}},
	"id carries over":  {"id: 7\nevent: x\n\ndata: a\n\nid\ndata: b\n\n", []event{{"7", "", "a"}, {"", "", "b"}}},
	"id with NUL":      {"id: 1\nid: 2\x00\ndata: a\n\n", []event{{"1", "", "a"}}},
	"comments":         {": hi\n\n:\ndata: a\n: mid\nretry: 5\n\n", []event{{data: "a"}}},
	"CRLF":             {"data: a\r\ndata: b\r\n\r\ndata: c\r\n\r\n", []event{{data: "a\nb"}, {data: "c"}}},
	"CR":               {"data: a\rdata: b\r\rdata: c\r\r", []event{{data: "a\nb"}, {data: "c"}}},
	"byte order mark":  {"\ufeffdata: a\n\n", []event{{data: "a"}}},
	"one space only":   {"data:a\ndata:  b: c\n\n", []event{{data: "a\n b: c"}}},
	"empty data":       {"data\n\n", []event{{}}},
	"unfinished event": {"data: a\n\ndata: b\n", []event{{data: "a"}}},
	"unfinished line":  {"data: a\n\ndata: b", []event{{data: "a"}}},
}

func TestReadsEvents(t *testing.T) {
	for name, stream := range streams {
		t.Run(name, func(t *testing.T) {
			events, err := readAll(strings.NewReader(stream.text), 100)
			require.ErrorIs(t, err, io.EOF)
			require.Equal(t, stream.want, events)
		})
	}
}

func TestBoundsAnEvent(t *testing.T) {
	const limit = 5000
	full := strings.Repeat("x", limit)

	events, err := readAll(strings.NewReader(strings.Repeat("data: "+full+"\r\n\r\n", 3)), limit)
	require.ErrorIs(t, err, io.EOF)
	require.Len(t, events, 3)

	for _, text := range []string{"data: x" + full + "\n\n", ":" + full + full, strings.Repeat("data\n", 2*limit)} {
		_, err := readAll(strings.NewReader(text), limit)
		require.ErrorIs(t, err, sse.ErrTooLarge)
	}
}

func TestReturnsWholeEventsBeforeAReadError(t *testing.T) {
	broken := errors.New("broken")
	events, err := readAll(io.MultiReader(strings.NewReader("data: a\n\ndata: b\n"), iotest.ErrReader(broken)), 100)
	require.ErrorIs(t, err, broken)
	require.Equal(t, []event{{data: "a"}}, events)
}

func FuzzEventsDependOnNeitherPacketsNorLineEndings(f *testing.F) {
	for _, stream := range streams {
		f.Add(stream.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		plain := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
		want, err := readAll(strings.NewReader(plain), len(text))
		require.ErrorIs(t, err, io.EOF)

		got, err := readAll(iotest.OneByteReader(strings.NewReader(text)), len(text))
		require.ErrorIs(t, err, io.EOF)
		require.Equal(t, want, got)
	})
}
