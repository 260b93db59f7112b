// Package holdfast is a gateway between chat channels and AI agents that never
// loses or repeats work. Kill it at any instant, and it carries on.
//
// [New] builds a gateway from a config, and [Gateway.Run] serves it. Model
// providers and channel adapters are passed in as options, so that a program
// links only those it uses.
package holdfast

import (
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/guardian"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/tools"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/process"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

// Gateway is one Holdfast, with its state open. It runs once.
type Gateway struct {
	config   config.Config
	options  options
	log      logrus.FieldLogger
	store    persistence.Store
	runtime  *actors.Runtime
	guardian *guardian.Guardian
	hosts    *channels.Hosts
	handler  http.Handler
}

// New checks the config and takes ownership of the state, which [Gateway.Run]
// gives up again. It starts no work.
func New(cfg config.Config, opts ...Option) (*Gateway, error) {
	g := &Gateway{options: gather(opts)}
	var err error
	if g.config, err = cfg.Resolve(g.options.known()); err != nil {
		return nil, err
	}
	if g.log = g.options.log; g.log == nil {
		g.log = newLogger(g.config.Log)
	}
	if g.store = g.options.store; g.store == nil {
		if g.store, err = badger.Open(g.config.StateDir, g.log); err != nil {
			return nil, err
		}
	}
	if err := g.assemble(); err != nil {
		return nil, errors.Join(err, g.store.Close())
	}
	return g, nil
}

func (g *Gateway) assemble() error {
	token, err := g.config.EnsureToken()
	if err != nil {
		return err
	}
	settings, err := g.settings(token)
	if err != nil {
		return err
	}
	accounts, err := channels.NewAccounts(g.config.Channels, g.options.channels, g.log)
	if err != nil {
		return err
	}

	g.runtime = actors.NewRuntime(g.store, g.log)
	deliveries := delivery.New(g.runtime, g.store, accounts, g.log)
	sessions := session.New(g.runtime, g.store, deliveries, settings, g.log)
	g.hosts = channels.NewHosts(g.runtime, g.store, accounts, deliveries)
	g.guardian = guardian.New(g.runtime, g.store, g.log)
	g.handler = api.New(api.Backend{
		Version: Version(), Config: g.config, Token: token, Store: g.store, Runtime: g.runtime,
		Guardian: g.guardian, Sessions: sessions, Accounts: accounts, Hosts: g.hosts, Log: g.log,
	})
	return nil
}

func (g *Gateway) settings(token string) (*session.Settings, error) {
	settings := &session.Settings{
		Config:    g.config,
		Providers: map[string]agent.Provider{},
		Tools:     agent.NewToolbox(append(tools.Builtin(process.NewRunner(g.config.StateDir, g.config.ToolEnv)), g.options.tools...), append(g.config.Secrets(), token)),
	}
	for id, provider := range g.config.Providers {
		var err error
		if settings.Providers[id], err = g.options.providers[provider.API](id, provider); err != nil {
			return nil, fmt.Errorf("providers.%s: %w", id, err)
		}
	}
	return settings, nil
}

// Version returns the version of this module in the running program, or "dev".
func Version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(build.Deps, &build.Main) {
			if module.Path == "github.com/holdfast-gateway/holdfast" && module.Version != "" && module.Version != "(devel)" {
				return module.Version
			}
		}
	}
	return "dev"
}
