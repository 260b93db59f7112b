package stores

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/keyring"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

// Move takes the state of a stopped gateway from one store to the other.
type Move struct {
	Config config.Config
	// Own takes the whole database. If dir is not empty, it locks that too.
	Own      func(ctx context.Context, dir string) (persistence.Store, error)
	Log      logrus.FieldLogger
	Progress Progress // may be nil
}

// Moved is a state that has been moved, and read back from both stores.
type Moved struct {
	To Engine `json:"to"`
	Counts
	Digest string `json:"digest"`
	// SetAside is the folder that now has the Badger store of an earlier time, if there was one.
	SetAside string `json:"set_aside,omitempty"`
}

// To moves the state. It changes no data in the source.
func (m Move) To(ctx context.Context, target Engine) (Moved, error) {
	if m.Config.Store.URL == "" {
		return Moved{}, errors.New("store.url is not set; name the database there, or in HOLDFAST_STORE_URL")
	}
	if err := errors.Join(RequireOwner(m.Config.StateDir), m.requireNoNode()); err != nil {
		return Moved{}, err
	}
	if target == Postgres {
		return m.toPostgres(ctx)
	}
	return m.toBadger(ctx)
}

// requireNoNode finds a node that has no lease just now, and would take one once the database is free.
func (m Move) requireNoNode() error {
	nodes, _ := os.ReadDir(m.Config.NodesDir()) // There may never have been a cluster.
	for _, node := range nodes {
		if pid, held := badger.Holder(filepath.Join(m.Config.NodesDir(), node.Name())); held {
			return fmt.Errorf("the node %q is running, as pid %d; stop every node first", node.Name(), pid)
		}
	}
	return nil
}

func (m Move) toPostgres(ctx context.Context) (_ Moved, err error) {
	dir := m.Config.StateDir
	if at, err := readLocation(dir); err != nil {
		return Moved{}, err
	} else if at.In == Postgres {
		return m.finishToPostgres(ctx, at)
	}
	if m.Config.Encryption.Store {
		return Moved{}, errors.New("encryption.store is set, and the copy in PostgreSQL would not be encrypted; " +
			"encrypt the database's disk, and remove that key, which this command does not need to read the store")
	}
	keys, err := keyring.Open(dir, m.Config.Encryption)
	if err != nil {
		return Moved{}, err
	}
	source, err := badger.Open(dir, m.Log, badger.AsFound(keys))
	if err != nil {
		return Moved{}, explainBadger(err, dir)
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	if at, err := readLocation(dir); err != nil || at.In == Postgres { // Another move may have held the lock.
		return Moved{}, errors.Join(err, errThere(Postgres))
	}

	target, err := m.Own(ctx, "")
	if err != nil {
		return Moved{}, explainLocked(err)
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	fill, err := BeginFill(ctx, target, "holdfast store migrate")
	if err != nil {
		return Moved{}, err
	}
	total, err := copyState(ctx, source, target, m.Progress)
	if err == nil {
		err = location{In: Postgres, Fill: fill.id, Empty: total.Records == 0}.write(dir)
	}
	if err != nil {
		return Moved{}, err
	}
	return Moved{To: Postgres, Counts: total.Counts, Digest: total.digest()}, fill.Finish(context.WithoutCancel(ctx))
}

// finishToPostgres takes the last step of a fill that has taken effect.
func (m Move) finishToPostgres(ctx context.Context, at location) (_ Moved, err error) {
	target, err := m.Own(ctx, m.Config.StateDir)
	if err != nil {
		return Moved{}, errors.Join(errThere(Postgres), err)
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	if left, err := readMark(ctx, target); err != nil || left.ID == "" || left.ID != at.Fill {
		return Moved{}, errors.Join(errThere(Postgres), err)
	}

	d := newDigest(time.Now())
	for owned, err := range state(ctx, target) {
		if err != nil {
			return Moved{}, err
		}
		d.add(owned)
	}
	total := d.asOf(time.Now())
	return Moved{To: Postgres, Counts: total.Counts, Digest: total.digest()}, finishFill(ctx, target)
}

func errThere(engine Engine) error {
	return fmt.Errorf("the state is in %s already, so there is nothing to move; start the gateway", engine)
}

func explainBadger(err error, dir string) error {
	switch {
	case errors.Is(err, badger.ErrNoStore):
		return fmt.Errorf("%s has no Badger store, so there is nothing to move; check state_dir, or start the gateway on the database", dir)
	case errors.Is(err, badger.ErrFormatOld):
		return fmt.Errorf("%w; start the gateway once without store.url, which brings it up to date", badger.ErrFormatOld)
	}
	return explainLocked(err)
}

func explainLocked(err error) error {
	if errors.Is(err, persistence.ErrLocked) {
		return fmt.Errorf("the state moves only while its gateway, or every node, is stopped: %w", err)
	}
	return err
}
