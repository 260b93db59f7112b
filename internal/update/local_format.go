package update

import (
	"context"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/stores"
	"github.com/holdfast-gateway/holdfast/internal/stores/database"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

// format returns the version of the store that has the state.
func (l *Local) format() (int, error) {
	if !stores.InPostgres(l.folder.StateDir) {
		return badger.Format(l.folder.StateDir)
	}
	cfg, err := config.LoadState(l.site.Config)
	if err != nil {
		return 0, err
	}
	store, err := database.Read(context.Background(), cfg.Store) // The store has its own timeouts.
	if err != nil {
		return 0, err
	}
	defer store.Close()
	status, err := store.Status(context.Background())
	return status.Format, err
}
