package client

import (
	"context"

	"github.com/holdfast-gateway/holdfast/actors/audit"
)

// Audit returns a page of the tenant's audit log, newest first.
func (c *Client) Audit(ctx context.Context, after string, limit int) (audit.Page, error) {
	return call[audit.Page](ctx, c, request{path: []string{"audit"}, query: pageQuery(after, limit)})
}
