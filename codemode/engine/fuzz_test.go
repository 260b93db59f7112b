package engine

import (
	"bytes"
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func sent(t *testing.T, f frame) *fields {
	var pipe bytes.Buffer
	require.NoError(t, f.send(&pipe))
	got, err := receive(&pipe, math.MaxInt32)
	require.NoError(t, err)
	return got
}

// Whatever a child sends is refused, or is a Progress that says the same when sent again.
// If the audit believes it too, it asks only for what the script may.
func FuzzAnswerOfAChild(f *testing.F) {
	for _, p := range []Progress{
		{Requests: []Request{{1, "read", `{"path":"中"}`}, {2, SetTimeout, `{"ms":5}`}}, Cleared: []int{2}, Output: "a\n"},
		{End: &End{Value: "1"}},
		failed(failure(Exception, "no")),
	} {
		f.Add([]byte(newFrame().progress(p)[frameHeaderBytes:]))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		a := newAudit(Program{Tools: []string{"read"}, Limits: Limits{OutputBytes: 16}})
		p, err := (&fields{rest: body}).progress(a.timersMax())
		if err != nil {
			return
		}
		again, err := sent(t, newFrame().progress(p)).progress(a.timersMax())
		require.NoError(t, err)
		require.Equal(t, p, again)

		if !a.accepts(p) {
			return
		}
		require.LessOrEqual(t, len(p.Output), 16)
		require.True(t, p.End != nil || len(p.Requests) > len(p.Cleared), "it has ended, or waits for something")
		for i, r := range p.Requests {
			require.Equal(t, i+1, r.ID)
			require.True(t, r.Name == "read" || isHostRequest(r.Name))
			require.NoError(t, json.Unmarshal([]byte(r.Arguments), new(map[string]json.RawMessage)))
		}
	})
}

func FuzzOrdersArriveAsSent(f *testing.F) {
	f.Add("return '中\xff'", "read", int64(-1), true)
	f.Fuzz(func(t *testing.T, text, tool string, n int64, flag bool) {
		now := time.UnixMilli(n >> 12)
		p := Program{Source: text, Tools: []string{tool, ""}, Seed: uint64(n), Now: now, Limits: Limits{int(n), time.Duration(n), len(text)}}
		require.Equal(t, p, sent(t, newFrame().program(p)).program())

		ev := Event{ID: int(n), Now: now, Value: text, JSON: flag, Failed: !flag}
		require.Equal(t, ev, sent(t, newFrame().event(ev)).event())
	})
}

// Whatever tools are called, each gets an identifier of its own that hides nothing of the language.
func FuzzBindings(f *testing.F) {
	f.Add("a-b,a_b,a.b,class,1x,日历__查询,__x,s__a-b,s__a_b,setTimeout,")
	f.Fuzz(func(t *testing.T, names string) {
		seen := strings.Fields(taken)
		for _, b := range Bindings(strings.Split(names, ",")) {
			require.Regexp(t, `^[\pL_$][\pL\d_$]*$`, b.Identifier)
			require.NotContains(t, seen, b.Identifier)
			seen = append(seen, b.Identifier)
			if b.Server != "" {
				require.Equal(t, b.Identifier, b.Server+"__"+b.Member)
			}
		}
	})
}
