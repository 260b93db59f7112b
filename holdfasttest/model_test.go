package holdfasttest_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

func askModel(model *holdfasttest.Model, messages ...string) *httptest.ResponseRecorder {
	body := `{"messages":[` + strings.Join(messages, ",") + `]}`
	reply := httptest.NewRecorder()
	model.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/v1/chat/completions", strings.NewReader(body)))
	return reply
}

func TestModelRefusesUnpairedCalls(t *testing.T) {
	const (
		user    = `{"role":"user","content":[{"type":"text","text":"hello"}]}`
		calls   = `{"role":"assistant","content":null,"tool_calls":[{"id":"a"},{"id":"b"}]}`
		resultA = `{"role":"tool","tool_call_id":"a","content":"A"}`
		resultB = `{"role":"tool","tool_call_id":"b","content":"B"}`
	)
	model := holdfasttest.NewModel(func(r *holdfasttest.ModelRequest) holdfasttest.ModelReply {
		return holdfasttest.ModelReply{Text: r.LastUserText() + " " + r.Last().Text}
	})

	reply := askModel(model, user, calls, resultB, resultA)
	require.Equal(t, http.StatusOK, reply.Code)
	require.Contains(t, reply.Body.String(), `"content":"hello A"`)

	unpaired := [][]string{
		{user, calls, resultA},
		{user, resultA},
		{user, calls, resultA, user, resultB},
		{user, calls, resultA, resultB, resultB},
		{},
	}
	for _, messages := range unpaired {
		require.Equal(t, http.StatusBadRequest, askModel(model, messages...).Code, messages)
	}
	require.Len(t, model.Refusals(), len(unpaired))
	require.Len(t, model.Requests(), 1)
}
