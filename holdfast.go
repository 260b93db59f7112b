// Package holdfast is a gateway between chat channels and AI agents that never
// loses or repeats work. Kill it at any instant, and it carries on.
//
// [New] builds a gateway from a config, and [Gateway.Run] serves it. Model
// providers and channel adapters are passed in as options, so that a program
// links only those it uses. [Gateway.Submit] and [Gateway.Subscribe] talk to its
// agents, and [NewTool] gives them the program's own functions.
package holdfast

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/audit"
	"github.com/holdfast-gateway/holdfast/actors/cron"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/guardian"
	"github.com/holdfast-gateway/holdfast/actors/meter"
	"github.com/holdfast-gateway/holdfast/actors/quota"
	"github.com/holdfast-gateway/holdfast/actors/restore"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent/hooks"
	"github.com/holdfast-gateway/holdfast/agent/media"
	"github.com/holdfast-gateway/holdfast/agent/tools/memory"
	"github.com/holdfast-gateway/holdfast/agent/tools/web"
	"github.com/holdfast-gateway/holdfast/agent/workspace"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/codemode"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/doctor"
	"github.com/holdfast-gateway/holdfast/internal/keyring"
	"github.com/holdfast-gateway/holdfast/internal/metrics"
	"github.com/holdfast-gateway/holdfast/internal/process"
	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/tenants"
)

// Gateway is one Holdfast, with its state open. It runs once.
type Gateway struct {
	options options
	log     logrus.FieldLogger
	ownLog  *logrus.Logger // nil if the log was passed in
	store   persistence.Store
	keyring *keyring.Keyring

	home     *lodging // the operator's
	lodgings sync.Map // of *lodging, by tenant
	vacant   *current

	restart chan struct{}
	serving chan struct{}   // closed once it takes work
	stopped context.Context // ends once it has drained
	stop    context.CancelFunc

	deadline atomic.Pointer[StopDeadline]
	freeze   atomic.Pointer[service.Freeze] // the last
	lease    lease

	runtime  *actors.Runtime
	guardian *guardian.Guardian
	restored *restore.Gate
	sessions *session.Service
	cron     *cron.Service
	tasks    *task.Ledger
	meter    *meter.Service
	quotas   *quota.Keeper
	tenants  *tenants.Registry
	web      *web.Web
	media    *media.Reader
	library  *workspace.Library
	accounts *channels.Accounts
	hosts    *channels.Hosts
	peers    *doctor.Peers // nil unless it is a node
	handler  http.Handler
	joins    prometheus.Counter // nil outside a cluster
}

// New checks the config and takes ownership of the state, which [Gateway.Run]
// gives up again. It starts no work.
func New(cfg config.Config, opts ...Option) (*Gateway, error) {
	g := &Gateway{options: gather(opts), restart: make(chan struct{}, 1), vacant: vacancy()}
	g.serving = make(chan struct{})
	g.stopped, g.stop = context.WithCancel(context.Background())
	cfg, err := g.options.resolve(cfg)
	if err != nil {
		return nil, err
	}
	if g.log = g.options.log; g.log == nil {
		g.ownLog = logrus.New()
		g.log = g.ownLog
		g.shapeLog(cfg.Log)
	}
	if g.keyring, err = keyring.Open(cfg.StateDir, cfg.Encryption); err != nil {
		return nil, err
	}
	if g.store, err = g.openStore(context.Background(), cfg); err != nil {
		return nil, err
	}
	if err := g.assemble(context.Background(), cfg); err != nil {
		return nil, errors.Join(err, g.store.Close())
	}
	return g, nil
}

func (g *Gateway) assemble(ctx context.Context, cfg config.Config) error {
	if err := g.checkModel(ctx, cfg); err != nil {
		return err
	}
	g.accounts = channels.NewAccounts(g.options.channels, g.log)
	g.web, g.media, g.library = web.New(), media.NewReader(cfg), workspace.New(cfg, g.options.sandbox)
	g.home = g.newLodging(persistence.DefaultTenant, memory.New(filepath.Join(cfg.NodeDir(), "search")))
	g.lodgings.Store(persistence.DefaultTenant, g.home)
	first, err := g.home.prepare(cfg)
	if err != nil {
		return err
	}
	if first.Rejected = g.options.rejected; first.Rejected != nil {
		g.log.WithField("reason", first.Rejected.Error()).Error("THE CONFIG FILE IS INVALID: running on its last good version until it is mended")
	}
	g.home.install(*first)

	cluster, err := g.makeCluster(cfg)
	if err != nil {
		return err
	}
	g.runtime = actors.NewRuntime(actors.Env{
		Store: g.store, Log: g.log, Metrics: metrics.New(), Scheduler: g.options.scheduler, System: g.options.system, Cluster: cluster,
		Retention: func() time.Duration { return g.retention().Records },
	})
	if cluster != nil {
		g.joins = g.runtime.Metrics.Count("cluster_joins_total", "Leases that this node has begun. After the first, each means that it had fallen out.")
	}
	var unread error
	g.guardian, unread, err = guardian.New(ctx, g.runtime, func() config.Recovery { return g.home.current.Load().Config.Recovery })
	for _, problem := range []error{unread, g.reap(cfg.NodeDir())} {
		if problem != nil {
			g.log.WithError(problem).Error("starting degraded")
			first.Problems = append(first.Problems, problem.Error())
		}
	}
	g.home.install(*first)

	if err == nil {
		g.restored, err = restore.New(ctx, g.runtime)
	}
	if err == nil {
		g.tenants, err = tenants.New(ctx, g.runtime, g.keyring, host{g})
	}
	if err == nil {
		g.register(ctx)
		err = g.registerMetrics()
	}
	if err != nil {
		g.runtime.Close()
	}
	return err
}

// register adds the kinds of actor, and the API over them.
func (g *Gateway) register(ctx context.Context) {
	deliveries := delivery.New(g.runtime, g.guardian.Boot(), g.accounts, func(tenant persistence.Tenant) hooks.Chain { return g.currentOf(tenant).sessions.Hooks })
	g.meter = meter.New(g.runtime, func(tenant persistence.Tenant) (*config.Config, *time.Location) {
		now := g.currentOf(tenant)
		return &now.Config, now.sessions.Zone
	})
	_, _ = g.meter.Open(ctx, persistence.DefaultTenant) // If this fails, the first request tries again and reports it.
	g.quotas = quota.New(g.runtime, quota.Needs{
		Config: g.configOf, Meter: g.meter, Storage: g.storageOf,
		Sessions: func(ctx context.Context, tenant persistence.Tenant) (int64, error) {
			return g.sessions.Count(ctx, tenant)
		},
	})
	g.hosts = channels.NewHosts(g.runtime, g.accounts, deliveries, g.quotas)
	g.sessions = session.New(g.runtime, session.Needs{
		Settings:   func(tenant persistence.Tenant) *session.Settings { return g.currentOf(tenant).sessions },
		Deliveries: deliveries, Guardian: g.guardian, Meter: g.meter, Quotas: g.quotas, Scripts: codemode.New(g.options.engine),
		Authority: g.accounts, KeyRole: g.tenants.RoleOf, Attachments: g.hosts,
		Update: g.registerUpdates(deliveries),
		// Through the scheduler, so that the drain does not begin in the middle of the asker's step.
		Restart: func() { g.options.scheduler.Go(persistence.Address{}, g.beginRestart) },
	})
	g.tasks = task.New(g.runtime, func(tenant persistence.Tenant) task.Commands {
		return task.Commands{
			Table:  cmp.Or(g.options.commands, task.Table(g.lodgingOf(tenant).commands)),
			Redact: func(text string) string { return g.currentOf(tenant).sessions.Tools.Redact(text) },
		}
	})
	g.peers = doctor.NewPeers(g.runtime, Version(), func() *config.Config { return g.configOf(persistence.DefaultTenant) })
	g.cron = cron.New(g.runtime, g.guardian, deliveries, g.configOf)
	g.hosts.Apply(ctx, g.home.current.Load().plan)
	g.handler = api.New(api.Backend{
		Version: Version(), Runtime: g.runtime, Guardian: g.guardian, Sessions: g.sessions, Deliveries: deliveries,
		Meter: g.meter, Cron: g.cron, Tasks: g.tasks, Accounts: g.accounts, Hosts: g.hosts,
		Updater: g.options.updater,
		Tenants: g.tenants, Quotas: g.quotas, Audit: audit.New(g.runtime), Upkeep: upkeep{g},
		Sandbox: func() string { return g.options.sandbox().String() }, Restart: g.Restart, Operations: operations{g},
		Current: func(tenant persistence.Tenant) *api.Current {
			if now := g.currentOf(tenant); now != g.vacant {
				return &now.Current
			}
			return nil
		},
	})
}

func (g *Gateway) registerMetrics() error {
	if registry := g.options.registry; registry != nil {
		if err := registry.Register(g.runtime.Metrics); err != nil {
			return fmt.Errorf("register the metrics: %w; give each gateway in one registry a label, with prometheus.WrapRegistererWith", err)
		}
	}
	return nil
}

// Handler returns the HTTP API that [Gateway.Run] serves, for a server of the caller's own.
func (g *Gateway) Handler() http.Handler { return g.handler }

// reap ends what the tools of a dead gateway left running, before any session resumes.
func (g *Gateway) reap(nodeDir string) error {
	if g.options.store != nil {
		return nil // Without the state directory's lock, another gateway may be alive on it.
	}
	ended, err := process.Reap(nodeDir)
	if ended > 0 {
		g.log.WithField("processes", ended).Warn("ended processes that the last gateway left behind")
	}
	return err
}
