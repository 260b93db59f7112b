// Package database opens PostgreSQL for a command that is no gateway. It is apart from package
// stores so that a program which embeds a gateway need not link the driver.
package database

import (
	"context"
	"errors"
	"fmt"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
	"github.com/holdfast-gateway/holdfast/persistence/postgres"
)

// Read opens a database that gateways may be using. Of one with no state it says [badger.ErrNoStore].
func Read(ctx context.Context, settings config.Store) (*postgres.Store, error) {
	store, err := postgres.OpenReadOnly(ctx, settings.URL, quiet())
	if errors.Is(err, postgres.ErrNoState) {
		err = fmt.Errorf("%w in the database yet; start the gateway with `holdfast serve`, or check store.url", badger.ErrNoStore)
	}
	return store, err
}

// Own keeps every gateway and node out of a database, and out of dir unless that is empty.
func Own(ctx context.Context, settings config.Store, dir string) (persistence.Store, error) {
	if dir == "" {
		return postgres.Own(ctx, settings.URL, quiet())
	}
	return postgres.Open(ctx, config.Config{StateDir: dir, Store: settings}, quiet())
}

func quiet() logrus.FieldLogger {
	log := logrus.New()
	log.SetLevel(logrus.ErrorLevel)
	return log
}
