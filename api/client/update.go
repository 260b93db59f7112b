package client

import (
	"context"
	"net/http"

	"github.com/holdfast-gateway/holdfast/api"
)

// Program names the build that the gateway runs.
func (c *Client) Program(ctx context.Context) (api.Program, error) {
	return call[api.Program](ctx, c, request{path: []string{"program"}})
}

// Update begins an update to a candidate that is staged in the gateway's state directory.
func (c *Client) Update(ctx context.Context, order api.UpdateOrder) error {
	return c.do(ctx, request{method: http.MethodPost, path: []string{"update"}, body: order})
}

// CopyForCanary has the gateway copy its store for the update that is under way.
func (c *Client) CopyForCanary(ctx context.Context) error {
	return c.do(ctx, request{method: http.MethodPost, path: []string{"update", "copy"}, slow: true})
}
