package api

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/holdfast-gateway/holdfast/actors/quota"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/tenants"
)

// TenantPage is some of the hosted tenants, in the order of their names.
type TenantPage struct {
	Tenants []tenants.Tenant   `json:"tenants"`
	Next    persistence.Tenant `json:"next,omitempty" doc:"Pass it as after, to get the next page."`
}

// TenantDetail is a hosted tenant, with its settings and what it uses.
type TenantDetail struct {
	tenants.Tenant
	Use      quota.Use `json:"use"`
	Settings string    `json:"settings" doc:"As YAML that can be applied again, with (kept) for each secret."`
}

// Applied is what came of applying settings.
type Applied struct {
	Name    persistence.Tenant `json:"name"`
	Outcome tenants.Outcome    `json:"outcome" enum:"created,changed,unchanged"`
}

// TenantPath is the parameter of the routes of one tenant.
type TenantPath struct {
	Tenant string `path:"tenant" maxLength:"100"`
}

// tenantOf returns the tenant that a path means. To a key, every other than its own looks absent.
func (c caller) tenantOf(p TenantPath) (persistence.Tenant, error) {
	name := persistence.Tenant(strings.ToLower(p.Tenant))
	if c.key != nil && name != c.tenant {
		return "", noTenant(p.Tenant)
	}
	return name, nil
}

func (r routes) tenantRoutes() {
	route(r, operators(), onNode, http.MethodGet, "/tenants", "list-tenants", "List hosted tenants", r.listTenants)
	route(r, readers().evenIdle(), atNamed, http.MethodGet, "/tenants/{tenant}", "get-tenant", "Describe a tenant, with its settings", r.getTenant)
	route(r, admins().evenIdle(), atNamed, http.MethodPut, "/tenants/{tenant}", "apply-tenant", "Create a tenant, or replace its settings", r.applyTenant)
	route(r, operators(), atNamed, http.MethodPost, "/tenants/{tenant}/suspend", "suspend-tenant", "Stop a tenant, and keep its work", onTenant(r.Tenants.Suspend))
	route(r, operators(), atNamed, http.MethodPost, "/tenants/{tenant}/resume", "resume-tenant", "Have a tenant run again", onTenant(r.Tenants.Resume))
	route(r, operators(), atNamed, http.MethodDelete, "/tenants/{tenant}", "erase-tenant", "Erase a tenant, and all that it has", onTenant(r.Tenants.Erase))
	route(r, operators(), atNamed, http.MethodPost, "/tenants/{tenant}/export", "export-tenant", "Download a suspended tenant as a tar.gz", r.exportTenant)
	route(r, operators(), atNamed, http.MethodPost, "/tenants/{tenant}"+importSuffix, "import-tenant", "Make a suspended tenant from the export that is the body", r.importTenant)
}

func onTenant(do func(context.Context, persistence.Tenant) error) func(context.Context, caller, *TenantPath) (*struct{}, error) {
	return func(ctx context.Context, _ caller, in *TenantPath) (*struct{}, error) {
		return nil, do(ctx, persistence.Tenant(in.Tenant))
	}
}

type listTenantsInput struct {
	Part  string `query:"q" maxLength:"100" doc:"Only those with this in their names."`
	After string `query:"after" maxLength:"100"`
	Limit int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

func (r routes) listTenants(_ context.Context, _ caller, in *listTenantsInput) (*body[TenantPage], error) {
	part := strings.ToLower(strings.TrimSpace(in.Part))
	rest := slices.DeleteFunc(r.Tenants.List(), func(t tenants.Tenant) bool {
		return string(t.Name) <= in.After || !strings.Contains(string(t.Name), part)
	})
	var page TenantPage
	page.Tenants, page.Next = paged(rest, in.Limit, func(t tenants.Tenant) persistence.Tenant { return t.Name })
	return &body[TenantPage]{page}, nil
}

func (r routes) getTenant(ctx context.Context, who caller, in *TenantPath) (*body[TenantDetail], error) {
	var detail TenantDetail
	name, err := who.tenantOf(*in)
	if err == nil {
		detail.Tenant, detail.Settings, err = r.Tenants.Get(name)
	}
	if err == nil && (detail.State == tenants.Active || detail.State == tenants.Suspended) {
		detail.Use, err = r.Quotas.Of(name).Use(ctx)
	}
	return &body[TenantDetail]{detail}, err
}

type applyTenantInput struct {
	TenantPath
	DryRun  bool   `query:"dry_run" doc:"Check the settings, and change nothing."`
	RawBody []byte `contentType:"application/yaml"`
}

func (r routes) applyTenant(ctx context.Context, who caller, in *applyTenantInput) (*body[Applied], error) {
	name, err := who.tenantOf(in.TenantPath)
	if err != nil {
		return nil, err
	}
	if who.key != nil {
		if !r.applying.take(name, 1) {
			return nil, quota.Exceed(r.Runtime.Metrics, quota.Open, time.Second, "other settings of this tenant's are being applied; send these again once that is answered")
		}
		defer r.applying.give(name, 1)
	}
	if err := r.parsing.Take(ctx); err != nil {
		return nil, err
	}
	settings, err := func() (config.Tenant, error) {
		defer r.parsing.Release()
		return config.ParseTenant(in.RawBody)
	}()
	if err != nil {
		return nil, err
	}
	outcome, err := r.Tenants.Apply(ctx, name, tenants.Application{Settings: settings, ByTenant: who.key != nil, DryRun: in.DryRun})
	return &body[Applied]{Applied{Name: name, Outcome: outcome}}, err
}

// HeaderPassphrase carries what the secrets in an export are locked with.
const HeaderPassphrase = "X-Holdfast-Passphrase"

// importSuffix ends the path of the one route whose body is streamed, and has no limit.
const importSuffix = "/import"

// transferInput has the request itself, since an export may be larger than memory.
type transferInput struct {
	TenantPath
	Passphrase string `header:"X-Holdfast-Passphrase" doc:"Without one, the tenant's secrets are left out."`

	from io.Reader
	to   http.ResponseWriter
}

// Resolve implements [huma.Resolver].
func (in *transferInput) Resolve(ctx huma.Context) []error {
	request, to := humago.Unwrap(ctx)
	in.from, in.to = request.Body, to
	return nil
}

// download sends its headers with its first bytes, so that an earlier error can still be told.
type download struct {
	to        http.ResponseWriter
	mediaType string
	started   bool
}

func (d *download) Write(p []byte) (int, error) {
	if !d.started {
		d.started = true
		d.to.Header().Set("Content-Type", d.mediaType)
	}
	_ = http.NewResponseController(d.to).SetWriteDeadline(time.Now().Add(writePatience)) // A server that cannot set deadlines has its own.
	return d.to.Write(p)
}

func (r routes) exportTenant(ctx context.Context, _ caller, in *transferInput) (*huma.StreamResponse, error) {
	file := &download{to: in.to, mediaType: "application/gzip"}
	err := r.Tenants.Export(ctx, persistence.Tenant(in.Tenant), in.Passphrase, file)
	if err != nil && file.started {
		r.Runtime.Log.WithField("subsystem", "api").WithError(err).Error("an export broke off")
		panic(http.ErrAbortHandler) // So that no client takes a part for the whole.
	}
	return &huma.StreamResponse{Body: func(huma.Context) {}}, err
}

// upload gives each read its own time, in place of the server's limit on the whole.
type upload struct {
	io.Reader
	control *http.ResponseController
}

func (u upload) Read(p []byte) (int, error) {
	_ = u.control.SetReadDeadline(time.Now().Add(writePatience))
	defer func() { _ = u.control.SetReadDeadline(time.Time{}) }()
	return u.Reader.Read(p)
}

func (r routes) importTenant(ctx context.Context, _ caller, in *transferInput) (*body[tenants.Tenant], error) {
	name := persistence.Tenant(in.Tenant)
	if err := r.Tenants.Import(ctx, name, in.Passphrase, upload{in.from, http.NewResponseController(in.to)}); err != nil {
		return nil, err
	}
	imported, _, err := r.Tenants.Get(name)
	return &body[tenants.Tenant]{imported}, err
}
