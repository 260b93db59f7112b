package holdfast

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/hooks"
	"github.com/holdfast-gateway/holdfast/agent/tools/mcp"
	"github.com/holdfast-gateway/holdfast/agent/tools/memory"
	"github.com/holdfast-gateway/holdfast/agent/workspace"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/process"
	"github.com/holdfast-gateway/holdfast/internal/sandbox"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// lodging is all that one tenant has in memory, beside its actors. The operator's is one too.
type lodging struct {
	gateway *Gateway
	tenant  persistence.Tenant

	commands *process.Table
	mcp      *mcp.Servers
	memory   *memory.Indexes

	current  atomic.Pointer[current]
	changing sync.Mutex
	started  bool // guarded by changing
}

// current is all that follows from a config. It is swapped whole, and never changed.
type current struct {
	api.Current
	sessions *session.Settings
	tools    []agent.Tool // without those of MCP servers
	secrets  []string
	plan     channels.Plan
}

func (g *Gateway) newLodging(tenant persistence.Tenant, indexes *memory.Indexes) *lodging {
	l := &lodging{gateway: g, tenant: tenant, commands: process.NewTable(), memory: indexes}
	if g.home != nil {
		l.commands = g.home.commands.Sibling()
	}
	l.mcp = mcp.New(g.log.WithField("tenant", tenant), g.options.sandbox, l.retool)
	l.current.Store(g.vacant)
	return l
}

// prepare builds what a resolved config describes, and puts none of it into effect.
// Providers that have not changed keep their connections.
func (l *lodging) prepare(cfg config.Config) (_ *current, err error) {
	g, before := l.gateway, l.current.Load()
	next := &current{Current: api.Current{Config: cfg, MCP: l.mcp.Status, Since: time.Now(), Problems: before.Problems}, secrets: cfg.Secrets()}
	if cfg.Tenancy == nil {
		if next.Token, err = cfg.EnsureToken(); err != nil {
			return nil, err
		}
		next.secrets = append(next.secrets, next.Token)
	}
	runner := process.NewRunner(cfg.NodeDir(), cfg.ToolEnv)
	settings := &session.Settings{
		Config:    cfg,
		Keys:      map[string][]agent.Key{},
		Workspace: g.library.For(cfg),
		SkillDirs: map[string][]string{},
		Media:     g.media.For(cfg),
		Outside:   g.launcher(cfg, runner),
		Hooks:     slices.Concat(g.options.hooks, hooks.Commands(cfg.Hooks, runner, hookFolder(cfg), next.secrets)),
	}
	next.sessions = settings
	box := sandbox.New(cfg, g.options.sandbox)
	if box.Hosted() {
		settings.Disk = box
	}
	next.tools, settings.Transactions = l.ownTools(cfg, runner, box, settings.Workspace)
	if settings.Zone, err = config.LoadZone(cfg.Timezone); err != nil {
		return nil, err
	}

	problems := []error{checkTools(next.tools)}
	for id, provider := range cfg.Providers {
		lender := before
		if cfg.Tenancy != nil && provider.Guard == nil {
			lender = g.home.current.Load()
		}
		if was, ok := lender.Config.Providers[id]; ok && reflect.DeepEqual(was, provider) {
			settings.Keys[id] = lender.sessions.Keys[id]
		} else if settings.Keys[id], err = g.keysOf(id, provider); err != nil {
			problems = append(problems, fmt.Errorf("providers.%s: %w", id, err))
		}
	}
	for id, a := range cfg.Agents {
		settings.SkillDirs[id] = workspace.SkillDirs(cfg, id)
		if err := checkAsked(a.Ask, next.tools, cfg.MCP); err != nil {
			problems = append(problems, fmt.Errorf("agents.%s.ask: %w", id, err))
		}
	}
	next.plan, err = g.accounts.Plan(l.tenant, cfg.Channels)
	return next, errors.Join(append(problems, err)...)
}

// keysOf makes a provider once for each of its keys.
func (g *Gateway) keysOf(id string, settings config.Provider) (keys []agent.Key, _ error) {
	for _, secret := range append([]string{settings.APIKey}, settings.SpareKeys...) {
		settings.APIKey = secret
		provider, err := g.options.providers[settings.API](id, settings)
		if err != nil {
			return nil, err
		}
		keys = append(keys, agent.NewKey(provider, settings.BaseURL, secret))
	}
	return keys, nil
}

// hookFolder returns where hook commands run: beside the file that names them.
func hookFolder(cfg config.Config) string {
	if cfg.File == "" {
		return cfg.StateDir
	}
	return filepath.Dir(cfg.File)
}

// apply puts a config into effect, and connects what it names if the tenant has started. The
// caller holds the lock on changing.
func (l *lodging) apply(next current) {
	if !l.started {
		l.install(next)
		return
	}
	l.mcp.Apply(next.Config)
	l.install(next)
	l.gateway.sessions.Reconfigured()
	l.gateway.hosts.Apply(context.Background(), next.plan)
}

// install swaps in a config with the tools that its MCP servers offer now. The caller holds the lock on changing.
func (l *lodging) install(next current) {
	settings := *next.sessions
	settings.Tools = agent.NewToolbox(append(slices.Clip(next.tools), l.mcp.Tools()...), next.Config.Agents, next.secrets)
	next.sessions = &settings
	l.current.Store(&next)
}

// retool takes in a change of an MCP server's tools.
func (l *lodging) retool() {
	l.changing.Lock()
	defer l.changing.Unlock()
	l.install(*l.current.Load())
}

// start lets the tenant's actors run, and reports false if they do already. Its MCP servers' last
// known tools are on offer, and its senders' roles known, before any session resumes.
func (l *lodging) start() bool {
	l.changing.Lock()
	defer l.changing.Unlock()
	if l.started {
		return false
	}
	l.started = true
	l.apply(*l.current.Load())
	l.gateway.runtime.LetIn(l.tenant)
	l.gateway.hosts.Rouse(l.tenant)
	return true
}

// close comes after the tenant's actors have stopped, so that its next start finds its commands interrupted.
func (l *lodging) close() {
	l.mcp.Close()
	l.memory.Close()
	l.commands.Close()
}
