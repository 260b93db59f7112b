// Package api is Holdfast's HTTP interface: the native API under /api/v1, the
// OpenAI-compatible one under /v1, the health probes, and the Control UI at /.
//
// Everything but the probes and the Control UI's files needs the operator's token or a tenant's key, on loopback too. A request
// is acknowledged only once it is on disk, and a disconnect cancels nothing.
package api

import (
	"bytes"
	"context"
	"io"
	"math"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/audit"
	"github.com/holdfast-gateway/holdfast/actors/cron"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/guardian"
	"github.com/holdfast-gateway/holdfast/actors/meter"
	"github.com/holdfast-gateway/holdfast/actors/quota"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent/tools/mcp"
	"github.com/holdfast-gateway/holdfast/api/ui"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/slots"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/tenants"
)

// Backend is what the API serves.
type Backend struct {
	Version string
	// Current returns what is in effect now for a tenant, or nil if it cannot run.
	Current    func(persistence.Tenant) *Current
	Tenants    *tenants.Registry
	Quotas     *quota.Keeper
	Audit      *audit.Log
	Runtime    *actors.Runtime
	Guardian   *guardian.Guardian
	Sessions   *session.Service
	Deliveries *delivery.Service
	Meter      *meter.Service
	Cron       *cron.Service
	Tasks      *task.Ledger
	Accounts   *channels.Accounts
	Hosts      *channels.Hosts
	Operations Operations
	Upkeep     Upkeep

	// Sandbox says which is in use, or why there is none.
	Sandbox func() string
	// Restart begins a drain and a restart, or says why there can be none.
	Restart func() error
	// Updater is nil if the program cannot be replaced.
	Updater Updater
}

// Current is the part of a backend that a reload replaces.
type Current struct {
	Config config.Config
	Token  string // the operator's
	MCP    func() []mcp.Status
	Since  time.Time
	// Rejected is why the config file, as it is now, is not in effect.
	Rejected error
	// Problems did not stop the boot, and need a look.
	Problems []string
}

type server struct {
	Backend
	// These are built at their first use, which keeps them out of the boot.
	native  func() native
	metrics func() http.Handler
	site    *ui.Site
	links   links
	peering

	hooksOpen, hookBytes *allowance
	// Settings take a hundred times their size to read, so a tenant applies one at a time, and few are read at once.
	applying *allowance
	parsing  slots.Slots
}

// New returns the handler for all of the API. A request that waits ends with a
// retryable error when its context does.
func New(backend Backend) http.Handler {
	s := &server{Backend: backend, site: ui.New(backend.Version)}
	s.hooksOpen, s.hookBytes = newAllowance(hooksOpenMax, math.MaxInt), newAllowance(tenantHookBytesMax, gatewayHookBytesMax)
	s.applying, s.parsing = newAllowance(1, math.MaxInt), slots.New(2)
	s.addReadings()
	s.peer()
	s.native, s.metrics = sync.OnceValue(s.nativeAPI), sync.OnceValue(s.metricsHandler)
	return s
}

func (s *server) operator() *Current { return s.Current(persistence.DefaultTenant) }

// newInput returns an input with a fresh id, written now.
func (s *server) newInput(origin session.Origin) session.Input {
	now := s.Runtime.Scheduler.Now()
	return session.Input{Turn: s.Runtime.Scheduler.NewID(now), Time: now, Origin: origin}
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
	if ui.Serves(r) {
		s.site.ServeHTTP(w, r)
		return
	}

	if tenant, channel, hooked := hookOf(r.URL.Path); hooked {
		s.serveAtHome(w, r, tenant, func(w http.ResponseWriter, r *http.Request) error { return s.serveHook(w, r, tenant, channel) })
		return
	}
	who, err := s.identify(r)
	if err != nil {
		s.refuse(w, r, err)
		return
	}
	s.serveAtHome(w, who.on(r), s.homeOf(r, who), s.serveCaller)
}

// refuse writes an error, unless it is nil.
func (s *server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	switch {
	case err == nil:
	case strings.HasPrefix(r.URL.Path, "/v1/"):
		s.classify(r.Context(), err).writeOpenAI(w)
	default:
		s.classify(r.Context(), err).writeNative(w)
	}
}

// serveCaller returns an error only if it has written nothing.
func (s *server) serveCaller(w http.ResponseWriter, r *http.Request) (err error) {
	who := callerOf(r.Context())
	if now := s.Current(who.tenant); now != who.Current { // It may have waited for its tenant to come here.
		who.Current = now
		r = who.on(r)
	}
	ctx := r.Context()
	if who.key != nil {
		var leave func()
		if ctx, leave, err = s.enter(r, who); err != nil {
			return err
		}
		defer leave()
	}

	var body []byte
	streamed := who.streams(r)
	if !streamed {
		var refusal *problem
		if body, refusal = readBody(r); refusal != nil {
			return refusal
		}
	}

	switch {
	case ctx.Err() != nil && who.key != nil: // It may have been revoked while its body came.
		return context.Cause(ctx)
	case r.URL.Path == "/metrics":
		if err = operators().check(who); err == nil {
			s.metrics().ServeHTTP(w, r)
		}
	case strings.HasPrefix(r.URL.Path, "/v1/"):
		if err = s.serveOpenAI(ctx, w, r, who, body); err != nil {
			err = s.classify(ctx, err)
		}
	default:
		r = r.Clone(context.WithValue(ctx, pathKey{}, r.URL.Path))
		if !streamed {
			r.Body = io.NopCloser(bytes.NewReader(body))
		}
		r.Header.Set("Content-Type", "application/json") // There is no other, whatever curl -d calls it.
		s.native().mux.ServeHTTP(w, r)
	}
	return err
}

// enter counts a key's request against its tenant's quotas, before any of its body is read. The
// context ends when the key stops working.
func (s *server) enter(r *http.Request, who caller) (_ context.Context, leave func(), _ error) {
	size := min(r.ContentLength, BodyBytesMax)
	if size < 0 {
		size = BodyBytesMax
	}
	account := s.Quotas.Of(who.tenant)
	if err := account.Request(); err != nil {
		return nil, nil, err
	}
	done, err := account.Serve(size)
	if err != nil {
		return nil, nil, err
	}

	ctx, cancel := context.WithCancelCause(r.Context())
	unhook := context.AfterFunc(who.key.Valid, func() { cancel(context.Cause(who.key.Valid)) })
	return ctx, func() {
		unhook()
		cancel(nil)
		done()
	}, nil
}
