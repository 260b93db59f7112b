package holdfast

import (
	"context"
	"errors"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/internal/stores"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

// DatabaseOpener opens the store that `store.url` names, and holds the lock on [config.Config.NodeDir]
// until that is closed. postgres.Open is one.
type DatabaseOpener func(context.Context, config.Config, logrus.FieldLogger) (persistence.Store, error)

// WithDatabase lets the config have `store.url`.
func WithDatabase(open DatabaseOpener) Option { return func(o *options) { o.database = open } }

func (g *Gateway) openStore(ctx context.Context, cfg config.Config) (persistence.Store, error) {
	if g.options.store != nil {
		return g.options.store, nil
	}
	return stores.Open(ctx, cfg, func() (persistence.Store, error) {
		if cfg.Store.URL != "" {
			return g.options.openDatabase(ctx, cfg, g.log)
		}
		custody := badger.WithCustody(func(what string) (func(), error) { return service.TakeCustody(cfg.StateDir, what) })
		return badger.Open(cfg.StateDir, g.log, badger.WithEncryption(g.keyring, cfg.Encryption.Store), custody)
	})
}

// watchOwnership says when a gateway that is alone has lost its database. It must then end, or its channels
// and its tools would run on beside those of its successor.
func (g *Gateway) watchOwnership(ctx context.Context) <-chan error {
	database, ok := g.store.(interface{ Deposed() <-chan struct{} })
	if !ok {
		return nil
	}
	lost := make(chan error, 1)
	go func() {
		select {
		case <-database.Deposed():
			lost <- g.store.Ready()
		case <-ctx.Done():
		}
	}()
	return lost
}

func (o options) openDatabase(ctx context.Context, cfg config.Config, log logrus.FieldLogger) (persistence.Store, error) {
	if o.database == nil {
		return nil, errors.New("store.url: this program was built without a database; remove the key, or pass holdfast.WithDatabase(postgres.Open)")
	}
	return o.database(ctx, cfg, log)
}
