package api

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/quota"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Anyone can open a request to a hook, so hosted tenants' are counted apart from those of their keys.
const (
	hooksOpenMax = 1000 // of one tenant
	// The bytes of bodies in memory, of one tenant and of all. The start of each is free,
	// so that large ones cannot keep ordinary messages out.
	tenantHookBytesMax  = 64 << 20
	gatewayHookBytesMax = 256 << 20
	hookBytesFree       = 64 << 10
)

var errHooksFull = errors.New("too many large bodies are coming in")

// hookOf returns whose channel /hooks/CHANNEL or /hooks/TENANT/CHANNEL is. Where such a request goes
// follows from its path alone, so that a stranger cannot tell by it which tenants there are.
func hookOf(path string) (_ persistence.Tenant, channel string, hooked bool) {
	if channel, hooked = strings.CutPrefix(path, "/hooks/"); !hooked {
		return "", "", false
	}
	channel = strings.ToLower(channel)
	if name, rest, hosted := strings.Cut(channel, "/"); hosted {
		return persistence.Tenant(name), rest, true
	}
	return persistence.DefaultTenant, channel, true
}

// serveHook leaves the body to the receiver, which alone can tell its platform from a stranger.
func (s *server) serveHook(w http.ResponseWriter, r *http.Request, tenant persistence.Tenant, channel string) error {
	receiver := s.Accounts.Receiver(tenant, channel)
	if receiver == nil {
		_, err := s.identify(r)
		return cmp.Or[error](err, noRoute())
	}
	if tenant == persistence.DefaultTenant {
		receiver.ServeHTTP(w, r)
		return nil
	}
	if !s.hooksOpen.take(tenant, 1) {
		return quota.Exceed(s.Runtime.Metrics, quota.Open, time.Second, "too many requests to this tenant's hooks are open; send it again in a moment")
	}
	defer s.hooksOpen.give(tenant, 1)

	body := &hookBody{ReadCloser: r.Body, tenant: tenant, bytes: s.hookBytes}
	defer func() { s.hookBytes.give(tenant, body.paid) }()
	counted := *r
	counted.Body = body
	receiver.ServeHTTP(w, &counted)
	return nil
}

// hookBody pays for bytes as they come, so a length that is only claimed takes nothing.
type hookBody struct {
	io.ReadCloser
	tenant     persistence.Tenant
	bytes      *allowance
	read, paid int
}

func (b *hookBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.read += n
	if due := b.read - hookBytesFree - b.paid; due > 0 {
		if !b.bytes.take(b.tenant, due) {
			return n, errHooksFull
		}
		b.paid += due
	}
	return n, err
}
