package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// sdkResult is what openai/client.mjs prints.
type sdkResult struct {
	Requests     int
	Models       []string
	Text, Finish string
	Tokens       int
	Error, Code  string
}

// sdk is the official openai client for Node.
type sdk struct {
	*gateway
	node, key string
}

func startedForSDK(t *testing.T) sdk {
	node := needProgram(t, "node")
	_, err := os.Stat("openai/node_modules/openai")
	need(t, err, "run `npm ci` in e2e/openai")

	g := started(t)
	return sdk{gateway: g, node: node, key: g.Token()}
}

// call starts a call, and returns the function that waits for its result.
func (s sdk) call(args ...string) func() sdkResult {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(s.ctx, s.node, append([]string{"openai/client.mjs"}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "OPENAI_BASE_URL=" + s.URL + "/v1", "OPENAI_API_KEY=" + s.key}
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(s.t, cmd.Start())

	return func() (result sdkResult) {
		s.t.Helper()
		err := cmd.Wait()
		require.NoError(s.t, err, stderr.String())
		require.NoError(s.t, json.Unmarshal(stdout.Bytes(), &result))
		return result
	}
}

func TestTheOfficialClientListsAndCompletes(t *testing.T) {
	s := startedForSDK(t)
	answer := sdkResult{Requests: 1, Text: "re: 你好, over there", Finish: "stop", Tokens: 15}

	require.Equal(t, sdkResult{Requests: 1, Models: []string{"main"}}, s.call("models")())
	require.Equal(t, answer, s.call("plain", "main", "你好, over there")())
	require.Equal(t, answer, s.call("stream", "main", "你好, over there")())
}

func TestTheOfficialClientGetsTypedErrorsAndDoesNotRetryThem(t *testing.T) {
	s := startedForSDK(t)
	failure := func(class, code string) sdkResult { return sdkResult{Requests: 1, Error: class, Code: code} }

	require.Equal(t, failure("NotFoundError", "model_not_found"), s.call("stream", "nobody", "hello")())
	require.Equal(t, failure("BadRequestError", "invalid_request"), s.call("plain", "main")())

	s.Model.Play(func(*holdfasttest.ModelRequest) holdfasttest.ModelReply {
		return holdfasttest.ModelReply{Status: http.StatusUnauthorized}
	})
	require.Equal(t, failure("InternalServerError", "turn_failed"), s.call("plain", "main", "hello")())

	s.key = "not-the-token"
	require.Equal(t, failure("AuthenticationError", "invalid_api_key"), s.call("models")())
}

func TestTheOfficialClientRetriesAcrossAKillAndTheToolRunsOnce(t *testing.T) {
	t.Parallel()
	for _, verb := range []string{"plain", "stream"} {
		t.Run(verb, func(t *testing.T) {
			s := startedForSDK(t)
			awaitTool := s.stallTool(1)
			wait := s.call(verb, "main", "pay the invoice")
			awaitTool()

			s.crash()

			result := wait()
			require.Equal(t, "re: pay the invoice", result.Text)
			require.Greater(t, result.Requests, 1)
			require.Equal(t, 1, s.effects())
			require.Len(t, s.Model.Requests(), 2, "one turn: the call, and the answer")
		})
	}
}
