package process

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// What a terminal shows does not depend on how it was written, holds no escape, and fits its room.
func FuzzTerminalOutput(f *testing.F) {
	f.Add([]byte("\x1b]0;title\a10%\r\x1b[K完成\b\x1b[1m!\r\n\x1b["), uint8(3), uint8(0))
	f.Add([]byte("中文"), uint8(0), uint8(200))
	f.Fuzz(func(t *testing.T, sent []byte, step, repeats uint8) {
		const room = 1 << 10
		sent = bytes.Repeat(sent[:min(len(sent), 500)], 1+int(repeats))
		whole, pieces := output{screen: &screen{}}, output{screen: &screen{}}
		_, _ = whole.Write(sent)
		for piece := range slices.Chunk(sent, 1+int(step)) {
			_, _ = pieces.Write(piece)
		}

		text := whole.take(room, false)
		require.Equal(t, text, pieces.take(room, false))
		require.True(t, utf8.ValidString(text))
		require.False(t, strings.ContainsAny(text, "\x1b\r\b"))
		require.Less(t, len(text), room+120, "beside its note")
	})
}
