package remote

import (
	"context"
	"net/http"
	"strings"

	"github.com/holdfast-gateway/holdfast/agent"
)

// Probe asks for the list of models, which every API here has beside its endpoint.
func (c *Client) Probe(ctx context.Context) error {
	get := c.post.Clone(ctx)
	get.Method, get.Close = http.MethodGet, true
	get.URL.Path = strings.TrimSuffix(get.URL.Path, c.path) + "/models"

	reply, err := c.Transport.RoundTrip(get)
	if err != nil {
		return c.explain(err, "")
	}
	defer reply.Body.Close()

	switch status := reply.StatusCode; {
	case status/100 == 2:
		return nil
	// A key may be good for completions and for nothing else.
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status == http.StatusNotImplemented, status == http.StatusForbidden:
		return agent.ErrKeyUntested
	}
	return c.explain(readComplaint(reply), "")
}
