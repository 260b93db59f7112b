package backup

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/keyring"
	"github.com/holdfast-gateway/holdfast/internal/stores"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

// Target is the store that a restore fills. The zero value is the sort that was backed up.
type Target struct {
	Engine stores.Engine
	// URL takes the place of store.url in the backup's config.
	URL string
	// Own takes a whole database.
	Own func(context.Context, config.Store) (persistence.Store, error)
}

// settle chooses the engine.
func (t Target) settle(origin Origin) (Target, error) {
	if t.Engine == "" {
		if t.Engine = stores.Badger; origin.Postgres {
			t.Engine = stores.Postgres
		}
	}
	if t.Engine == stores.Badger {
		t.URL = ""
	} else if origin.EncryptedStore {
		return t, errors.New("the store was encrypted, and would not be in PostgreSQL; restore it to Badger, and then see `holdfast store migrate`")
	}
	return t, nil
}

func (r *reading) fillBadger(ctx context.Context, draft string) (err error) {
	var keys badger.Keyring
	if r.head.EncryptedStore {
		cfg, err := settingsIn(draft)
		if err != nil {
			return err
		}
		if keys, err = keyring.Open(draft, cfg.Encryption); err != nil {
			return fmt.Errorf("the store is to be encrypted, as it was, which takes the gateway's encryption.key: %w", err)
		}
	}
	store, err := badger.Open(draft, quiet(), badger.WithEncryption(keys, r.head.EncryptedStore))
	if err != nil {
		return err
	}
	if err := errors.Join(load(ctx, store, r.archive.Entries, r.head.Taken), store.Close()); err != nil || !r.head.Postgres {
		return err
	}
	return stores.AssignBadger(draft) // A variable may still name the old database.
}

// database is the one that a restore has taken, if it has.
type database struct {
	store persistence.Store
	fill  stores.Fill
}

const emptyRemedy = "create an empty database, and give its URL in HOLDFAST_STORE_URL; or restore with --to badger"

// fillDatabase leaves one that gateways refuse until the draft has its name.
func (r *reading) fillDatabase(ctx context.Context, draft string, to Target, db *database) error {
	cfg, err := settingsIn(draft)
	switch {
	case err != nil:
		return err
	case cfg.Store.URL == "":
		return errors.New("the backup's config names no database; " + emptyRemedy)
	}
	store, err := to.Own(ctx, cfg.Store)
	if err == nil {
		db.store = store
		db.fill, err = stores.BeginFill(ctx, store, "holdfast backup restore")
	}
	switch {
	case errors.Is(err, persistence.ErrLocked), errors.Is(err, stores.ErrOccupied):
		return fmt.Errorf("%w, and the database is in use or has data; %s", ErrOccupied, emptyRemedy)
	case err != nil:
		return err
	}
	if err := load(ctx, store, r.archive.Entries, r.head.Taken); err != nil {
		return err
	}
	return db.fill.Assign(draft)
}

func (db *database) finish(ctx context.Context) error {
	if db.store == nil {
		return nil
	}
	return db.fill.Finish(context.WithoutCancel(ctx))
}

func (db *database) close() {
	if db.store != nil {
		_ = db.store.Close() // All that it was given is synced.
	}
}

// settingsIn is called only where they are needed, since they may name variables that are not set here.
func settingsIn(draft string) (config.Config, error) {
	cfg, err := config.LoadState(filepath.Join(draft, configFile))
	if invalid, ok := errors.AsType[*config.Error](err); ok {
		invalid.File = "the backup"
	}
	return cfg, err
}
