// Package client calls the native API of a running gateway.
//
// A call is made once. Whoever wants to ride out a restart repeats it while
// [Temporary] says so.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
)

// patience is how long a gateway may take to start its answer.
const patience = 30 * time.Second

// Client is one gateway. It is safe for concurrent use.
type Client struct {
	gateway config.Client
	http    *http.Client
}

// New returns a client of a gateway. It uses no proxy and follows no redirect,
// so the token goes to the gateway's address alone.
func New(gateway config.Client) *Client {
	return &Client{gateway: gateway, http: &http.Client{
		Transport:     &http.Transport{ResponseHeaderTimeout: patience, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// request is one operation. The zero method is GET.
type request struct {
	method string
	path   []string // the segments after the API's prefix, unescaped
	query  url.Values
	header http.Header
	body   any
}

// call makes a request whose answer is a T.
func call[T any](ctx context.Context, c *Client, r request) (T, error) {
	var answer T
	body, err := c.open(ctx, r)
	if err != nil {
		return answer, err
	}
	defer body.Close()

	data, err := io.ReadAll(body)
	if err != nil {
		return answer, c.unreachable(ctx, err)
	}
	if json.Unmarshal(data, &answer) != nil {
		return answer, c.stranger(http.StatusOK)
	}
	return answer, nil
}

// do makes a request whose answer is empty.
func (c *Client) do(ctx context.Context, r request) error {
	body, err := c.open(ctx, r)
	if err != nil {
		return err
	}
	return body.Close()
}

// open returns the body of a request's answer, unless it was refused.
func (c *Client) open(ctx context.Context, r request) (io.ReadCloser, error) {
	req, err := c.encode(ctx, r)
	if err != nil {
		return nil, fmt.Errorf("build the request: %w", err)
	}
	response, err := c.http.Do(req)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, c.refusal(response)
	}
	return response.Body, nil
}

func (c *Client) encode(ctx context.Context, r request) (*http.Request, error) {
	var body bytes.Buffer
	if r.body != nil {
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(r.body); err != nil {
			return nil, err
		}
	}

	address := c.gateway.URL + api.Prefix
	for _, segment := range r.path {
		// A segment of dots would otherwise climb the path.
		address += "/" + strings.ReplaceAll(url.PathEscape(segment), ".", "%2E")
	}
	req, err := http.NewRequestWithContext(ctx, r.method, address, &body)
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = r.query.Encode()
	if r.header != nil {
		req.Header = r.header
	}
	req.Header.Set("Authorization", "Bearer "+c.gateway.Token)
	req.Header.Set("Content-Type", "application/json")
	return req, nil
}
