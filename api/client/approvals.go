package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/api"
)

// Approvals lists the calls that wait for one.
func (c *Client) Approvals(ctx context.Context) (api.ApprovalList, error) {
	return call[api.ApprovalList](ctx, c, request{path: []string{"approvals"}})
}

// Approval describes one.
func (c *Client) Approval(ctx context.Context, id string) (session.Approval, error) {
	return call[session.Approval](ctx, c, request{path: []string{"approvals", id}})
}

// Approve lets a call run, this once or from now on.
func (c *Client) Approve(ctx context.Context, id string, always bool) (session.Approval, error) {
	query := url.Values{"always": {strconv.FormatBool(always)}}
	return call[session.Approval](ctx, c, request{method: http.MethodPost, path: []string{"approvals", id, "approve"}, query: query})
}

// Deny refuses a call.
func (c *Client) Deny(ctx context.Context, id string) (session.Approval, error) {
	return call[session.Approval](ctx, c, request{method: http.MethodPost, path: []string{"approvals", id, "deny"}})
}
