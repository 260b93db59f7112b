package api

import (
	"context"
	"net/http"
	"time"

	"github.com/holdfast-gateway/holdfast/internal/service"
)

// CodeSuspended marks the 503 of a gateway that is suspended. The request may be sent again.
const CodeSuspended = "gateway-suspended"

// Operations is the process, as its operator steers it.
type Operations interface {
	Describe() Operation
	// Suspend holds new work and recovery for a time, in place of any earlier lease.
	Suspend(lease time.Duration) (until time.Time, _ error)
	Resume()
}

// Operation is what to know before stopping a gateway.
type Operation struct {
	StopBudget     service.Budget  `json:"stop_budget"`
	Working        int             `json:"working" doc:"Actors that a drain would wait for: turns in a step, sends and commits."`
	Custody        []service.Write `json:"custody,omitempty" doc:"Writes during which a restart is refused."`
	SuspendedUntil time.Time       `json:"suspended_until,omitzero"`
	LastFreeze     *service.Freeze `json:"last_freeze,omitempty"`
}

// Suspend asks for a lease.
type Suspend struct {
	Seconds int `json:"seconds" minimum:"1" maximum:"3600"`
}

// Lease is a suspension that has begun.
type Lease struct {
	Until time.Time `json:"until"`
}

func (r routes) operationRoutes() {
	route(r, operators(), onNode, http.MethodPost, "/suspend", "suspend", "Hold new work and recovery for a time", r.suspend)
	route(r, operators(), onNode, http.MethodPost, "/resume", "resume", "End a suspension", r.resume)
}

func (r routes) suspend(_ context.Context, _ caller, in *body[Suspend]) (*body[Lease], error) {
	until, err := r.Operations.Suspend(time.Duration(in.Body.Seconds) * time.Second)
	return &body[Lease]{Lease{until}}, err
}

func (r routes) resume(context.Context, caller, *struct{}) (*struct{}, error) {
	r.Operations.Resume()
	return nil, nil
}
