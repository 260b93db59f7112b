package badger

import (
	"fmt"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Versions, item ids, epochs and spill files are numbered with the boot in their
// high bits, so they rise across restarts with no counter to store.
const bootShift = 40

// boot takes the directory and recovers what it holds. A kill at any point
// leaves a state that the next boot accepts.
func (s *Store) boot() error {
	// Taking the lock writes, and a newer release's directory must stay as it is.
	if _, err := s.dir.readFormat(); err != nil {
		return err
	}
	if err := s.takeDirectory(); err != nil {
		return err
	}
	known, err := s.dir.prepare()
	if err != nil {
		return err
	}
	if s.db, err = openDatabase(s.dir.path(databaseDir), s.log); err != nil {
		return err
	}
	if err := s.recoverDatabase(known); err != nil {
		return err
	}
	return s.dir.noteReach(s.version)
}

func (s *Store) takeDirectory() (err error) {
	if err := s.dir.create(s.log); err != nil {
		return err
	}
	if s.lock, err = s.dir.lock(); err != nil {
		return err
	}
	if err := s.space.require(hardFloorBytes); err != nil {
		return err
	}
	return s.dir.noteHolder()
}

func (s *Store) recoverDatabase(known format) (err error) {
	newest := s.db.MaxVersion()
	if newest < known.Reach {
		return damaged(fmt.Errorf("the newest commits are missing from %s/", databaseDir))
	}

	first := (newest>>bootShift + 1) << bootShift
	s.db.last, s.lastEpoch, s.lastSpill = first, persistence.Epoch(first), spillID(first)

	if err := s.db.undoPartial(); err != nil {
		return err
	}
	if s.backlog, err = loadBacklog(s.db); err != nil {
		return damaged(err)
	}
	s.batch = &batch{db: s.db, backlog: s.backlog}
	return s.storeFloors()
}

// storeFloors writes the floors alone. Their keys are never deleted, so this also
// pins the database's newest version. The workers must not be running.
func (s *Store) storeFloors() error {
	defer s.batch.reset()

	s.batch.stageFloors()
	if err := s.db.write(s.batch.writes); err != nil {
		return err
	}
	s.version = s.db.last
	return nil
}
