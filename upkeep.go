package holdfast

import (
	"context"
	"io"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/restore"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/backup"
	"github.com/holdfast-gateway/holdfast/internal/doctor"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// upkeep is the gateway as an [api.Upkeep].
type upkeep struct{ *Gateway }

func (u upkeep) Backup(ctx context.Context, to io.Writer, request backup.Request) error {
	return backup.Source{Config: u.home.current.Load().Config, Store: u.store, Version: Version()}.Write(ctx, to, request)
}

func (u upkeep) ResumeRestored(ctx context.Context) (restore.Record, error) {
	return u.restored.Resume(ctx)
}

func (u upkeep) Examine(ctx context.Context, fix bool) doctor.Report {
	now, subject := u.home.current.Load(), u.options.subject()
	subject.Config, subject.Rejected, subject.LastGood = now.Config, now.Rejected, true
	subject.Store, subject.Keyring = u.store, u.keyring
	subject.Running = &doctor.Running{
		Boot: u.guardian.Status(), Startup: now.Problems, Faults: u.runtime.Faults(),
		Channels: u.hosts.Statuses(ctx, persistence.DefaultTenant), MCP: now.MCP(), Tenants: u.tenants.List(),
	}
	subject.Running.Peers = u.peers
	return subject.Examine(ctx, fix)
}

// Examine is `holdfast doctor` for the gateway of a config file, while that is down. The error is
// why its store would not open, which the report has too. No gateway can start on a state in Badger meanwhile.
// A database is opened by [WithDatabase], which may be given an opener that only reads.
func Examine(ctx context.Context, configPath string, fix bool, opts ...Option) (doctor.Report, error) {
	o := gather(opts)
	subject := o.subject()

	var err error
	subject.Config, subject.Rejected, err = config.LoadOrLastGood(configPath, o.known())
	if subject.LastGood = err == nil; err != nil {
		subject.Rejected = err
		subject.Config, _ = config.LoadState(configPath) // If this fails too, the config is all that can be checked.
	}
	if subject.Config.StateDir != "" {
		store, keys, err := backup.OpenStopped(ctx, subject.Config, func() (persistence.Store, error) { return o.openDatabase(ctx, subject.Config, silentLog()) })
		if subject.Unopened = err; err == nil {
			defer store.Close()
			subject.Store, subject.Keyring = store, keys
		}
	}
	return subject.Examine(ctx, fix), subject.Unopened
}

// subject makes providers and adapters of its own, so that a probe shares nothing with those at work.
func (o options) subject() doctor.Subject {
	silent := silentLog()
	return doctor.Subject{
		Node: func(cfg config.Config) (actors.Cluster, error) {
			if o.cluster == nil {
				return nil, errNoCluster
			}
			return o.cluster(cfg, nil, Version(), silent)
		},
		Sandbox:  o.sandbox,
		Provider: func(id string, p config.Provider) (agent.Provider, error) { return o.providers[p.API](id, p) },
		Adapter:  func(c config.Channel) (channels.Adapter, error) { return o.channels[c.Type](c, silent) },
	}
}

func silentLog() logrus.FieldLogger {
	silent := logrus.New()
	silent.SetOutput(io.Discard)
	return silent
}
