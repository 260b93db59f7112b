package badger

import (
	"context"
	"os"
	"strconv"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// sweep removes the spill files that nothing names. Only the commit that wrote a
// file can name it, so one that is unused after that commit stays unused.
func (s *Store) sweep() error {
	files, err := s.dir.listSpills()
	if err != nil {
		return err
	}

	var unused []spillID
	for _, id := range files {
		used, stale, err := s.inUse(id)
		if err != nil {
			return err
		}
		if !used {
			unused = append(unused, id)
			s.dropNotes(stale)
		}
	}

	s.awaitReaders() // An older view may still name them.
	for _, id := range unused {
		if err := os.Remove(s.dir.spillPath(id)); err != nil {
			return err
		}
	}
	return nil
}

func (d stateDir) listSpills() ([]spillID, error) {
	files, err := os.ReadDir(d.path(spillDir))
	var ids []spillID
	for _, file := range files {
		if id, err := strconv.ParseUint(file.Name(), 16, 64); err == nil && persistence.Number(id) == file.Name() {
			ids = append(ids, spillID(id))
		}
	}
	return ids, err
}

// inUse reports whether a key points into a file, or its commit is under way.
// If not, it returns the keys of the file's notes.
func (s *Store) inUse(id spillID) (used bool, notes [][]byte, err error) {
	err = s.read(context.Background(), func() { used = s.spilling[id] }, func(v view) (err error) {
		if !used {
			used, notes, err = v.pointsInto(id)
		}
		return err
	})
	return used, notes, err
}

func (v view) pointsInto(id spillID) (used bool, notes [][]byte, err error) {
	for note, err := range v.ascend(numberKey(spillSpace, uint64(id)), nil) {
		if err != nil {
			return false, nil, err
		}
		now, err := v.lookUp(note.value)
		if err != nil {
			return false, nil, err
		}
		if now.meta&metaSpilled != 0 {
			if at, err := now.pointer(); err != nil || at.File == id {
				return true, nil, err
			}
		}
		notes = append(notes, note.key)
	}
	return false, notes, nil
}

// dropNotes has later batches remove some notes. A stop before then only leaves
// a few bytes that nothing reads.
func (s *Store) dropNotes(keys [][]byte) {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.staleNotes = append(s.staleNotes, keys...)
}
