// Package openai is the openai-chat provider: a streaming client of the Chat
// Completions protocol, in the dialects of the servers that speak it.
//
// It makes one request for each call and returns only a response that arrived
// whole. Retries are the caller's to decide.
package openai

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

const (
	idleConnectionsMax = 20_000 // one for each call that may be in flight
	connectTimeout     = 30 * time.Second
)

type provider struct {
	id      string
	dialect dialect
	secrets *regexp.Regexp // nil if there are none

	// The transport is used without a client, so no redirect is ever followed.
	transport http.RoundTripper
	post      *http.Request // every request is a copy of it

	firstTokenTimeout time.Duration
	idleTimeout       time.Duration
}

// New returns the provider that the config calls id. A zero timeout is no limit.
func New(id string, cfg config.Provider) (agent.Provider, error) {
	endpoint, err := endpointOf(cfg.BaseURL)
	if err != nil {
		return nil, fmt.Errorf("providers.%s.base_url: %w", id, err)
	}
	key := strings.TrimSpace(cfg.APIKey)
	if strings.ContainsFunc(key, unicode.IsControl) {
		return nil, fmt.Errorf("providers.%s.api_key: holds a line break or control character; copy the key again", id)
	}

	return &provider{
		id:                id,
		dialect:           dialectOf(endpoint),
		secrets:           secretsOf(key, endpoint),
		transport:         newTransport(),
		post:              newPost(key, endpoint),
		firstTokenTimeout: cfg.FirstTokenTimeout,
		idleTimeout:       cfg.IdleTimeout,
	}, nil
}

// Complete implements [agent.Provider]. stream may be nil.
func (p *provider) Complete(ctx context.Context, req *agent.Request, stream func(string)) (agent.Response, error) {
	response, err := p.complete(ctx, req, stream)
	if err == nil {
		return response, nil
	}
	if ctx.Err() != nil {
		return agent.Response{}, ctx.Err()
	}
	return agent.Response{}, p.explain(err, req.Model)
}

func (p *provider) complete(ctx context.Context, req *agent.Request, stream func(string)) (agent.Response, error) {
	body, err := p.encodeRequest(ctx, req)
	if err != nil {
		return agent.Response{}, err
	}

	ctx, watch := startWatch(ctx, p.firstTokenTimeout, p.idleTimeout)
	defer watch.stop()

	reply, err := p.send(ctx, body)
	if err != nil {
		return agent.Response{}, watch.blame(err)
	}
	defer reply.Body.Close()

	if reply.StatusCode/100 != 2 {
		watch.allow(trailerTimeout)
		return agent.Response{}, readComplaint(reply)
	}

	answer := &answer{stream: stream}
	if err := readAnswer(reply.Body, answer, watch); err != nil {
		return agent.Response{}, watch.blame(err)
	}
	return answer.response(p.id)
}

func (p *provider) send(ctx context.Context, body []byte) (*http.Response, error) {
	post := p.post.WithContext(ctx)
	post.ContentLength = int64(len(body))
	// GetBody lets the transport take another connection when a kept one proves
	// dead. For a POST it does so only if the server cannot have acted on it.
	post.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	post.Body, _ = post.GetBody()
	return p.transport.RoundTrip(post)
}

// endpointOf keeps base out of its errors, since it may hold credentials.
func endpointOf(base string) (*url.URL, error) {
	endpoint, err := url.Parse(strings.TrimSpace(base))
	if err != nil || endpoint.Hostname() == "" || (endpoint.Scheme != "http" && endpoint.Scheme != "https") {
		return nil, errors.New("must be an http or https URL, such as https://api.openai.com/v1")
	}
	const path = "/chat/completions"
	endpoint.Path = strings.TrimSuffix(strings.TrimRight(endpoint.Path, "/"), path) + path
	return endpoint, nil
}

func newPost(key string, endpoint *url.URL) *http.Request {
	header := http.Header{
		"Content-Type": {"application/json"},
		"Accept":       {"application/json, text/event-stream"},
		"User-Agent":   {"holdfast"},
	}
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	} else if endpoint.User != nil {
		header.Set("Authorization", "Basic "+basicToken(endpoint.User))
	}
	return &http.Request{Method: http.MethodPost, URL: endpoint, Header: header}
}

func basicToken(user *url.Userinfo) string {
	password, _ := user.Password()
	return base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
}

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		MaxIdleConnsPerHost: idleConnectionsMax,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true, // A compressor would hold pieces back.

		ForceAttemptHTTP2: true,
		// Without pings, a dead connection would take every new call with it.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},

		MaxResponseHeaderBytes: 256 << 10,
		ReadBufferSize:         4 << 10,
		WriteBufferSize:        4 << 10,
	}
}
