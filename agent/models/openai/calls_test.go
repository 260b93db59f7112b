package openai

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/agent"
)

// Each is a call to read with {"p":"}"}, then one with {"p":2}.
var callDialects = map[string]string{
	"interleaved": fragment(0, "a", "read", "") + fragment(1, "b", "read", `{"p"`) +
		fragment(0, "", "", `{"p":"}"}`) + fragment(1, "", "", `:2}`),
	"no index": fragment(-1, "a", "read", `{"p":`) + fragment(-1, "", "", `"}"}`) +
		fragment(-1, "b", "read", "") + fragment(-1, "", "", `{"p":2}`),
	"no index, interleaved": fragment(-1, "a", "read", "") + fragment(-1, "b", "read", "") +
		fragment(-1, "a", "", `{"p":"}"}`) + fragment(-1, "b", "", `{"p":2}`),
	"index always 0":      fragment(0, "a", "read", `{"p":"}"}`) + fragment(0, "b", "read", `{"p":2}`),
	"no index and no ids": fragment(-1, "", "read", `{"p":"}"}`) + fragment(-1, "", "read", `{"p":2}`),
	"duplicate ids":       fragment(0, "a", "read", `{"p":"}"}`) + fragment(1, "a", "read", `{"p":2}`),
	"changing ids": fragment(0, "a", "read", "") + fragment(0, "b", "", `{"p":"}"}`) +
		fragment(1, "c", "read", `{"p"`) + fragment(1, "d", "", `:2}`),
	"changing ids, repeated name": fragment(0, "a", "read", `{"p":"}`) + fragment(0, "b", "read", `"}`) +
		fragment(0, "c", "read", `{"p"`) + fragment(0, "d", "read", `:2}`),
	"sent again at the end": fragment(0, "a", "read", `{"p":"}"}`) + fragment(1, "b", "read", `{"p":2}`) +
		fragment(0, "a", "read", `{"p":"}"}`) + fragment(1, "b", "read", ""),
	"objects": deltaOf(`"tool_calls":[{"id":1,"function":{"name":"read","arguments":{"p":"}"}}},` +
		`{"id":null,"function":{"name":"read","arguments":{"p":2}}}]`),
}

func TestMergesCallsInEveryDialect(t *testing.T) {
	for name, body := range callDialects {
		t.Run(name, func(t *testing.T) {
			for _, end := range []string{finish("tool_calls") + done, finish("stop"), done} {
				calls := answerOf(t, body+end).Calls
				require.Len(t, calls, 2)
				require.Equal(t, []agent.Call{
					{ID: calls[0].ID, Name: "read", Arguments: `{"p":"}"}`},
					{ID: calls[1].ID, Name: "read", Arguments: `{"p":2}`},
				}, calls)
				requireUniqueIDs(t, calls)
			}
		})
	}
}

func TestACompleteResponseKeepsItsArgumentsAsWritten(t *testing.T) {
	want := []agent.Call{{ID: "a", Name: "ls", Arguments: "{}"}, {ID: "b", Name: "ls", Arguments: "{oops"}}

	streamed := fragment(0, "a", "ls", "") + fragment(1, "b", "ls", "{oops") + finish("tool_calls") + done
	require.Equal(t, want, answerOf(t, streamed).Calls)

	whole := `{"choices":[{"finish_reason":"stop","message":{"tool_calls":[
		{"id":"a","function":{"name":"ls"}}, {"id":"b","function":{"name":"ls","arguments":"{oops"}}]}}]}`
	require.Equal(t, want, answerOf(t, whole).Calls)
}

func TestACallSentAgainRunsOnce(t *testing.T) {
	body := fragment(0, "a", "restart", "{}") + fragment(0, "a", "restart", "{}") + finish("tool_calls")
	require.Equal(t, []agent.Call{{ID: "a", Name: "restart", Arguments: "{}"}}, answerOf(t, body).Calls)
}

func requireUniqueIDs(t *testing.T, calls []agent.Call) {
	t.Helper()
	seen := map[string]bool{"": true}
	for _, call := range calls {
		require.False(t, seen[call.ID], "id %q", call.ID)
		seen[call.ID] = true
	}
}
