package client

import (
	"context"
	"net/http"
	"time"

	"github.com/holdfast-gateway/holdfast/api"
)

// Restart begins a drain and a restart.
func (c *Client) Restart(ctx context.Context) (api.Restart, error) {
	return call[api.Restart](ctx, c, request{method: http.MethodPost, path: []string{"restart"}})
}

// Suspend holds new work and recovery for a time, in whole seconds.
func (c *Client) Suspend(ctx context.Context, lease time.Duration) (api.Lease, error) {
	return call[api.Lease](ctx, c, request{method: http.MethodPost, path: []string{"suspend"}, body: api.Suspend{Seconds: int(lease.Seconds())}})
}

// Resume ends a suspension, if there is one.
func (c *Client) Resume(ctx context.Context) error {
	return c.do(ctx, request{method: http.MethodPost, path: []string{"resume"}})
}
