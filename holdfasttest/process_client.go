package holdfasttest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
)

const processRetryGap = 20 * time.Millisecond

// APIMessage is what a caller says to a session of a [Process] over HTTP.
type APIMessage struct {
	Tenant  string // a hosted one, or "" for the operator's own
	Session string // a key with no colon; a completion without one stands alone
	Text    string
	Key     string // the Idempotency-Key, which every try carries
}

// APIAnswer is the gateway's last word on a request.
type APIAnswer struct {
	Code  int
	Turn  string // from the native API
	Text  string // the answer, or the notice or error that says why there is none
	Tries int    // requests that it took
}

// Token returns the bearer token that the gateway generated, or "" until it has.
func (p *Process) Token() string {
	token, _ := os.ReadFile(p.Path("state", "token")) // A request without it is refused, and says so.
	return strings.TrimSpace(string(token))
}

// Request makes one request, with no header but those given.
func (p *Process) Request(ctx context.Context, method, path string, header http.Header, body []byte) (code int, _ []byte, _ error) {
	request, err := http.NewRequestWithContext(ctx, method, p.URL+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	if header != nil {
		request.Header = header
	}
	response, err := p.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()

	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

// Send sends a message by the native API, and returns once it is acknowledged.
// Like [Process.Await] and [Process.Complete], it tries again through any number
// of restarts, until ctx ends.
func (p *Process) Send(ctx context.Context, message APIMessage) (APIAnswer, error) {
	body := fmt.Appendf(nil, `{"text":%s}`, quoteJSON(message.Text))
	return p.insist(ctx, message, http.MethodPost, sessionPath(message.Session)+"/messages", body, readNative)
}

// Await returns the end of a turn that [Process.Send] began.
func (p *Process) Await(ctx context.Context, session, turn string) (APIAnswer, error) {
	return p.insist(ctx, APIMessage{}, http.MethodGet, sessionPath(session)+"/turns/"+turn+"?wait=3600", nil, readNative)
}

// Complete sends a message to /v1/chat/completions, and returns the whole answer.
func (p *Process) Complete(ctx context.Context, message APIMessage, stream bool) (APIAnswer, error) {
	body := fmt.Appendf(nil, `{"model":"main","user":%s,"stream":%t,"messages":[{"role":"user","content":%s}]}`,
		quoteJSON(message.Session), stream, quoteJSON(message.Text))
	return p.insist(ctx, message, http.MethodPost, "/v1/chat/completions", body, readCompletion)
}

// insist repeats a request for as long as the gateway is away or says that it is restarting.
func (p *Process) insist(ctx context.Context, message APIMessage, method, path string, body []byte, read func([]byte) (APIAnswer, error)) (APIAnswer, error) {
	for try := 1; ; try++ {
		header := http.Header{"Authorization": {"Bearer " + p.Token()}, "Content-Type": {"application/json"}}
		if message.Key != "" {
			header.Set("Idempotency-Key", message.Key)
		}
		if message.Tenant != "" {
			header.Set("X-Holdfast-Tenant", message.Tenant)
		}
		code, response, err := p.Request(ctx, method, path, header, body)
		if err == nil && code != http.StatusServiceUnavailable {
			answer, err := read(response)
			if !errors.Is(err, errRestarting) {
				answer.Code, answer.Tries = code, try
				return answer, err
			}
		}

		select {
		case <-time.After(processRetryGap):
		case <-ctx.Done():
			return APIAnswer{}, fmt.Errorf("%s %s: %w", method, path, ctx.Err())
		}
	}
}

func sessionPath(key string) string { return "/api/v1/sessions/" + url.PathEscape(key) }

func quoteJSON(text string) []byte {
	quoted, _ := json.Marshal(text) // A string cannot fail.
	return quoted
}

func readNative(body []byte) (APIAnswer, error) {
	var wire struct{ Turn, Text, Detail string }
	err := json.Unmarshal(body, &wire)
	return APIAnswer{Turn: wire.Turn, Text: wire.Text + wire.Detail}, err
}

var errRestarting = errors.New("the gateway is restarting")

// passes reports whether an error in a stream is one that would have been a 503, had it come first.
func passes(code string) bool {
	return slices.Contains([]string{"gateway-restarting", "work-moving", "node-outside-cluster", "node-unanswered", "database-unavailable"}, code)
}

// readCompletion takes a whole response, an error, or a stream of chunks. The
// gateway writes each on a line.
func readCompletion(body []byte) (APIAnswer, error) {
	var text strings.Builder
	for line := range bytes.Lines(body) {
		line = bytes.TrimPrefix(line, []byte("data: "))
		if line[0] != '{' {
			continue
		}
		var wire struct {
			Choices []modelWireChoice
			Error   struct{ Code, Message string }
		}
		if err := json.Unmarshal(line, &wire); err != nil {
			return APIAnswer{}, err
		}
		if passes(wire.Error.Code) {
			return APIAnswer{}, errRestarting
		}
		for _, choice := range wire.Choices {
			text.WriteString(choice.Message.Content + choice.Delta.Content)
		}
		text.WriteString(wire.Error.Message)
	}
	return APIAnswer{Text: text.String()}, nil
}
