package holdfast

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/hooks"
	"github.com/holdfast-gateway/holdfast/agent/outside"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/codemode/engine"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/sandbox"
	"github.com/holdfast-gateway/holdfast/internal/simulated"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Option adds a part to a gateway, or replaces one.
type Option func(*options)

// ProviderFactory makes the provider that the config defines under id. It does no I/O.
type ProviderFactory func(id string, settings config.Provider) (agent.Provider, error)

type options struct {
	providers   map[string]ProviderFactory
	channels    map[string]channels.Factory
	tools       []agent.Tool
	store       persistence.Store
	log         logrus.FieldLogger
	listener    net.Listener
	hurry       <-chan struct{}
	hooks       hooks.Chain
	scheduler   actors.Scheduler
	restartable func() error
	updater     Updater
	commands    task.Table
	outside     outside.Program
	rejected    error
	model       agent.Provider
	system      *actors.System
	registry    prometheus.Registerer
	silent      bool
	engine      *engine.Engine
	sandbox     func() sandbox.Support
	supervisor  Supervisor
	database    DatabaseOpener
	cluster     ClusterFactory
}

// WithProvider makes api a valid value of a provider's `api`.
func WithProvider(api string, factory ProviderFactory) Option {
	return func(o *options) { o.providers[api] = factory }
}

// WithModel has every agent that names no model use this one.
func WithModel(model agent.Provider) Option {
	return func(o *options) {
		o.model, o.providers[ownModel] = model, func(string, config.Provider) (agent.Provider, error) { return model, nil }
	}
}

// ownModel is the api and the id of the provider that [WithModel] adds.
const ownModel = "program"

// resolve checks a config, with the program's own model added to it.
func (o options) resolve(cfg config.Config) (config.Config, error) {
	if o.model != nil {
		providers, agents := map[string]config.Provider{}, maps.Clone(cfg.Agents)
		maps.Copy(providers, cfg.Providers)
		providers[ownModel] = config.Provider{API: ownModel, BaseURL: "http://program.invalid"}
		if len(agents) == 0 {
			agents = map[string]config.Agent{cfg.DefaultAgent(): {}}
		}
		for id, a := range agents {
			a.Model = cmp.Or(a.Model, ownModel+"/model")
			agents[id] = a
		}
		cfg.Providers, cfg.Agents = providers, agents
	}
	return cfg.Resolve(o.known())
}

// WithChannel makes channelType a valid value of a channel's `type`.
func WithChannel(channelType string, factory channels.Factory) Option {
	return func(o *options) { o.channels[channelType] = factory }
}

// WithTools offers tools to every agent, after the built-in ones; a hosted tenant needs a grant for each.
// One that has the name of a built-in file, command, web, memory or script tool takes its place.
func WithTools(tools ...agent.Tool) Option {
	return func(o *options) { o.tools = append(o.tools, tools...) }
}

// WithHooks has hooks run in every turn, before those that the config names.
func WithHooks(chain ...hooks.Hook) Option {
	return func(o *options) { o.hooks = append(o.hooks, chain...) }
}

// WithRestart says that the program starts a new gateway whenever [Gateway.Run]
// returns [ErrRestart]. Check is asked first whether it could.
func WithRestart(check func() error) Option { return func(o *options) { o.restartable = check } }

// WithRejectedConfig says why the config given is not the newest. The gateway starts degraded.
func WithRejectedConfig(reason error) Option { return func(o *options) { o.rejected = reason } }

// WithoutSandbox does without one where the system has it. Below `access: full`, each
// command then needs an approval.
func WithoutSandbox() Option {
	return func(o *options) {
		o.sandbox = func() sandbox.Support { return sandbox.Support{Why: "the program has turned it off"} }
	}
}

// WithScriptProgram has scripts run in a holdfast binary, and not in a second process of
// this program. That is for a program whose own packages cannot be initialised twice.
func WithScriptProgram(path string) Option { return func(o *options) { o.engine = engine.New(path) } }

// WithStore replaces Badger. The gateway closes the store when it is done.
func WithStore(store persistence.Store) Option { return func(o *options) { o.store = store } }

// WithLogger replaces the log that the config describes.
func WithLogger(log logrus.FieldLogger) Option { return func(o *options) { o.log = log } }

// WithMetrics adds the gateway's metrics to a registry, until it stops.
func WithMetrics(registry prometheus.Registerer) Option {
	return func(o *options) { o.registry = registry }
}

// WithActorSystem has the gateway's actors live in the program's Proto.Actor system, which it leaves running.
func WithActorSystem(system *actors.System) Option { return func(o *options) { o.system = system } }

// WithoutListener has the gateway listen nowhere. [Gateway.Handler] still serves its API.
func WithoutListener() Option { return func(o *options) { o.silent = true } }

// WithListener serves HTTP on listener instead of the config's address.
func WithListener(listener net.Listener) Option { return func(o *options) { o.listener = listener } }

// WithHurry cuts the drain short once hurry is closed.
func WithHurry(hurry <-chan struct{}) Option { return func(o *options) { o.hurry = hurry } }

// WithSimulated is for Holdfast's own tests.
func WithSimulated(parts simulated.Parts) Option {
	return func(o *options) {
		o.scheduler, o.commands, o.engine = cmp.Or(parts.Scheduler, o.scheduler), cmp.Or(parts.Commands, o.commands), cmp.Or(parts.Engine, o.engine)
		if parts.Outside != nil {
			o.outside = parts.Outside
		}
	}
}

// Known returns the provider APIs and channel types that opts make valid, for [config.Load].
func Known(opts ...Option) config.Known { return gather(opts).known() }

func gather(opts []Option) options {
	o := options{providers: map[string]ProviderFactory{}, channels: map[string]channels.Factory{}, scheduler: actors.GoScheduler{}}
	o.restartable = func() error { return errors.New("this gateway is part of another program, and cannot restart itself") }
	o.sandbox, o.engine = sync.OnceValue(sandbox.Probe), engine.New("")
	for _, opt := range opts {
		opt(&o)
	}
	return o
}

func (o options) known() config.Known {
	return config.Known{APIs: slices.Sorted(maps.Keys(o.providers)), ChannelTypes: slices.Sorted(maps.Keys(o.channels))}
}

// knownToTenants leaves out the program's own model, which a tenant must be granted.
func (o options) knownToTenants() config.Known {
	known := o.known()
	known.APIs = slices.DeleteFunc(known.APIs, func(api string) bool { return api == ownModel })
	return known
}
