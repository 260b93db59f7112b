package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/api"
)

// Message is a message or a command for a session.
type Message struct {
	Text        string
	Attachments []api.Upload
	// Key makes a repeat of the message join the turn of the first.
	Key string
	// Wait is how long to wait for the turn to end: whole seconds, under 30.
	Wait time.Duration
	// NoResume has a crash end the turn as interrupted.
	NoResume bool
}

// Send returns where a message's turn stands, once the message is on disk.
func (c *Client) Send(ctx context.Context, to session.Name, m Message) (api.Turn, error) {
	r := request{
		method: http.MethodPost,
		path:   []string{"sessions", string(to), "messages"},
		query:  url.Values{"wait": {strconv.Itoa(int(m.Wait.Seconds()))}},
		body:   api.Message{Text: m.Text, Attachments: m.Attachments, NoResume: m.NoResume},
	}
	// Even an empty key would have net/http repeat the request on a broken connection.
	if m.Key != "" {
		r.header = http.Header{"Idempotency-Key": {m.Key}}
	}
	return call[api.Turn](ctx, c, r)
}
