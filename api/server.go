// Package api is Holdfast's HTTP interface: the native API under /api/v1, the
// OpenAI-compatible one under /v1, and the health probes.
//
// Everything but the probes needs the bearer token, on loopback too. A request
// is acknowledged only once it is on disk, and a disconnect cancels nothing.
package api

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/guardian"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// BodyBytesMax is the largest request body.
const BodyBytesMax = 20_000_000

// Backend is what the API serves.
type Backend struct {
	Version  string
	Config   config.Config
	Token    string
	Store    persistence.Store
	Runtime  *actors.Runtime
	Guardian *guardian.Guardian
	Sessions *session.Service
	Accounts *channels.Accounts
	Hosts    *channels.Hosts
	Log      logrus.FieldLogger
}

type server struct {
	Backend
	tokenDigest [sha256.Size]byte
	// native is built at its first use, which keeps its schemas out of the boot.
	native func() http.Handler
}

// New returns the handler for all of the API. A request that waits ends with a
// retryable error when its context does.
func New(backend Backend) http.Handler {
	s := &server{Backend: backend, tokenDigest: sha256.Sum256([]byte(backend.Token))}
	s.native = sync.OnceValue(s.nativeAPI)
	return s
}

// caller is who a request is from.
type caller struct {
	tenant persistence.Tenant
	// credential tells one key's requests from another's. It is not the key.
	credential string
}

type callerKey struct{}

func callerOf(ctx context.Context) caller { return ctx.Value(callerKey{}).(caller) }

func (c caller) origin(name string) session.Origin {
	return session.Origin{Sender: session.ChannelAPI + ":" + c.credential, Name: name, Role: config.RoleOwner}
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/healthz":
		writeJSON(w, http.StatusOK, Readiness{Status: "ok"})
		return
	case "/readyz":
		s.serveReadiness(w)
		return
	}

	compatible := strings.HasPrefix(r.URL.Path, "/v1/")
	who, refusal := s.admit(r)
	switch {
	case refusal != nil && compatible:
		refusal.writeOpenAI(w)
	case refusal != nil:
		refusal.writeNative(w)
	case compatible:
		s.serveOpenAI(w, r, who)
	default:
		s.native().ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, who)))
	}
}

// admit checks what every route needs. No header but the token counts.
func (s *server) admit(r *http.Request) (caller, *problem) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	digest := sha256.Sum256([]byte(strings.TrimSpace(token)))
	if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(digest[:], s.tokenDigest[:]) != 1 {
		return caller{}, &problem{
			status: http.StatusUnauthorized, code: "invalid_api_key",
			message: "the bearer token is missing or wrong; send `Authorization: Bearer TOKEN`, with auth.token or the contents of the file `token` in the state directory",
		}
	}
	if r.ContentLength > BodyBytesMax {
		// A client that is still uploading when the connection closes never sees why.
		if r.Header.Get("Expect") == "" && r.ContentLength <= 4*BodyBytesMax {
			_, _ = io.Copy(io.Discard, r.Body)
		}
		return caller{}, tooLarge()
	}
	return caller{tenant: persistence.DefaultTenant, credential: "operator"}, nil
}
