package api

import (
	"context"
	"errors"
	"net/http"
	"os"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/guardian"
	"github.com/holdfast-gateway/holdfast/actors/meter"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/tools/mcp"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Status is how a gateway stands.
type Status struct {
	Readiness
	Tenant   persistence.Tenant `json:"tenant"`
	Version  string             `json:"version"`
	PID      int                `json:"pid,omitempty" doc:"This and the other facts of the host are for the operator alone."`
	Node     string             `json:"node,omitempty" doc:"The name of the one that answers, in a cluster."`
	StateDir string             `json:"state_dir,omitempty"`
	Boot     guardian.Status    `json:"boot"`
	Config   ConfigStatus       `json:"config"`
	// Startup is what went wrong at boot without stopping it.
	Startup []string `json:"startup,omitempty"`

	Sandbox string `json:"sandbox" doc:"What confines commands, or why nothing does."`

	DefaultAgent string            `json:"default_agent"`
	Agents       []AgentStatus     `json:"agents"`
	Channels     []channels.Status `json:"channels"`
	MCP          []mcp.Status      `json:"mcp"`

	TurnsRunning     int `json:"turns_running"`
	TurnsWaiting     int `json:"turns_waiting" doc:"Sessions that wait for a turn slot."`
	SessionsInMemory int `json:"sessions_in_memory"`
	ApprovalsWaiting int `json:"approvals_waiting"`

	Operation *Operation `json:"operation,omitempty"`

	Today agent.Usage `json:"today" doc:"What model calls have used."`
	Caps  []meter.Cap `json:"caps,omitempty"`

	Storage string         `json:"storage,omitempty" doc:"Why the store takes no new work."`
	Outside string         `json:"outside,omitempty" doc:"Why the node is not in its cluster."`
	Faults  []actors.Fault `json:"faults"`
}

// ConfigStatus says which config is in effect.
type ConfigStatus struct {
	File     string    `json:"file,omitempty"`
	Digest   string    `json:"digest,omitempty" doc:"The start of the SHA-256 of the version in effect."`
	Since    time.Time `json:"since"`
	Rejected string    `json:"rejected,omitempty" doc:"Why the file, as it is now, is not in effect."`
}

// AgentStatus describes an agent.
type AgentStatus struct {
	ID        string        `json:"id"`
	Model     string        `json:"model"`
	Access    config.Access `json:"access"`
	Workspace string        `json:"workspace,omitempty"`
}

func (s *server) operatorCaller() caller {
	return caller{tenant: persistence.DefaultTenant, Current: s.operator()}
}

// overseer reports whether the caller is the operator, looking at the gateway as a whole.
func (c caller) overseer() bool { return c.key == nil && c.tenant == persistence.DefaultTenant }

func (r routes) statusRoutes() {
	route(r, readers(), anywhere, http.MethodGet, "/status", "get-status", "Describe the gateway", r.getStatus)
	route(r, operators(), onNode, http.MethodPost, "/restart", "restart", "Drain, and start again", r.restart)
}

// Restart is a restart that has begun.
type Restart struct {
	Boot  int    `json:"boot" doc:"The boot that is ending."`
	Node  string `json:"node,omitempty" doc:"The one that restarts, in a cluster."`
	Drain int    `json:"drain_seconds" doc:"The longest that it may take to end."`
}

func (r routes) restart(context.Context, caller, *struct{}) (*body[Restart], error) {
	if err := r.Restart(); err != nil {
		return nil, &problem{status: http.StatusConflict, code: "cannot_restart", message: err.Error()}
	}
	return &body[Restart]{Restart{Boot: r.Guardian.Boot(), Node: r.nodeName(), Drain: int(r.operator().Config.Recovery.Drain.Seconds())}}, nil
}

func (r routes) getStatus(ctx context.Context, who caller, _ *struct{}) (*body[Status], error) {
	connections := r.Hosts.Statuses(ctx, who.tenant)
	status := Status{
		Readiness:    r.readiness(who, connections),
		Tenant:       who.tenant,
		Version:      r.Version,
		Boot:         r.Guardian.Status(),
		Config:       ConfigStatus{Since: who.Since},
		DefaultAgent: who.Config.DefaultAgent(),
		Channels:     connections,
		Sandbox:      r.Sandbox(),
		MCP:          who.MCP(),
		Faults:       r.faultsOf(who),
	}
	for _, id := range who.agentIDs() {
		settings := who.Config.Agents[id]
		if who.key != nil {
			settings.Workspace = ""
		}
		status.Agents = append(status.Agents, AgentStatus{ID: id, Model: settings.Model, Access: settings.Access, Workspace: settings.Workspace})
	}
	if status.TurnsRunning, status.TurnsWaiting = r.Sessions.LoadOf(who.tenant); who.overseer() {
		r.describeHost(&status, who.Current)
	} else {
		status.Boot.Found, status.Boot.Problem = 0, ""
	}
	if tally, err := r.Meter.Open(ctx, who.tenant); err == nil {
		status.Today, _ = tally.Used()
		status.Caps = tally.Caps()
	}
	// A store that cannot be read is what the rest of the status is for.
	approvals, _ := r.Sessions.Approvals(ctx, who.tenant)
	status.ApprovalsWaiting = len(approvals)
	return &body[Status]{status}, nil
}

func (r routes) describeHost(status *Status, current *Current) {
	status.PID, status.StateDir, status.Startup = os.Getpid(), current.Config.StateDir, current.Problems
	status.Node = r.nodeName()
	status.Config.File, status.Config.Digest = current.Config.File, current.Config.Digest
	status.Operation = new(r.Operations.Describe())
	status.SessionsInMemory = r.Runtime.InMemory(session.KindName)
	status.TurnsRunning, status.TurnsWaiting = r.Sessions.Load()
	if err := r.Runtime.Ready(); errors.Is(err, actors.ErrOutside) {
		status.Outside = err.Error()
	} else if err != nil {
		status.Storage = err.Error()
	}
	if current.Rejected != nil {
		status.Config.Rejected = current.Rejected.Error()
	}
}
