// Package remote is what the providers share: the connection to a model server,
// its time limits, the meaning and wording of its errors, and the repairs that
// let any history be sent.
//
// It makes one request for each call. Retries are the caller's to decide.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

// API is a protocol that model servers speak.
type API struct {
	Name    string
	Example string // of a base URL
	Version string // goes in front of Path, if the base URL does not end in it
	Path    string
	// ModelKey is where the config names the model, if that is not an agent's.
	ModelKey string

	Header    http.Header // sent with every request
	KeyHeader string      // empty: the key is a bearer token
}

// Client posts to one provider with one key. It is safe for concurrent use.
type Client struct {
	ID       string
	Endpoint *url.URL
	// Transport is used without an [http.Client], so no redirect is ever followed.
	Transport http.RoundTripper

	api      string
	path     string
	modelKey string
	post     *http.Request         // every request is a copy of it
	secrets  func() *regexp.Regexp // nil if there are none; it is large, so the first error compiles it
	limits   limits

	// form marks an [agent.Wire] as this client's. The id alone would not do: a
	// reload can give it to another API or server. sealedForm is for one with reasoning.
	form, sealedForm string
}

// New returns a client of the provider that the config calls id. A zero timeout is no limit.
func New(id string, cfg config.Provider, api API) (*Client, error) {
	endpoint, err := api.endpoint(cfg.BaseURL)
	if err != nil {
		return nil, fmt.Errorf("providers.%s.base_url: %w", id, err)
	}
	key := strings.TrimSpace(cfg.APIKey)
	if strings.ContainsFunc(key, unicode.IsControl) {
		return nil, fmt.Errorf("providers.%s.api_key: holds a line break or control character; copy the key again", id)
	}

	form := id + " " + endpoint.Hostname() + endpoint.Path
	return &Client{
		ID: id, Endpoint: endpoint, Transport: newTransport(cfg.Guard),
		api:      api.Name,
		path:     api.Path,
		modelKey: cmp.Or(api.ModelKey, "agents.<id>.model"),
		post:     api.newPost(key, endpoint),
		secrets:  sync.OnceValue(func() *regexp.Regexp { return secretsOf(key, endpoint) }),
		limits:   limits{firstToken: cfg.FirstTokenTimeout, idle: cfg.IdleTimeout, total: cfg.TotalTimeout},
		form:     form, sealedForm: form + " sealed",
	}, nil
}

// Within reports whether the server is in a domain.
func (c *Client) Within(domain string) bool {
	return strings.HasSuffix("."+strings.ToLower(c.Endpoint.Hostname()), "."+domain)
}

// IsOpenRouter goes by the id too, as spending caps do.
func (c *Client) IsOpenRouter() bool { return c.Within("openrouter.ai") || c.ID == "openrouter" }

// Reader reads the body of a successful reply. With an error, its response holds
// the usage so far.
type Reader func(body io.Reader, watch *Watch) (agent.Response, error)

// Post makes one request, and keeps body for a later one. Its error is ctx's, or a [*agent.ModelError].
func (c *Client) Post(ctx context.Context, model string, body []byte, read Reader) (agent.Response, error) {
	response, err := c.exchange(ctx, body, read)
	if err == nil {
		return response, nil
	}
	if ctx.Err() != nil {
		return agent.Response{}, ctx.Err()
	}
	explained := c.explain(err, model)
	explained.Usage = response.Usage
	return agent.Response{}, explained
}

func (c *Client) exchange(ctx context.Context, body []byte, read Reader) (agent.Response, error) {
	watch := startWatch(ctx, &c.limits)
	defer watch.stop()

	out := &outgoing{bytes: body}
	defer out.recycle()
	reply, err := c.send(watch.ctx, out)
	if err != nil {
		return agent.Response{}, watch.Blame(err)
	}
	defer reply.Body.Close()

	if reply.StatusCode/100 != 2 {
		watch.Allow(TrailerTimeout)
		return agent.Response{}, readComplaint(reply)
	}
	return read(reply.Body, watch)
}

func (c *Client) send(ctx context.Context, body *outgoing) (*http.Response, error) {
	post := c.post.WithContext(body.traced(ctx))
	post.ContentLength = int64(len(body.bytes))
	// GetBody lets the transport take another connection when a kept one proves
	// dead. For a POST it does so only if the server cannot have acted on it.
	post.GetBody = body.open
	post.Body, _ = post.GetBody()
	return c.Transport.RoundTrip(post)
}

// endpoint keeps base out of its errors, since it may hold credentials.
func (api API) endpoint(base string) (*url.URL, error) {
	endpoint, err := url.Parse(strings.TrimSpace(base))
	if err != nil || endpoint.Hostname() == "" || (endpoint.Scheme != "http" && endpoint.Scheme != "https") {
		return nil, errors.New("must be an http or https URL, such as " + api.Example)
	}
	root := strings.TrimSuffix(strings.TrimRight(endpoint.Path, "/"), api.Path)
	endpoint.Path = strings.TrimSuffix(root, api.Version) + api.Version + api.Path
	return endpoint, nil
}
