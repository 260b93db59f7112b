package holdfast

import (
	"maps"
	"net"
	"slices"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Option adds a part to a gateway, or replaces one.
type Option func(*options)

// ProviderFactory makes the provider that the config defines under id. It does no I/O.
type ProviderFactory func(id string, settings config.Provider) (agent.Provider, error)

type options struct {
	providers map[string]ProviderFactory
	channels  map[string]channels.Factory
	tools     []agent.Tool
	store     persistence.Store
	log       logrus.FieldLogger
	listener  net.Listener
	hurry     <-chan struct{}
}

// WithProvider makes api a valid value of a provider's `api`.
func WithProvider(api string, factory ProviderFactory) Option {
	return func(o *options) { o.providers[api] = factory }
}

// WithChannel makes channelType a valid value of a channel's `type`.
func WithChannel(channelType string, factory channels.Factory) Option {
	return func(o *options) { o.channels[channelType] = factory }
}

// WithTools offers tools to every agent, after the built-in ones.
func WithTools(tools ...agent.Tool) Option {
	return func(o *options) { o.tools = append(o.tools, tools...) }
}

// WithStore replaces Badger. The gateway closes the store when it is done.
func WithStore(store persistence.Store) Option { return func(o *options) { o.store = store } }

// WithLogger replaces the log that the config describes.
func WithLogger(log logrus.FieldLogger) Option { return func(o *options) { o.log = log } }

// WithListener serves HTTP on listener instead of the config's address.
func WithListener(listener net.Listener) Option { return func(o *options) { o.listener = listener } }

// WithHurry cuts the drain short once hurry is closed.
func WithHurry(hurry <-chan struct{}) Option { return func(o *options) { o.hurry = hurry } }

// Known returns the provider APIs and channel types that opts make valid, for [config.Load].
func Known(opts ...Option) config.Known { return gather(opts).known() }

func gather(opts []Option) options {
	o := options{providers: map[string]ProviderFactory{}, channels: map[string]channels.Factory{}}
	for _, opt := range opts {
		opt(&o)
	}
	return o
}

func (o options) known() config.Known {
	return config.Known{APIs: slices.Sorted(maps.Keys(o.providers)), ChannelTypes: slices.Sorted(maps.Keys(o.channels))}
}

// newLogger returns a log on standard error. The config has been checked.
func newLogger(settings config.Log) *logrus.Logger {
	log := logrus.New()
	log.Level, _ = logrus.ParseLevel(settings.Level)
	log.Formatter = &logrus.TextFormatter{FullTimestamp: true, TimestampFormat: "2006-01-02T15:04:05.000Z07:00"}
	if settings.Format == "json" {
		log.Formatter = &logrus.JSONFormatter{TimestampFormat: time.RFC3339Nano, DisableHTMLEscape: true}
	}
	return log
}
