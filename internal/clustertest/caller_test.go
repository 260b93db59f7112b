package clustertest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/tenants"
)

// caller is the holder of a token, at one node.
type caller struct {
	world        *world
	node         *node
	token, keyID string
	header       map[string]string
}

type answer struct {
	status int
	body   string
}

func (a answer) String() string { return fmt.Sprint(a.status, " ", a.body) }

func (w *world) operator(n *node) caller { return caller{world: w, node: n, token: operatorToken} }

func (c caller) at(n *node) caller {
	c.node = n
	return c
}

func (c caller) with(name, value string) caller {
	header := map[string]string{name: value}
	maps.Copy(header, c.header)
	c.header = header
	return c
}

func (c caller) in(tenant string) caller { return c.with(api.HeaderTenant, tenant) }

// try sends a request such as "GET /healthz". With no status, the body of its answer says why.
func (c caller) try(request, body string) answer {
	method, path, _ := strings.Cut(request, " ")
	r, _ := http.NewRequestWithContext(c.world.Context(), method, c.node.url+path, strings.NewReader(body))
	if r.Close = true; c.token != "" {
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
	for name, value := range c.header {
		r.Header.Set(name, value)
	}
	response, err := (&http.Client{Timeout: patience}).Do(r)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return answer{body: err.Error()}
	}
	return answer{response.StatusCode, string(text)}
}

func (c caller) begin(request, body string) <-chan answer {
	ended := make(chan answer, 1)
	go func() { ended <- c.try(request, body) }()
	return ended
}

func (c caller) must(request, body string) string {
	c.world.Helper()
	a := c.try(request, body)
	require.Equal(c.world, 2, a.status/100, "%s at %s: %s", request, c.node.name, a)
	return a.body
}

func (c caller) refused(status int, code, request, body string) {
	c.world.Helper()
	a := c.try(request, body)
	require.Equal(c.world, status, a.status, "%s at %s: %s", request, c.node.name, a)
	require.Contains(c.world, a.body, code)
}

func call[T any](c caller, request, body string) (value T) {
	c.world.Helper()
	require.NoError(c.world, json.Unmarshal([]byte(c.must(request, body)), &value))
	return value
}

func get[T any](c caller, path string) T {
	c.world.Helper()
	return call[T](c, "GET /api/v1"+path, "")
}

func message(text string) string { return fmt.Sprintf(`{"text":%q}`, text) }

func messagesOf(name session.Name) string {
	return fmt.Sprintf("POST /api/v1/sessions/%s/messages", name)
}

func (c caller) send(name session.Name, text string) api.Turn {
	c.world.Helper()
	return call[api.Turn](c, messagesOf(name), message(text))
}

func (c caller) finish(turn api.Turn) api.Turn {
	c.world.Helper()
	return get[api.Turn](c, fmt.Sprintf("/sessions/%s/turns/%s?wait=50", turn.Session, turn.Turn))
}

func (c caller) say(name session.Name, text string) string {
	c.world.Helper()
	return call[api.Turn](c, messagesOf(name)+"?wait=50", message(text)).Text
}

// complete begins a chat completion in a session, or with no name in none.
func (c caller) complete(name session.Name, text string, stream bool) <-chan answer {
	key := strings.TrimPrefix(string(name), "main:api:")
	return c.begin("POST /v1/chat/completions", fmt.Sprintf(`{"model":"main","user":%q,"stream":%t,"messages":[{"role":"user","content":%q}]}`, key, stream, text))
}

func (c caller) addKey(role tenants.Role) caller {
	key := call[api.IssuedKey](c, "POST /api/v1/keys", fmt.Sprintf(`{"name":"ann","role":%q}`, role))
	return caller{world: c.world, node: c.node, token: key.Token, keyID: key.ID}
}

// host makes a tenant whose home is on a node, and returns its name and its admin.
func (w *world) host(home *node, stem, quotas string) (string, caller) {
	name := w.nameOn(home, stem)
	operator := w.operator(w.besides(home)[0])
	operator.must("PUT /api/v1/tenants/"+name, w.settings(name, quotas))
	return name, operator.in(name).addKey(tenants.Admin)
}

// hook posts a signed message, as a stranger can.
func (w *world) hook(n *node, tenant, path, text string) answer {
	signer, err := standardwebhooks.NewWebhook(hookSecret(tenant))
	require.NoError(w, err)
	now, body := time.Now(), fmt.Sprintf(`{"sender":"ann","text":%q}`, text)
	id := fmt.Sprint(now.UnixNano())
	signature, err := signer.Sign(id, now, []byte(body))
	require.NoError(w, err)
	return caller{world: w, node: n}.with("Webhook-Id", id).with("Webhook-Timestamp", fmt.Sprint(now.Unix())).with("Webhook-Signature", signature).try("POST "+path, body)
}

// watcher reads a session's events.
type watcher struct {
	world *world
	*client.Stream
	entries []uint64
}

func (c caller) follow(name session.Name) *watcher {
	ctx, cancel := context.WithTimeout(c.world.Context(), patience)
	c.world.Cleanup(cancel)
	stream, err := client.New(config.Client{URL: c.node.url, Token: c.token}).Follow(ctx, name, 0)
	require.NoError(c.world, err)
	return &watcher{world: c.world, Stream: stream}
}

func (v *watcher) next() session.Event {
	v.world.Helper()
	event, err := v.Next()
	require.NoError(v.world, err)
	if event.Entry != nil {
		v.entries = append(v.entries, event.Entry.Seq)
	}
	return event
}

// awaitDraft reads until the drafts add up to a text.
func (v *watcher) awaitDraft(text string) {
	v.world.Helper()
	for sum := ""; sum != text; {
		if draft := v.next().Draft; draft != nil {
			sum += draft.Text
		}
	}
}

// awaitEnd reads to the end of a turn, and checks that every entry has come, once and in order.
func (v *watcher) awaitEnd() {
	v.world.Helper()
	for entry := v.next().Entry; entry == nil || entry.End == nil; {
		entry = v.next().Entry
	}
	for i, number := range v.entries {
		require.Equal(v.world, v.entries[0]+uint64(i), number)
	}
}

// awaitClose reads until the gateway ends the stream.
func (v *watcher) awaitClose() {
	v.world.Helper()
	var err error
	for err == nil {
		_, err = v.Next()
	}
	require.True(v.world, client.Temporary(err), err)
}
