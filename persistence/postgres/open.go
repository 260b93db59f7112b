package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/internal/dirlock"
)

const (
	termDefault    = 5 * time.Second
	outagePatience = 30 * time.Second
)

type role int

const (
	alone role = iota
	member
	reader
)

// opening is how a store is opened.
type opening struct {
	url        string
	role       role
	dir        string        // to lock, if any
	term       time.Duration // of its lease, if it is alone
	patience   time.Duration // how long an outage may delay a commit
	migrations []string
}

func newOpening(url string, r role) opening {
	return opening{url: url, role: r, term: termDefault, patience: outagePatience, migrations: migrations()}
}

// Open opens the database of cfg.Store.URL, and locks cfg.NodeDir() as Badger locks its directory.
// In a cluster the store is a [persistence.Shared]. Otherwise it is a [*Store] that owns the database.
func Open(ctx context.Context, cfg config.Config, log logrus.FieldLogger) (persistence.Store, error) {
	o := newOpening(cfg.Store.URL, alone)
	o.dir, o.term = cfg.NodeDir(), cmp.Or(cfg.Cluster.Lease, termDefault)
	if cfg.Clustered() {
		o.role = member
	}

	s, err := o.open(ctx, log)
	switch {
	case err != nil:
		return nil, err
	case cfg.Clustered():
		return node{s}, nil
	}
	return s, nil
}

// Own takes a whole database as a gateway that is alone does, but locks no directory.
func Own(ctx context.Context, url string, log logrus.FieldLogger) (*Store, error) {
	return newOpening(url, alone).open(ctx, log)
}

// OpenReadOnly opens a database that gateways may be using, and changes nothing in it.
// Claims and writes fail with [persistence.ErrInvalid].
func OpenReadOnly(ctx context.Context, url string, log logrus.FieldLogger) (*Store, error) {
	return newOpening(url, reader).open(ctx, log)
}

func (o opening) open(ctx context.Context, log logrus.FieldLogger) (*Store, error) {
	db, err := newDatabase(o.url, o.role == reader, log)
	if err != nil {
		return nil, err
	}
	s := &Store{opening: o, db: db, holder: rand.Text(), lookups: newQueue[*lookup]()}
	if err := s.boot(ctx); err != nil {
		at := db.config.ConnConfig
		return nil, errors.Join(fmt.Errorf("open the database %q on %s: %w", at.Database, at.Host, err), s.Close())
	}

	db.workers.Go(db.watch)
	db.workers.Go(s.runLookups)
	db.workers.Go(s.runSweeps)
	return s, nil
}

func (s *Store) takeDirectory() (err error) {
	if s.dir == "" {
		return nil
	}
	s.lock, err = dirlock.Take(s.dir, s.db.log)
	if errors.Is(err, persistence.ErrLocked) && s.role == member {
		return fmt.Errorf("%w (a node of this name has %q); stop it, or give this one another cluster.node", persistence.ErrLocked, s.dir)
	}
	if err != nil {
		return fmt.Errorf("lock %q: %w", s.dir, err)
	}
	s.holder = cmp.Or(s.lock.Identity(), s.holder)
	return s.lock.NoteHolder()
}

func (s *Store) boot(ctx context.Context) error {
	if err := s.takeDirectory(); err != nil {
		return err
	}
	// One try tells at once of a server that is away.
	if err := s.db.try(ctx, s.db.calls, 2*s.db.config.ConnConfig.ConnectTimeout, s.readFormat); err != nil {
		return err
	}
	if s.role == reader {
		return s.current(s.format)
	}
	if err := s.migrate(ctx); err != nil || s.role == member {
		return err
	}
	_, err := s.acquire(ctx, persistence.Member{}, s.term, func(persistence.Address) persistence.Shard { return persistence.OwnShard })
	return err
}
