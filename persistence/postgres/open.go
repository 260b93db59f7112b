// Package postgres is a [persistence.Store] in a PostgreSQL database.
package postgres

import (
	"context"
	"errors"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// ErrNoState is what [OpenReadOnly] says of a database that no gateway has opened yet.
var ErrNoState = errors.New("the database holds no state yet")

// Store is a [persistence.Store] and a [persistence.WholeDumper].
type Store struct {
	persistence.Store
	persistence.WholeDumper
}

// Open opens the database of cfg.Store.URL, and locks cfg.NodeDir() as Badger locks its directory.
// In a cluster the store is a [persistence.Shared]. Otherwise it is a [*Store] that owns the database.
func Open(context.Context, config.Config, logrus.FieldLogger) (persistence.Store, error) {
	return nil, errors.ErrUnsupported
}

// Own takes a whole database as a gateway that is alone does, but locks no directory.
func Own(_ context.Context, _ string, _ logrus.FieldLogger) (*Store, error) {
	return nil, errors.ErrUnsupported
}

// OpenReadOnly opens a database that gateways may be using, and changes nothing in it.
func OpenReadOnly(_ context.Context, _ string, _ logrus.FieldLogger) (*Store, error) {
	return nil, errors.ErrUnsupported
}

// Status describes a database.
type Status struct {
	Server string // PostgreSQL's version
	Format int    // the schema's version
	Bytes  int64  // what the tables take on the server's disk
	Empty  bool   // no tenant has anything
	InUse  bool   // a gateway, or a node, other than this store has a lease
}

// Status returns the database's.
func (s *Store) Status(context.Context) (Status, error) { return Status{}, errors.ErrUnsupported }

// Roster implements [persistence.Shared]. A gateway that is alone is no node.
func (s *Store) Roster(context.Context) (persistence.Roster, error) {
	return persistence.Roster{}, errors.ErrUnsupported
}

// Counts returns how many commits this store has made, and in how many transactions.
func (s *Store) Counts() (commits, transactions uint64) { return 0, 0 }
