package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
)

// Pairings lists who waits to be let in, and who has been.
func (c *Client) Pairings(ctx context.Context) (channels.Pairings, error) {
	return call[channels.Pairings](ctx, c, request{path: []string{"pairing"}})
}

// ApprovePairing lets in the stranger who has a code. With no role, the gateway picks one.
func (c *Client) ApprovePairing(ctx context.Context, code string, role config.Role) (channels.Paired, error) {
	return call[channels.Paired](ctx, c, request{
		method: http.MethodPost,
		path:   []string{"pairing", "requests", code, "approve"},
		query:  url.Values{"role": {string(role)}},
	})
}

// DenyPairing drops the request that has a code.
func (c *Client) DenyPairing(ctx context.Context, code string) error {
	return c.do(ctx, request{method: http.MethodDelete, path: []string{"pairing", "requests", code}})
}

// RevokePairing makes a paired sender a stranger again.
func (c *Client) RevokePairing(ctx context.Context, channel, sender string) error {
	return c.do(ctx, request{method: http.MethodDelete, path: []string{"pairing", "senders", channel, sender}})
}
