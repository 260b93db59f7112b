package badger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/internal/dirlock"
)

// Store is a [persistence.Store] in a state directory.
type Store struct {
	dir   layout
	log   logrus.FieldLogger
	lock  *dirlock.Lock
	space *space
	db    *database

	migrations []migration
	custody    func(what string) (release func(), _ error)
	keys       Keyring
	encrypt    bool // whether it is to be encrypted
	asFound    bool

	// writing is held by whoever writes the database, and is taken before mu.
	writing sync.Mutex
	batch   *batch

	// These change only under both mutexes.
	failure error  // the write that failed, if one has
	version uint64 // the last one synced
	backlog *backlog

	mu        sync.Mutex
	closed    bool
	owners    map[persistence.Address]*owner
	lastEpoch persistence.Epoch
	queue     []*pending
	lastSpill spillID
	spilling  map[spillID]bool // files whose commit has not finished
	readers   *sync.WaitGroup  // those begun since the last awaitReaders
	dumps     map[*dump]bool   // those under way; false once the tenant is erased

	awaiting sync.Mutex // held by awaitReaders
	sweeping sync.Mutex
	pruning  sync.RWMutex // read-locked while a blob is put, and locked while one is removed

	queued  chan struct{}  // tells the committer to look at the queue
	stop    chan struct{}  // ends the workers
	writers sync.WaitGroup // commits under way
	workers sync.WaitGroup
	closing sync.Mutex
}

var _ persistence.Store = (*Store)(nil)

// Open opens the store in a state directory, and creates both if need be. It
// backs up and migrates a store of an older format.
func Open(dir string, log logrus.FieldLogger, options ...Option) (*Store, error) {
	s := &Store{
		dir:        layout{stateDir: stateDir(dir)},
		log:        log,
		space:      &space{dir: dir, probe: freeBytes},
		migrations: migrations(),
		owners:     map[persistence.Address]*owner{},
		spilling:   map[spillID]bool{},
		readers:    new(sync.WaitGroup),
		dumps:      map[*dump]bool{},
		queued:     make(chan struct{}, 1),
		stop:       make(chan struct{}),
	}
	for _, option := range options {
		option(s)
	}
	if err := s.boot(); err != nil {
		return nil, errors.Join(fmt.Errorf("open the state in %q: %w", dir, err), s.release())
	}

	s.workers.Go(s.runCommitter)
	s.workers.Go(s.runUpkeep)
	s.workers.Go(func() { s.space.watch(s.stop) })
	return s, nil
}

// Ready implements [persistence.Store].
func (s *Store) Ready() error {
	s.mu.Lock()
	defer s.mu.Unlock()

	return cmp.Or(s.refusal(context.Background()), s.space.ready())
}

// refusal reports why a call cannot go ahead. The caller holds s.mu.
func (s *Store) refusal(ctx context.Context) error {
	if s.closed {
		return persistence.ErrClosed
	}
	return cmp.Or(s.failure, ctx.Err())
}

// Close implements [persistence.Store]. On a disk too full for Badger to close
// without a fault, it returns [persistence.ErrDiskFull] and keeps the directory
// locked until a later Close or the end of the process. Nothing is lost.
func (s *Store) Close() error {
	s.closing.Lock()
	defer s.closing.Unlock()

	s.mu.Lock()
	first := !s.closed
	s.closed = true
	s.mu.Unlock()

	if first {
		s.writers.Wait()
		close(s.stop)
		s.workers.Wait()
		s.awaitReaders()
	}
	if s.db == nil {
		return nil
	}
	if err := s.space.require(closeBytesMin); err != nil {
		return fmt.Errorf("close the state: %w", err)
	}
	return errors.Join(s.shutDown(), s.release())
}

// shutDown closes the database, and notes how far it reaches.
func (s *Store) shutDown() error {
	if s.failure != nil {
		return s.failure
	}
	if err := s.storeFloors(); err != nil {
		return err
	}
	if err := s.db.Close(); err != nil {
		return err
	}
	return s.dir.noteReach(s.version)
}

// release gives back whatever boot has taken so far.
func (s *Store) release() error {
	var err error
	if s.db != nil {
		err = s.db.Close()
	}
	if s.lock != nil {
		err = errors.Join(err, s.lock.Release())
	}
	s.db, s.lock = nil, nil
	return err
}
