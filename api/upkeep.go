package api

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/holdfast-gateway/holdfast/actors/restore"
	"github.com/holdfast-gateway/holdfast/internal/backup"
	"github.com/holdfast-gateway/holdfast/internal/doctor"
)

// Upkeep is the state as a whole, as its operator looks after it.
type Upkeep interface {
	Backup(context.Context, io.Writer, backup.Request) error
	ResumeRestored(context.Context) (restore.Record, error)
	Examine(_ context.Context, fix bool) doctor.Report
}

func (r routes) upkeepRoutes() {
	route(r, operators(), onNode, http.MethodPost, "/backup", "back-up", "Download all of the state as a tar.gz", r.backUp)
	route(r, operators(), atHome, http.MethodPost, "/backup/resume", "resume-restored", "End the pause that follows a restore", r.resumeRestored)
	route(r, operators(), onNode, http.MethodGet, "/doctor", "examine", "Examine the gateway and its state", r.examine(false))
	route(r, operators(), onNode, http.MethodPost, "/doctor", "examine-and-fix", "Examine them, and mend what is safe to mend", r.examine(true))
}

type backupInput struct {
	SkipWorkspaces bool `query:"skip_workspaces" doc:"Leave out the files of agents, members and hosted tenants."`
	Plaintext      bool `query:"plaintext" doc:"The stream is never encrypted, so an encrypted store is refused without this."`

	to http.ResponseWriter
}

// Resolve implements [huma.Resolver].
func (in *backupInput) Resolve(ctx huma.Context) []error {
	_, in.to = humago.Unwrap(ctx)
	return nil
}

func (r routes) backUp(ctx context.Context, _ caller, in *backupInput) (*huma.StreamResponse, error) {
	file := &download{to: in.to, mediaType: "application/gzip"}
	switch err := r.Upkeep.Backup(ctx, file, backup.Request{SkipWorkspaces: in.SkipWorkspaces, Plaintext: in.Plaintext}); {
	case errors.Is(err, backup.ErrPlaintext):
		return nil, &problem{status: http.StatusConflict, code: "store_encrypted", message: err.Error()}
	case err != nil && file.started:
		r.Runtime.Log.WithField("subsystem", "api").WithError(err).Error("a backup broke off")
		panic(http.ErrAbortHandler) // So that no client takes a part for the whole.
	case err != nil:
		return nil, err
	}
	return &huma.StreamResponse{Body: func(huma.Context) {}}, nil
}

func (r routes) resumeRestored(ctx context.Context, _ caller, _ *struct{}) (*body[restore.Record], error) {
	record, err := r.Upkeep.ResumeRestored(ctx)
	if errors.Is(err, restore.ErrNotPaused) || errors.Is(err, restore.ErrClockBehind) {
		return nil, &problem{status: http.StatusConflict, code: "cannot_resume", message: err.Error()}
	}
	return &body[restore.Record]{record}, err
}

func (r routes) examine(fix bool) func(context.Context, caller, *struct{}) (*body[doctor.Report], error) {
	return func(ctx context.Context, _ caller, _ *struct{}) (*body[doctor.Report], error) {
		return &body[doctor.Report]{r.Upkeep.Examine(ctx, fix)}, ctx.Err()
	}
}
