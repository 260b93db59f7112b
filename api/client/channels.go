package client

import (
	"context"
	"net/http"

	"github.com/holdfast-gateway/holdfast/api"
)

// Channels lists how each channel stands.
func (c *Client) Channels(ctx context.Context) (api.ChannelList, error) {
	return call[api.ChannelList](ctx, c, request{path: []string{"channels"}})
}

// StartChannel starts one, in spite of the breaker too.
func (c *Client) StartChannel(ctx context.Context, id string) error {
	return c.do(ctx, request{method: http.MethodPost, path: []string{"channels", id, "start"}})
}

// StopChannel stops one until it is started again.
func (c *Client) StopChannel(ctx context.Context, id string) error {
	return c.do(ctx, request{method: http.MethodPost, path: []string{"channels", id, "stop"}})
}
