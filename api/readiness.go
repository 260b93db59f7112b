package api

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/guardian"
	"github.com/holdfast-gateway/holdfast/agent/tools/mcp"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/tenants"
)

const unavailable = "unavailable"

// Readiness is the answer to a probe. It needs no token, so it gives no detail.
type Readiness struct {
	// Status is "ok", "degraded" (it takes work, but something needs a look) or "unavailable".
	Status   string   `json:"status" enum:"ok,degraded,unavailable"`
	Problems []string `json:"problems,omitempty"`
}

func (s *server) faultsOf(who caller) []actors.Fault {
	return slices.DeleteFunc(s.Runtime.Faults(), func(f actors.Fault) bool { return !who.overseer() && f.Actor.Tenant != who.tenant })
}

// readiness is that of this node. The channels that it is told of may be on another.
func (s *server) readiness(who caller, connections []channels.Status) Readiness {
	var failing, degraded []string
	if phase := s.Runtime.Phase(); phase == actors.Held {
		failing = append(failing, "the gateway is suspended; `holdfast resume` ends that")
	} else if phase != actors.Running {
		failing = append(failing, "the gateway is stopping")
	}
	if s.Runtime.Paused() {
		failing = append(failing, actors.ErrPaused.Error())
	}
	if err := s.Runtime.Ready(); err != nil {
		failing = append(failing, whyUnready(err))
	}
	if who.Config.Tenancy != nil {
		if tenant, _, _ := s.Tenants.Get(who.tenant); tenant.State == tenants.Suspended {
			failing = append(failing, tenants.ErrSuspended.Error())
		}
	}
	boot, current := s.Guardian.Status(), who.Current
	if !boot.BreakerUntil.IsZero() {
		degraded = append(degraded, guardian.BreakerAdvice)
	}
	if who.Config.Modelless() {
		degraded = append(degraded, "no model is set; "+config.NoModelRemedy)
	}
	if current.Rejected != nil {
		degraded = append(degraded, "the config file is invalid, and its last good version is in effect")
	}
	if len(current.Problems) > 0 {
		degraded = append(degraded, fmt.Sprintf("%d problem(s) came up at boot", len(current.Problems)))
	}
	if tally := s.Meter.Peek(who.tenant); tally != nil && tally.Admit(false) != nil {
		degraded = append(degraded, "a spending cap is reached")
	}
	if boot.Problem != "" {
		degraded = append(degraded, "unfinished work could not be listed")
	}
	if faults := len(s.faultsOf(who)); faults > 0 {
		degraded = append(degraded, fmt.Sprintf("%d actor(s) have a fault", faults))
	}
	if troubled := s.Tenants.Troubled(); troubled > 0 && who.overseer() {
		degraded = append(degraded, fmt.Sprintf("%d tenant(s) cannot run; `holdfast tenants` says why", troubled))
	}
	for _, channel := range connections {
		if channel.State != channels.Up {
			degraded = append(degraded, fmt.Sprintf("channel %s is %s", channel.ID, channel.State))
		}
	}
	for _, server := range who.MCP() {
		if server.State == mcp.Down {
			degraded = append(degraded, fmt.Sprintf("MCP server %s is down", server.ID))
		}
	}

	switch {
	case len(failing) > 0:
		return Readiness{Status: unavailable, Problems: append(failing, degraded...)}
	case len(degraded) > 0:
		return Readiness{Status: "degraded", Problems: degraded}
	}
	return Readiness{Status: "ok"}
}

// whyUnready names no address or path, since anyone may read it.
func whyUnready(err error) string {
	switch {
	case errors.Is(err, persistence.ErrUnavailable):
		return persistence.ErrUnavailable.Error()
	case errors.Is(err, actors.ErrOutside):
		return actors.ErrOutside.Error() + "; `holdfast status` says why"
	}
	return "the store takes no new work"
}

// ownChannels returns the operator's, if this is their node.
func (s *server) ownChannels() []channels.Status {
	if !s.Runtime.Holds(actors.Home(persistence.DefaultTenant)) {
		return nil
	}
	return s.Accounts.Statuses(persistence.DefaultTenant)
}

func (s *server) ownReadiness() Readiness { return s.readiness(s.operatorCaller(), s.ownChannels()) }

func (s *server) serveReadiness(w http.ResponseWriter) {
	readiness, code := s.ownReadiness(), http.StatusOK
	if readiness.Status == unavailable {
		code = http.StatusServiceUnavailable
	}
	writeJSON(w, code, readiness)
}
