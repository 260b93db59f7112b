// Package platform is what adapters share in talking to a chat service: HTTP that
// knows whether a request left, downloads, and the pace of reconnecting.
//
// An adapter makes every connection through [NewClient], [Dial] or [DialTLS]. They keep a
// hosted tenant's account off private addresses, whoever has named those.
package platform

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/netguard"
	"github.com/holdfast-gateway/holdfast/internal/richtext"
)

const (
	// CallTimeout is for a small request.
	CallTimeout = 10 * time.Second

	connectTimeout = 10 * time.Second
	// idleTimeout is short, because a send on a connection that the far end is just
	// closing has an unknown outcome.
	idleTimeout    = 30 * time.Second
	connectionsMax = 128 // more calls wait their turn
	answerBytesMax = 16 << 20
	reasonUnitsMax = 300
	// bytesPerSecondMin is the slowest line that a body is given time for.
	bytesPerSecondMin = 100 << 10
)

// Client is a bare HTTP/1.1 transport. It follows no redirect, puts no address or secret in
// its errors, and repeats a request that has a body only if no byte of that was written,
// unless it has an Idempotency-Key. One broken connection leaves one send in doubt, not all.
type Client struct {
	guard     *config.Guard
	transport netguard.Transport
	secrets   *strings.Replacer
	lastUsed  atomic.Int64 // Unix seconds
}

// NewClient returns a client with connections of its own, which reaches only what the
// account may, and keeps secrets out of its reasons.
func NewClient(account config.Channel, secrets ...string) *Client {
	var pairs []string
	for _, secret := range secrets {
		if secret != "" {
			pairs = append(pairs, secret, "[secret]", url.QueryEscape(secret), "[secret]")
		}
	}
	return &Client{guard: account.Guard, transport: newTransport(netguard.System(), account.Guard), secrets: strings.NewReplacer(pairs...)}
}

// Request is one call.
type Request struct {
	Method string // empty: POST with a body, and otherwise GET
	URL    string
	Header http.Header
	Body   *Body
	// Timeout is on top of the time that the body takes on a slow line. Zero means [CallTimeout].
	Timeout time.Duration
	// BytesMax is where the answer is cut. Zero means 16 MiB.
	BytesMax int64
}

// Response is a whole answer, of any status.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Broken is a request that got no whole answer.
type Broken struct {
	Reason string
	Unsent bool // no byte of it left

	barred bool // The account may not reach the host.
}

// TransferTime returns how long so many bytes are given.
func TransferTime(bytes int64) time.Duration {
	return time.Duration(bytes/bytesPerSecondMin) * time.Second
}

// Do makes one request.
func (c *Client) Do(ctx context.Context, r Request) (Response, *Broken) {
	// Timers stand still while the machine sleeps, so the transport would trust
	// connections that died hours ago. The wall clock shows the gap.
	now := time.Now().Unix()
	if time.Duration(now-c.lastUsed.Swap(now))*time.Second > idleTimeout {
		c.Rest()
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(r.Timeout, CallTimeout)+TransferTime(cmp.Or(r.Body, &Body{}).Bytes))
	defer cancel()

	// The transport asks for a second connection only if it wrote nothing to the first.
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	response, err := c.exchange(ctx, r)
	if err != nil {
		return Response{}, &Broken{Reason: c.Clean(err.Error()), Unsent: !connected.Load(), barred: errors.Is(err, netguard.ErrRefused)}
	}
	return response, nil
}

func (c *Client) exchange(ctx context.Context, r Request) (Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL, nil)
	if err != nil {
		return Response{}, err
	}
	maps.Copy(request.Header, r.Header)
	if body := r.Body; body != nil {
		request.Method, request.Body, request.ContentLength = cmp.Or(r.Method, http.MethodPost), io.NopCloser(body.Open()), body.Bytes
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(body.Open()), nil }
		request.Header.Set("Content-Type", body.MediaType)
	}

	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, cmp.Or(r.BytesMax, answerBytesMax)))
	return Response{Status: response.StatusCode, Header: response.Header, Body: answer}, err
}

// Rest closes the connections that are idle.
func (c *Client) Rest() { c.transport.CloseIdleConnections() }

// Clean makes foreign text one short line with no secret in it.
func (c *Client) Clean(text string) string {
	text = c.secrets.Replace(text)
	return strings.Join(strings.Fields(text[:richtext.Index(text, reasonUnitsMax)]), " ")
}
