package client

import (
	"context"

	"github.com/holdfast-gateway/holdfast/api"
)

// Status describes the gateway.
func (c *Client) Status(ctx context.Context) (api.Status, error) {
	return call[api.Status](ctx, c, request{path: []string{"status"}})
}
