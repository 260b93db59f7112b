package openclaw

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// JSON means as JSON5 what it does as JSON.
func FuzzJSON5(f *testing.F) {
	f.Add([]byte("// 注释\r\n{a: [1, 0x2, .5, -Infinity, 'b\\\n', \"\\u4e2d\", null,], /* c */ 'd': {e: true},}"))
	f.Add([]byte("{键\u3000: '值: a'}"))
	f.Add([]byte("1] ["))
	f.Add([]byte(`{"a": ["]", -1.5e3, "\ud83d\ude00\/"], "//": {}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		value, err := parseJSON5(text)
		if err != nil {
			require.Regexp(t, `^(line \d+|it) is (not valid JSON5|nested)`, err.Error(), "an error quotes none of the text")
		}
		if !json.Valid(text) || errors.Is(err, errNested) {
			return
		}

		var want any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		require.NoError(t, decoder.Decode(&want))
		require.NoError(t, err)
		require.Equal(t, fmt.Sprint(want), fmt.Sprint(value))
	})
}

func TestAnEventsTimeCanBeStoredInAnyZone(t *testing.T) {
	for _, text := range []string{`{}`, `{"timestamp":"9999-12-31T23:00:00Z"}`} {
		event, err := parseEvent([]byte(text), time.UnixMilli(1_790_000_000_000_000))
		require.NoError(t, err)
		_, err = json.Marshal(event.Time.In(time.FixedZone("", 8*60*60)))
		require.NoError(t, err)
	}
}

func TestMalformedJSON5IsRefusedAtNoGreatCost(t *testing.T) {
	for text, want := range map[string]string{
		"{a: 1}\n], tools: {deny: ['exec']}}": "line 2 is not valid JSON5",
		strings.Repeat("[", 100_000):          "nested over 64 levels",
		strings.Repeat("\\\"\u3000", 20_000):  "line 1 is not valid JSON5", // Each quote could start a string that never ends.
	} {
		_, err := parseJSON5([]byte(text))
		require.ErrorContains(t, err, want)
	}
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
