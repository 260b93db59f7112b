package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/internal/sse"
)

// eventBytesMax fits the largest message, with every byte of it escaped.
const eventBytesMax = 7 * api.BodyBytesMax

// Stream is one connection's worth of a session's events.
type Stream struct {
	body   io.Closer
	events *sse.Reader
	broken func(error) error
}

// Follow opens the stream of a session's entries after a number, with the drafts
// between them. Once it returns, no later draft is missed. The session need not
// exist yet.
func (c *Client) Follow(ctx context.Context, name session.Name, after uint64) (*Stream, error) {
	body, err := c.open(ctx, request{
		path:   []string{"sessions", string(name), "events"},
		header: http.Header{"Last-Event-Id": {strconv.FormatUint(after, 10)}},
	})
	if err != nil {
		return nil, err
	}
	broken := func(err error) error { return c.unreachable(ctx, err) }
	return &Stream{body: body, events: sse.NewReader(body, eventBytesMax), broken: broken}, nil
}

// Next waits for the next event. A stream has no natural end, so its end is a
// [Temporary] error: follow again from the last entry.
func (s *Stream) Next() (session.Event, error) {
	for {
		raw, err := s.events.Next()
		if errors.Is(err, sse.ErrTooLarge) {
			return session.Event{}, err
		}
		if err != nil {
			return session.Event{}, s.broken(err)
		}

		var event session.Event
		switch raw.Type {
		case api.EventEntry:
			err = json.Unmarshal(raw.Data, &event.Entry)
		case api.EventDraft:
			err = json.Unmarshal(raw.Data, &event.Draft)
		default:
			continue // A newer gateway may have more kinds.
		}
		if err != nil {
			return session.Event{}, fmt.Errorf("read an event from the gateway: %w", err)
		}
		return event, nil
	}
}

// Close hangs up.
func (s *Stream) Close() error { return s.body.Close() }
