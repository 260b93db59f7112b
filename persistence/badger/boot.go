package badger

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/internal/dirlock"
)

// Versions, item ids, epochs and spill files are numbered with the boot in their
// high bits, so they rise across restarts with no counter to store.
const bootShift = 40

// boot takes the directory and recovers what it holds. A kill at any point
// leaves a state that the next boot accepts.
func (s *Store) boot() error {
	// Taking the lock writes, and a newer release's directory must stay as it is.
	found, err := s.dir.readFormat(s.formatVersion())
	if err == nil && s.asFound {
		err = s.keepAsFound(found)
	}
	if err != nil {
		return err
	}
	if err := s.takeDirectory(); err != nil {
		return err
	}
	known, err := s.prepare(s.formatVersion())
	if err == nil {
		known, err = s.bringUpToDate(known)
	}
	if err != nil {
		return err
	}
	if s.db, err = s.dir.recoverDatabase(known, s.log); err != nil {
		return err
	}
	if err := s.resume(); err != nil {
		return err
	}

	if err := s.dir.removeOthers(); err != nil {
		return err
	}
	if s.encrypt {
		if err := s.encryptBackups(); err != nil {
			return err
		}
	}
	return s.dir.noteReach(s.version)
}

// WithCustody has take called before a migration or a conversion, and what it returns after.
func WithCustody(take func(what string) (release func(), _ error)) Option {
	return func(s *Store) { s.custody = take }
}

func (s *Store) bringUpToDate(known format) (_ format, err error) {
	old := known.Version < s.formatVersion()
	if s.custody != nil && (old || s.dir.encrypted() != s.encrypt) {
		release, err := s.custody("migration")
		if err != nil {
			return known, err
		}
		defer release()
	}
	if old {
		if known, err = s.migrate(known); err != nil {
			return known, err
		}
	}
	return s.convertIfNeeded(known)
}

func (s *Store) takeDirectory() (err error) {
	if s.lock, err = dirlock.Take(string(s.dir.stateDir), s.log); err != nil {
		return err
	}
	if err := s.space.require(hardFloorBytes); err != nil {
		return err
	}
	return s.lock.NoteHolder()
}

// recoverDatabase opens the database with every synced commit in it, and no part
// of another.
func (d layout) recoverDatabase(known format, log logrus.FieldLogger) (*database, error) {
	db, err := d.openDatabase(log)
	if err != nil {
		return nil, err
	}

	newest := db.MaxVersion()
	db.last = (newest>>bootShift + 1) << bootShift
	if newest < known.Reach {
		err = damaged(fmt.Errorf("the newest commits are missing from %s/", filepath.Base(d.database())))
	} else {
		err = db.undoPartial()
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func (s *Store) resume() (err error) {
	s.lastEpoch, s.lastSpill = persistence.Epoch(s.db.last), spillID(s.db.last)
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
