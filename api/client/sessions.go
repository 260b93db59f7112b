package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
)

// Sessions lists every session, in the order of their names.
func (c *Client) Sessions(ctx context.Context) ([]session.Summary, error) {
	return collect(ctx, c, []string{"sessions"}, url.Values{}, func(page api.SessionPage) ([]session.Summary, session.Name) {
		return page.Sessions, page.Next
	})
}

// SearchSessions returns up to limit of the sessions that a search finds, the most recently active first.
func (c *Client) SearchSessions(ctx context.Context, search api.SessionSearch, limit int) (api.SessionPage, error) {
	query := url.Values{
		"recent": {"true"}, "limit": {strconv.Itoa(limit)},
		"q": {search.Words}, "agent": {search.Agent}, "channel": {search.Channel}, "state": {search.State},
	}
	return call[api.SessionPage](ctx, c, request{path: []string{"sessions"}, query: query})
}

// ExportSession writes a transcript as markdown or json. After an error, what was written is not all of it.
func (c *Client) ExportSession(ctx context.Context, name session.Name, format string, to io.Writer) error {
	return c.download(ctx, request{path: []string{"sessions", string(name), "export"}, query: url.Values{"format": {format}}, slow: true}, to)
}

// Session describes a session. Here as elsewhere, name may be a bare key, for
// an API session of the default agent.
func (c *Client) Session(ctx context.Context, name session.Name) (session.Summary, error) {
	return call[session.Summary](ctx, c, request{path: []string{"sessions", string(name)}})
}

// DeleteSession deletes an idle session, with its transcript.
func (c *Client) DeleteSession(ctx context.Context, name session.Name) error {
	return c.do(ctx, request{method: http.MethodDelete, path: []string{"sessions", string(name)}})
}

// Entries returns a session's whole transcript, oldest first.
func (c *Client) Entries(ctx context.Context, name session.Name) ([]agent.Entry, error) {
	return collect(ctx, c, []string{"sessions", string(name), "entries"}, url.Values{}, func(page api.EntryPage) ([]agent.Entry, uint64) {
		return page.Entries, page.Next
	})
}

// SessionsAfter returns up to limit sessions whose names come after a text.
func (c *Client) SessionsAfter(ctx context.Context, after string, limit int) (api.SessionPage, error) {
	query := pageQuery(after, limit)
	return call[api.SessionPage](ctx, c, request{path: []string{"sessions"}, query: query})
}

// EntriesAfter returns up to limit entries that come after a number.
func (c *Client) EntriesAfter(ctx context.Context, name session.Name, after uint64, limit int) (api.EntryPage, error) {
	query := pageQuery(strconv.FormatUint(after, 10), limit)
	return call[api.EntryPage](ctx, c, request{path: []string{"sessions", string(name), "entries"}, query: query})
}
