package backup

import (
	"fmt"
	"os"
	"syscall"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/keyring"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

// OpenStopped opens the state of a gateway that is down, without creating, migrating or
// converting it. No gateway can start on it until the store is closed.
func OpenStopped(cfg config.Config) (*badger.Store, *keyring.Keyring, error) {
	// Badger makes files even to read, and the gateway could not open another user's.
	if info, err := os.Stat(cfg.StateDir); err == nil {
		if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != os.Geteuid() && os.Geteuid() == 0 {
			return nil, nil, fmt.Errorf("%s belongs to user %d, whose gateway could not read what root leaves there; run this as that user, with `sudo -u '#%[2]d'`", cfg.StateDir, owner)
		}
	}
	keys, err := keyring.OpenAsFound(cfg.StateDir, cfg.Encryption)
	if err != nil {
		return nil, nil, err
	}
	store, err := badger.Open(cfg.StateDir, quiet(), badger.AsFound(keys))
	return store, keys, err
}
