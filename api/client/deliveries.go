package client

import (
	"context"
	"net/http"
	"strconv"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/api"
)

// Deliveries lists a page of messages to chats, newest first: all, or those that are held.
func (c *Client) Deliveries(ctx context.Context, held bool, after string, limit int) (api.DeliveryPage, error) {
	query := pageQuery(after, limit)
	query.Set("held", strconv.FormatBool(held))
	return call[api.DeliveryPage](ctx, c, request{path: []string{"deliveries"}, query: query})
}

// Delivery describes one.
func (c *Client) Delivery(ctx context.Context, id string) (delivery.Detail, error) {
	return call[delivery.Detail](ctx, c, request{path: []string{"deliveries", id}})
}

// Resend queues what is held of a delivery.
func (c *Client) Resend(ctx context.Context, id string) error {
	return c.do(ctx, request{method: http.MethodPost, path: []string{"deliveries", id, "resend"}})
}
