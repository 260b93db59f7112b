package client

import (
	"cmp"
	"context"
	"net/url"
	"strconv"
	"strings"

	"github.com/holdfast-gateway/holdfast/api"
)

// Status describes the gateway.
func (c *Client) Status(ctx context.Context) (api.Status, error) {
	return call[api.Status](ctx, c, request{path: []string{"status"}})
}

// Cluster lists the gateway's nodes.
func (c *Client) Cluster(ctx context.Context) (api.Cluster, error) {
	return call[api.Cluster](ctx, c, request{path: []string{"cluster"}})
}

// Recovery lists all that a boot found cut short. Zero means the boots that are running.
func (c *Client) Recovery(ctx context.Context, boot int) (api.RecoveryPage, error) {
	var whole api.RecoveryPage
	query := url.Values{"boot": {strconv.Itoa(boot)}}
	cases, err := collect(ctx, c, []string{"recovery"}, query, func(page api.RecoveryPage) ([]api.Recovered, string) {
		whole = page
		var shown []string
		for _, number := range page.Shown {
			shown = append(shown, strconv.Itoa(number))
		}
		query.Set("boot", cmp.Or(strings.Join(shown, ","), strconv.Itoa(page.Boot))) // A restart between pages must not change the subject.
		return page.Cases, page.Next
	})
	whole.Cases = cases
	return whole, err
}
