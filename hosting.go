package holdfast

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/archive"
	"github.com/holdfast-gateway/holdfast/internal/netguard"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/tenants"
)

// Tenants returns the way to create, suspend, export and erase hosted tenants, and to make their
// API keys. Its changes wait for [Gateway.Run] to have begun.
func (g *Gateway) Tenants() *tenants.Registry { return g.tenants }

func (g *Gateway) lodgingOf(tenant persistence.Tenant) *lodging {
	found, _ := g.lodgings.Load(tenant)
	l, _ := found.(*lodging)
	return l
}

// currentOf never falls back on another tenant's. One that is not there has no agent, key or tool.
func (g *Gateway) currentOf(tenant persistence.Tenant) *current {
	if l := g.lodgingOf(tenant); l != nil {
		return l.current.Load()
	}
	return g.vacant
}

// vacancy returns the config of a tenant that is not there. It lets an admin in to mend its settings.
func vacancy() *current {
	cfg := config.Config{Tenancy: &config.Tenancy{Quotas: config.Quotas{RequestsPerMinute: 60}}}
	return &current{
		Current:  api.Current{Config: cfg},
		sessions: &session.Settings{Config: cfg, Tools: agent.NewToolbox(nil, nil, nil), Zone: time.UTC},
	}
}

func (g *Gateway) configOf(tenant persistence.Tenant) *config.Config {
	return &g.currentOf(tenant).Config
}

// activeTenants returns the channels of the hosted tenants that run, on any node.
func (g *Gateway) activeTenants() (active []config.Tenant) {
	for _, t := range g.tenants.List() {
		if t.State == tenants.Active {
			active = append(active, config.Tenant{Channels: g.configOf(t.Name).Channels})
		}
	}
	return active
}

// blobGrace is far more than passes between storing a blob and the commit that names it.
const blobGrace = time.Hour

// storageOf returns the bytes that a hosted tenant has, in the store and in files. To find its
// unused blobs takes reading all that it has, so those are removed only when it is short of room.
func (g *Gateway) storageOf(ctx context.Context, tenant persistence.Tenant) (int64, error) {
	files, filesErr := archive.Size(g.configOf(persistence.DefaultTenant).TenantDir(string(tenant)))
	stored, err := g.store.Size(ctx, tenant)
	if t := g.configOf(tenant).Tenancy; err == nil && t != nil && stored+files > int64(t.Quotas.StorageMB)<<20/10*9 {
		if err := g.store.Prune(ctx, tenant, g.runtime.Scheduler.Now().Add(-blobGrace)); err != nil && ctx.Err() == nil {
			g.log.WithField("tenant", tenant).WithError(err).Warn("could not remove a tenant's unused blobs")
		}
		stored, err = g.store.Size(ctx, tenant)
	}
	return stored + files, errors.Join(err, filesErr)
}

// host is the gateway as a [tenants.Host].
type host struct{ *Gateway }

func (h host) Operator() *config.Config { return h.configOf(persistence.DefaultTenant) }

func (h host) Resolve(tenant persistence.Tenant, settings config.Tenant) (config.Config, error) {
	cfg, err := h.Operator().Host(string(tenant), settings, h.options.knownToTenants())
	if err != nil {
		return cfg, err
	}
	var problems []config.Problem
	urls := cfg.OwnURLs()
	for _, path := range slices.Sorted(maps.Keys(urls)) {
		if netguard.Check(cfg.Guard(), urls[path]) != nil {
			problems = append(problems, config.Problem{Path: path, Cause: "is a private address", Remedy: "give a public one, or the operator can add it to grants.hosts"})
		}
	}
	for _, name := range cfg.Tenancy.Grants.Tools {
		if !slices.ContainsFunc(h.options.tools, func(tool agent.Tool) bool { return tool.Name == name }) {
			problems = append(problems, config.Problem{Path: "grants.tools", Cause: "names a tool that this program has not added", Remedy: "remove it; built-in tools need no grant"})
		}
	}
	if problems != nil {
		return cfg, &config.Error{Problems: problems}
	}
	return cfg, nil
}

func (h host) Try(tenant persistence.Tenant, cfg config.Config) error {
	trial := h.newLodging(tenant, h.home.memory.For(cfg))
	defer trial.close()
	_, err := trial.prepare(cfg)
	return asProblem(err)
}

// asProblem makes what a provider or an adapter refuses a fault of the settings.
func asProblem(err error) error {
	if err == nil {
		return nil
	}
	invalid := &config.Error{}
	for line := range strings.Lines(err.Error()) {
		invalid.Problems = append(invalid.Problems, config.Problem{Cause: strings.TrimSpace(line)})
	}
	return invalid
}

// Configure leaves an account to the operator, whose config may have been given it while the gateway was down.
func (h host) Configure(tenant persistence.Tenant, cfg config.Config) error {
	if err := cfg.CheckBeside([]config.Tenant{{Channels: h.Operator().Channels}}); err != nil {
		return err
	}
	l := h.lodgingOf(tenant)
	if l == nil {
		l = h.newLodging(tenant, h.home.memory.For(cfg))
		h.forgetCounts(tenant) // A request may have read them from half an import.
		h.lodgings.Store(tenant, l)
	}
	l.changing.Lock()
	defer l.changing.Unlock()
	next, err := l.prepare(cfg)
	if err == nil {
		l.apply(*next)
	}
	return asProblem(err)
}

func (h host) Start(tenant persistence.Tenant) {
	arriving := !h.runtime.Serves(actors.Home(tenant))
	if arriving {
		h.forgetCounts(tenant)
	}
	if !h.lodgingOf(tenant).start() {
		return
	}
	h.tasks.Start(tenant)
	select {
	case <-h.serving:
		if !arriving { // One sweep does for all that come from another node.
			h.guardian.Resume(h.stopped, tenant)
		}
	default: // The first sweep is yet to come.
	}
}

func (h host) Stop(ctx context.Context, tenant persistence.Tenant) {
	h.runtime.Evict(ctx, tenant)
	if l := h.lodgingOf(tenant); l != nil {
		h.lodgings.Delete(tenant)
		if library := l.current.Load().sessions.Workspace; library != nil {
			library.Forget()
		}
		l.close()
	}
	h.accounts.Forget(tenant)
	h.forgetCounts(tenant)
}

func (h host) forgetCounts(tenant persistence.Tenant) {
	h.meter.Forget(tenant)
	h.quotas.Forget(tenant)
	h.sessions.Forget(tenant)
}
