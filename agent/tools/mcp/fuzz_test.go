package mcp

import (
	"encoding/json"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Whatever a server sends for a schema is left out, or becomes one that every provider takes.
func FuzzSchema(f *testing.F) {
	f.Add(`{"properties":{"名":{"$ref":"#/$defs/n"},"e":{"enum":["a",null],"default":"a"},"t":{"type":["array","null"],"prefixItems":[{"const":1}]}},
		"required":["名"],"oneOf":[{"properties":{"k":{"const":"x"}}},{"allOf":[{"$ref":"#"}]}],"$defs":{"n":{"anyOf":[{"$ref":"#/$defs/n"},{"type":"string"}]}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if json.Unmarshal([]byte(text), new(any)) != nil {
			return
		}
		data, err := rewritten(t, text)
		if err != nil {
			return
		}
		requirePortable(t, data)

		again, _ := rewritten(t, text)
		require.Equal(t, string(data), string(again), "a request's start must stay the same")
	})
}

func TestASchemaThatUsesALargePartOftenCostsLittle(t *testing.T) {
	often := func(item string) string { return "[" + strings.Repeat(item+",", 1000) + item + "]" }
	long, ref := `"`+strings.Repeat("x", 100_000)+`"`, `{"$ref":"#/d"}`

	for _, text := range []string{
		`{"allOf":` + often(ref) + `,"d":{"required":` + often(`"a"`) + `}}`,
		`{"properties":{"a":{"anyOf":` + often(ref) + `}},"d":{"default":[[[` + long + `]]]}}`,
		`{"properties":{"a":{"anyOf":` + often(ref) + `}},"d":{"properties":{` + long + `:{}}}}`,
		`{"properties":{"a":{"anyOf":` + often("{}") + `,"items":{"enum":[` + long + `]}}}}`,
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := rewritten(t, text)
		runtime.ReadMemStats(&after)

		require.ErrorContains(t, err, "its schema is over")
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(100<<20), "%.40s", text)
	}
}

func TestAServerThatLeavesTheConfigIsForgotten(t *testing.T) {
	w := newWorld(t)
	w.connect("old", mock())
	delete(w.cfg.MCP, "old")
	w.Apply(w.cfg)

	w.eventually(func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return len(w.latest) == 0
	})
}
