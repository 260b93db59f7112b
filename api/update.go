package api

import (
	"context"
	"net/http"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Updater replaces the program that a gateway runs in.
type Updater interface {
	Program() (Program, error)
	// Begin returns once the update is on record. An order with no source takes that of the config.
	Begin(config.Config, UpdateOrder) error
	// Copy makes the state for the canary of the update that is under way.
	Copy(context.Context, config.Config, persistence.Store) error
}

// Program is the binary that a gateway runs.
type Program struct {
	Version string `json:"version"`
	Build   string `json:"build" doc:"The SHA-256 of the binary that is running, whatever its file holds now."`
}

// UpdateOrder begins an update. It names no file or address to run, so the token alone cannot put code on the host.
type UpdateOrder struct {
	ID      string  `json:"id" pattern:"^[0-9a-z]{24}$" doc:"The candidate that holdfast update has put in the state directory."`
	From    string  `json:"from" minLength:"1" maxLength:"4096" doc:"Where that came from, for the record."`
	Timeout float64 `json:"timeout_seconds,omitempty" minimum:"0" maximum:"86400" doc:"In place of update.timeout."`
}

// Rehearsal is what a canary has found in its copy of the state.
type Rehearsal struct {
	Unfinished int `json:"unfinished"` // actors with work or a wake time
	// Troubled holds why each active tenant that could not run could not.
	Troubled map[persistence.Tenant]string `json:"troubled"`
}

func (r routes) updateRoutes() {
	route(r, operators(), onNode, http.MethodGet, "/program", "get-program", "Name the build that is running", r.getProgram)
	route(r, operators(), onNode, http.MethodPost, "/update", "update", "Begin an update to a staged candidate", r.update)
	route(r, operators(), onNode, http.MethodPost, "/update/copy", "copy-for-canary", "Copy the store for an update's canary", r.copyForCanary)
}

func cannotUpdate(why string) error {
	return &problem{status: http.StatusConflict, code: "cannot_update", message: why}
}

const noUpdater = "this gateway is part of another program, and cannot update itself"

func (r routes) getProgram(context.Context, caller, *struct{}) (*body[Program], error) {
	if r.Updater == nil {
		return nil, cannotUpdate(noUpdater)
	}
	program, err := r.Updater.Program()
	return &body[Program]{program}, err
}

func (r routes) update(_ context.Context, _ caller, in *body[UpdateOrder]) (*struct{}, error) {
	if r.Updater == nil {
		return nil, cannotUpdate(noUpdater)
	}
	if err := r.Updater.Begin(r.operator().Config, in.Body); err != nil {
		return nil, cannotUpdate(err.Error())
	}
	return &struct{}{}, nil
}

func (r routes) copyForCanary(ctx context.Context, _ caller, _ *struct{}) (*struct{}, error) {
	if r.Updater == nil {
		return nil, cannotUpdate(noUpdater)
	}
	if err := r.Updater.Copy(ctx, r.operator().Config, r.Runtime.Store); err != nil {
		return nil, cannotUpdate(err.Error())
	}
	return &struct{}{}, nil
}
