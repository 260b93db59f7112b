package openai

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/agent"
)

// BenchmarkComplete times calls over loopback, with the server in the same
// process. Beside each, "bare" posts the same bytes and discards the response.
func BenchmarkComplete(b *testing.B) {
	for _, size := range []struct{ messages, chunks int }{{2, 1}, {200, 1}, {2000, 1}, {2, 500}, {200, 500}, {2, 5000}} {
		stream := []byte(benchStream(size.chunks))
		server := serve(b, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			_, _ = w.Write(stream)
		}))
		p, req := connect(b, server.URL, testKey), benchRequest(size.messages)
		body, err := p.encodeRequest(b.Context(), req)
		require.NoError(b, err)

		name := fmt.Sprintf("messages=%d/chunks=%d", size.messages, size.chunks)
		b.Run(name+"/provider", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := p.Complete(b.Context(), req, func(string) {}); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(name+"/bare", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				reply, err := server.Client().Post(server.URL, "application/json", bytes.NewReader(body))
				if err != nil {
					b.Fatal(err)
				}
				_, _ = io.Copy(io.Discard, reply.Body)
				_ = reply.Body.Close()
			}
		})
	}
}

func benchRequest(messages int) *agent.Request {
	req := &agent.Request{Model: "m1", System: strings.Repeat("Answer briefly, and use the tools.\n", 30)}
	for i := range 6 {
		req.Tools = append(req.Tools, agent.ToolSpec{
			Name:        fmt.Sprint("tool", i),
			Description: strings.Repeat("Does one thing to a file. ", 6),
			Parameters:  []byte(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`),
		})
	}
	for range messages {
		req.Messages = append(req.Messages, user(strings.Repeat("A line of chat. 一句话。\n", 6)))
	}
	return req
}

func benchStream(chunks int) string {
	const head = `{"id":"chatcmpl-0123456789abcdefghijklmnop","object":"chat.completion.chunk","created":1800000000,` +
		`"model":"m1","system_fingerprint":"fp_0123456789","choices":`
	return strings.Repeat(event(head+`[{"index":0,"delta":{"content":" word"},"logprobs":null,"finish_reason":null}],"usage":null}`), chunks) +
		event(head+`[{"index":0,"delta":{},"logprobs":null,"finish_reason":"stop"}],"usage":null}`) +
		event(head+`[],"usage":{"prompt_tokens":100,"completion_tokens":5,"total_tokens":105}}`) + done
}
