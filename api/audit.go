package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/audit"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

func (r routes) auditRoutes() {
	route(r, readers().evenIdle(), anywhere, http.MethodGet, "/audit", "read-audit", "Read the log of tool calls, approvals and admin actions, newest first", r.readAudit)
}

type readAuditInput struct {
	After string `query:"after" maxLength:"100"`
	Limit int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

func (r routes) readAudit(ctx context.Context, who caller, in *readAuditInput) (*body[audit.Page], error) {
	page, err := r.Audit.Read(ctx, who.tenant, in.After, in.Limit)
	if who.key != nil && who.tenant == persistence.DefaultTenant {
		// This log also has what was done to hosted tenants, which is for the operator alone.
		page.Events = slices.DeleteFunc(page.Events, func(e audit.Event) bool { return e.Kind == audit.Admin && !strings.HasPrefix(e.Who, keyHolder) })
	}
	return &body[audit.Page]{page}, err
}

type pathKey struct{}

// audited runs an admin's action once it is on disk that it has begun. The operator's actions
// go in the operator's own log, which outlasts any tenant, and so do those of a tenant that cannot run.
func (s *server) audited(ctx context.Context, who caller, action string, do func() error) error {
	detail := agent.Clip(ctx.Value(pathKey{}).(string), audit.DetailBytesMax)
	var end func(string)
	err := actors.ErrNotRunning
	if who.key != nil {
		end, err = s.Audit.Begin(ctx, who.tenant, who.String(), action, detail)
	}
	if errors.Is(err, actors.ErrNotRunning) {
		by := who.String()
		if who.tenant != persistence.DefaultTenant {
			if detail += " in " + string(who.tenant); who.key != nil {
				by = "hosted " + by
			}
		}
		end, err = s.Audit.Begin(ctx, persistence.DefaultTenant, by, action, detail)
	}
	if err != nil && (who.key != nil || s.Runtime.Ready() == nil) { // The operator can still restart a gateway whose store has failed.
		return err
	}

	if err = do(); err != nil {
		p := s.classify(ctx, err)
		end(p.code)
		return p
	}
	end("done")
	return nil
}
