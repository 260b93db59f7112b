package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/holdfast-gateway/holdfast/api"
)

// Status describes the gateway.
func (c *Client) Status(ctx context.Context) (api.Status, error) {
	return call[api.Status](ctx, c, request{path: []string{"status"}})
}

// Restart begins a drain and a restart.
func (c *Client) Restart(ctx context.Context) (api.Restart, error) {
	return call[api.Restart](ctx, c, request{method: http.MethodPost, path: []string{"restart"}})
}

// Recovery lists all that a boot found cut short. Zero means the boot that is running.
func (c *Client) Recovery(ctx context.Context, boot int) (api.RecoveryPage, error) {
	var whole api.RecoveryPage
	query := url.Values{"boot": {strconv.Itoa(boot)}}
	cases, err := collect(ctx, c, []string{"recovery"}, query, func(page api.RecoveryPage) ([]api.Recovered, string) {
		whole = page
		query.Set("boot", strconv.Itoa(page.Boot)) // A restart between pages must not change the subject.
		return page.Cases, page.Next
	})
	whole.Cases = cases
	return whole, err
}
