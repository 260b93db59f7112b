package backup

import (
	"context"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/keyring"
	"github.com/holdfast-gateway/holdfast/internal/stores"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

// OpenStopped opens the state of a gateway that is down, without creating, migrating or converting it.
// On Badger no gateway can start until the store is closed. If the config names a database, database opens it.
func OpenStopped(ctx context.Context, cfg config.Config, database func() (persistence.Store, error)) (persistence.Store, *keyring.Keyring, error) {
	// Badger makes files even to read, as do the keyring and custody.
	if err := stores.RequireOwner(cfg.StateDir); err != nil {
		return nil, nil, err
	}
	keys, err := keyring.OpenAsFound(cfg.StateDir, cfg.Encryption)
	if err != nil {
		return nil, nil, err
	}
	store, err := stores.OpenAsFound(ctx, cfg, func() (persistence.Store, error) {
		if cfg.Store.URL != "" {
			return database()
		}
		return badger.Open(cfg.StateDir, quiet(), badger.AsFound(keys))
	})
	return store, keys, err
}
