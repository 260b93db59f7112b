// Package client calls the native API of a running gateway.
//
// A call is made once. Whoever wants to ride out a restart repeats it while
// [Temporary] says so, as [Outlast] does.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/plainjson"
)

// patience is how long a gateway may take to start its answer.
const patience = 30 * time.Second

// Client is one gateway. It is safe for concurrent use.
type Client struct {
	gateway config.Client
	tenant  string
	// patient waits for an answer as long as it takes.
	http, patient *http.Client
}

// New returns a client of a gateway. It uses no proxy and follows no redirect,
// so the token goes to the gateway's address alone.
func New(gateway config.Client) *Client {
	return &Client{gateway: gateway, http: waiting(patience), patient: waiting(0)}
}

func waiting(limit time.Duration) *http.Client {
	return &http.Client{
		Transport:     &http.Transport{ResponseHeaderTimeout: limit, TLSHandshakeTimeout: patience, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// In returns a client whose calls act within a tenant. With no name, that is the token's own.
func (c *Client) In(tenant string) *Client {
	within := *c
	within.tenant = tenant
	return &within
}

// request is one operation. The zero method is GET.
type request struct {
	method string
	path   []string // the segments after the API's prefix, unescaped
	query  url.Values
	header http.Header
	body   any       // sent as JSON
	raw    io.Reader // sent as it is, in place of body
	// slow says that its time grows with a tenant's data, so only the context limits it.
	slow bool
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
	if plainjson.Decode(data, &answer) != nil {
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

// download copies the answer to a request, and fails unless all of it came.
func (c *Client) download(ctx context.Context, r request, to io.Writer) error {
	body, err := c.open(ctx, r)
	if err != nil {
		return err
	}
	defer body.Close()

	_, err = io.Copy(to, body)
	if _, local := errors.AsType[*fs.PathError](err); err != nil && !local {
		return c.unreachable(ctx, err)
	}
	return err
}

// open returns the body of a request's answer, unless it was refused.
func (c *Client) open(ctx context.Context, r request) (io.ReadCloser, error) {
	req, err := c.encode(ctx, r)
	if err != nil {
		return nil, fmt.Errorf("build the request: %w", err)
	}
	via := c.http
	if r.slow {
		via = c.patient
	}
	response, err := via.Do(req)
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
	req, err := http.NewRequestWithContext(ctx, r.method, address, cmp.Or[io.Reader](r.raw, &body))
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = r.query.Encode()
	if r.header != nil {
		req.Header = r.header
	}
	req.Header.Set("Authorization", "Bearer "+c.gateway.Token)
	req.Header.Set("Content-Type", "application/json")
	if c.tenant != "" {
		req.Header.Set(api.HeaderTenant, c.tenant)
	}
	return req, nil
}
