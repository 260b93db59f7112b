package stores

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

// Why a store is refused.
var (
	ErrElsewhere  = errors.New("the state is in another store")
	errUnfinished = errors.New("the database is only partly filled")
)

// Open returns the store that open does, which is the one that cfg names, unless the state is not in it.
func Open(ctx context.Context, cfg config.Config, open func() (persistence.Store, error)) (persistence.Store, error) {
	store, at, err := openChecked(ctx, cfg, open)
	if err != nil || cfg.Store.URL == "" {
		return store, err
	}
	if at.In == "" {
		err = location{In: Postgres}.write(cfg.StateDir)
	} else if at.Fill != "" {
		err = finishFill(ctx, store)
	}
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return store, nil
}

// OpenAsFound is [Open] for a program that only looks. Of a database with no state, open says [badger.ErrNoStore].
func OpenAsFound(ctx context.Context, cfg config.Config, open func() (persistence.Store, error)) (persistence.Store, error) {
	store, _, err := openChecked(ctx, cfg, open)
	return store, err
}

// openChecked looks before it opens, which might create a store, and again after, since it may have waited for a move.
func openChecked(ctx context.Context, cfg config.Config, open func() (persistence.Store, error)) (persistence.Store, location, error) {
	at, err := checkLocation(cfg)
	if err != nil {
		return nil, at, err
	}
	store, err := open()
	if errors.Is(err, badger.ErrNoStore) && cfg.Store.URL != "" && hasBadger(cfg.StateDir) {
		err = errEmpty(cfg.StateDir, at)
	}
	if err != nil {
		return nil, at, err
	}
	at, err = checkLocation(cfg)
	if err == nil && cfg.Store.URL != "" {
		err = checkDatabase(ctx, store, cfg.StateDir, at)
	}
	if err != nil {
		return nil, at, errors.Join(err, store.Close())
	}
	return store, at, nil
}

func checkLocation(cfg config.Config) (location, error) {
	if cfg.Clustered() { // A node locks only its own folder.
		if pid, held := badger.Holder(cfg.StateDir); held {
			return location{}, fmt.Errorf("%w (pid %d, which is no node, or is `holdfast store migrate`); wait for it, or stop it", persistence.ErrLocked, pid)
		}
	}
	at, err := readLocation(cfg.StateDir)
	switch {
	case at.In == Postgres && cfg.Store.URL == "":
		err = fmt.Errorf("%w: that of %s is in PostgreSQL, and store.url is not set; set it again, and to bring the state back run "+
			"`holdfast store migrate --to badger`; to give that state up, remove %s", ErrElsewhere, cfg.StateDir, locationPath(cfg.StateDir))
	case at.In == Badger && cfg.Store.URL != "":
		err = fmt.Errorf("%w: that of %s was moved to Badger, and store.url is set; remove store.url, or name an empty database and run "+
			"`holdfast store migrate --to postgres`", ErrElsewhere, cfg.StateDir)
	}
	return at, err
}

func checkDatabase(ctx context.Context, store persistence.Store, dir string, at location) error {
	switch mark, err := readMark(ctx, store); {
	case err != nil:
		return err
	case mark.ID != "" && mark.ID != at.Fill:
		return fmt.Errorf("%w: `%s` has not finished with it; wait for that, or run it again, which starts over", errUnfinished, mark.Command)
	case !hasBadger(dir) || at.Empty:
		return nil
	}

	// Whatever else a gateway stores, its own tenant has records.
	if found, err := store.Scan(ctx, persistence.DefaultTenant, persistence.Range{Limit: 1}); err != nil || len(found) > 0 {
		return err
	}
	return errEmpty(dir, at)
}

func errEmpty(dir string, at location) error {
	if at.Fill != "" {
		return fmt.Errorf("%w: `holdfast store migrate` has moved that of %s to a database, and this one is empty; correct store.url, or "+
			"to go back to the state from before the move, remove store.url and %s", ErrElsewhere, dir, locationPath(dir))
	}
	return fmt.Errorf("%w: %s has a Badger store, and the database is empty; run `holdfast store migrate --to postgres`, "+
		"or to start empty choose another state_dir", ErrElsewhere, dir)
}

// hasBadger counts a store that is damaged, too.
func hasBadger(dir string) bool {
	format, err := badger.Format(dir)
	return format > 0 || err != nil
}

// RequireOwner keeps root from leaving files in a state directory that its gateway could not open.
func RequireOwner(dir string) error {
	if info, err := os.Stat(dir); err == nil {
		if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != os.Geteuid() && os.Geteuid() == 0 {
			return fmt.Errorf("%s belongs to user %d, whose gateway could not read what root leaves there; run this as that user, with `sudo -u '#%[2]d'`", dir, owner)
		}
	}
	return nil
}
