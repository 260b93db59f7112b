package api

import (
	"context"
	"fmt"
	"net/http"
	"os"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/guardian"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
)

// Readiness is the answer to a probe. It needs no token, so it gives no detail.
type Readiness struct {
	// Status is "ok", "degraded" (it takes work, but something needs a look) or "unavailable".
	Status   string   `json:"status" enum:"ok,degraded,unavailable"`
	Problems []string `json:"problems,omitempty"`
}

// Status is how a gateway stands.
type Status struct {
	Readiness
	Version  string          `json:"version"`
	PID      int             `json:"pid"`
	StateDir string          `json:"state_dir"`
	Boot     guardian.Status `json:"boot"`

	DefaultAgent string            `json:"default_agent"`
	Agents       []AgentStatus     `json:"agents"`
	Channels     []channels.Status `json:"channels"`

	TurnsRunning     int `json:"turns_running"`
	TurnsWaiting     int `json:"turns_waiting" doc:"Sessions that wait for a turn slot."`
	SessionsInMemory int `json:"sessions_in_memory"`

	Storage string         `json:"storage,omitempty" doc:"Why the store takes no new work."`
	Faults  []actors.Fault `json:"faults"`
}

// AgentStatus describes an agent.
type AgentStatus struct {
	ID        string        `json:"id"`
	Model     string        `json:"model"`
	Access    config.Access `json:"access"`
	Workspace string        `json:"workspace"`
}

func (s *server) readiness() Readiness {
	var failing, degraded []string
	if s.Runtime.Phase() != actors.Running {
		failing = append(failing, "the gateway is stopping")
	}
	if s.Store.Ready() != nil {
		failing = append(failing, "the store takes no new work")
	}
	if s.Guardian.Status().Problem != "" {
		degraded = append(degraded, "unfinished work could not be listed")
	}
	if faults := len(s.Runtime.Faults()); faults > 0 {
		degraded = append(degraded, fmt.Sprintf("%d actor(s) have a fault", faults))
	}
	for _, channel := range s.Accounts.Statuses() {
		if channel.State != channels.Up {
			degraded = append(degraded, fmt.Sprintf("channel %s is %s", channel.ID, channel.State))
		}
	}

	switch {
	case len(failing) > 0:
		return Readiness{Status: "unavailable", Problems: append(failing, degraded...)}
	case len(degraded) > 0:
		return Readiness{Status: "degraded", Problems: degraded}
	}
	return Readiness{Status: "ok"}
}

func (s *server) serveReadiness(w http.ResponseWriter) {
	readiness, code := s.readiness(), http.StatusOK
	if readiness.Status == "unavailable" {
		code = http.StatusServiceUnavailable
	}
	writeJSON(w, code, readiness)
}

func (r routes) statusRoutes() {
	route(r, http.MethodGet, "/status", "get-status", "Describe the gateway", r.getStatus)
}

func (r routes) getStatus(context.Context, caller, *struct{}) (*body[Status], error) {
	status := Status{
		Readiness:        r.readiness(),
		Version:          r.Version,
		PID:              os.Getpid(),
		StateDir:         r.Config.StateDir,
		Boot:             r.Guardian.Status(),
		DefaultAgent:     r.Config.DefaultAgent(),
		Channels:         r.Accounts.Statuses(),
		SessionsInMemory: r.Runtime.InMemory(session.KindName),
		Faults:           r.Runtime.Faults(),
	}
	status.TurnsRunning, status.TurnsWaiting = r.Sessions.Load()
	for _, id := range r.agentIDs() {
		settings := r.Config.Agents[id]
		status.Agents = append(status.Agents, AgentStatus{ID: id, Model: settings.Model, Access: settings.Access, Workspace: settings.Workspace})
	}
	if err := r.Store.Ready(); err != nil {
		status.Storage = err.Error()
	}
	return &body[Status]{status}, nil
}
