package openclaw

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzJSON5(f *testing.F) {
	f.Add([]byte("// 注释\r\n{a: [1, 0x2, .5, -Infinity, 'b\\\n', \"\\u4e2d\", null,], /* c */ 'd': {e: true},}"))
	f.Add([]byte("{键\u3000: '值: a'}"))
	f.Add([]byte("1] ["))
	f.Fuzz(func(t *testing.T, text []byte) {
		if _, err := parseJSON5(text); err != nil {
			require.Regexp(t, `^(line \d+|it) is not valid JSON5`, err.Error(), "an error quotes none of the text")
		}
	})
}

// Whatever the events, the active branch is some of them, in their order, and the rest are counted.
func FuzzActiveBranch(f *testing.F) {
	f.Add([]byte(`{"type":"session","id":"s"}
{"type":"message","id":"a","parentId":null,"timestamp":"2026-11-02T16:39:20.142Z","message":{"content":"q"}}
{"type":"message","id":"b","parentId":"a","appendMode":"side","message":{"content":[{"data":{}}]}}
{"type":"leaf","id":"l","targetId":"a","appendParentId":"b"}
{"type":"reset","id":"r","parentId":"l"}
{"type":"message","id":"a","parentId":"a"}`))
	f.Fuzz(func(t *testing.T, lines []byte) {
		var events []*Event
		place := map[*Event]int{}
		for line := range bytes.Lines(lines) {
			if event, err := parseEvent(line, time.Unix(1, 0)); err == nil {
				place[event], events = len(events), append(events, event)
			}
		}

		branch, left := activeBranch(events)
		require.GreaterOrEqual(t, left, 0)
		for i := 1; i < len(branch); i++ {
			require.Less(t, place[branch[i-1]], place[branch[i]])
		}
	})
}
