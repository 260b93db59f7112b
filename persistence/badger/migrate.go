package badger

import (
	"errors"
	"fmt"
	"os"

	"github.com/dgraph-io/badger/v4"
)

// migration takes one entry to the next format, and returns what stands for it
// there. It sees whole values, spilled or not. It may add entries in a new space,
// but each old space must end with as many as it had.
type migration func(entry write) ([]write, error)

// migrations returns the steps from format 1 to this build's, in order.
func migrations() []migration { return nil }

func (s *Store) formatVersion() int { return 1 + len(s.migrations) }

// migrate builds a new database beside the old one, and then replaces the format
// file, which names it. Until that one rename the store is the old build's, and
// a kill only means starting again.
func (s *Store) migrate(old format) (format, error) {
	backup := MigrationBackup(s.dir.path(), old.Version)
	next := s.dir
	next.version = s.formatVersion()
	folder := next.database()
	log := s.log.WithField("from", old.Version).WithField("to", s.formatVersion()).WithField("backup", backup)

	log.Info("backing up the state before a migration")
	if err := errors.Join(os.RemoveAll(folder), s.backUp(backup)); err != nil {
		return old, fmt.Errorf("back up format %d to %q: %w; the earlier release can still use the state", old.Version, backup, err)
	}

	log.Info("migrating the state")
	migrated, err := s.rebuild(old, next, s.migrations[old.Version-1:]...)
	if err != nil {
		return old, fmt.Errorf("migrate from format %d: %w; the earlier release can still use the state, and a backup is in %q",
			old.Version, errors.Join(err, os.RemoveAll(folder)), backup)
	}

	log.Debug("the migrated state has passed its check")
	if err := next.noteReach(migrated); err != nil {
		return old, fmt.Errorf("finish the migration: %w; a backup is in %q", err, backup)
	}
	log.Info("migrated the state; remove the backup once you no longer need it")
	return s.dir.readFormat(s.formatVersion())
}

// rebuild fills the database of another layout, and returns its newest version.
// From then on the store writes its files there.
func (s *Store) rebuild(old format, next layout, steps ...migration) (reach uint64, err error) {
	source := s.dir
	from, err := source.recoverDatabase(old, s.log)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, from.Close()) }()

	if err := errors.Join(os.Mkdir(next.database(), dirMode), syncDir(next.path())); err != nil {
		return 0, err
	}
	to, err := next.openDatabase(s.log)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, to.Close()) }()
	s.dir, to.last, s.lastSpill = next, from.last, spillID(from.last)

	read, err := s.transfer(source, from, to, steps)
	if err != nil {
		return 0, err
	}
	return to.MaxVersion(), to.checkCounts(read)
}

// transfer returns how many entries it read in each space.
func (s *Store) transfer(source layout, from, to *database, steps []migration) (map[byte]int, error) {
	v := from.viewAt(from.last)
	defer v.Discard()

	read, b := map[byte]int{}, batch{}
	for entry, err := range v.ascend(nil, nil) {
		if err != nil {
			return nil, err
		}
		if entry.key[0] == spillSpace {
			continue // Big values get new files, and new notes with them.
		}
		read[entry.key[0]]++

		entries, err := source.migrateEntry(entry, steps)
		if err != nil {
			return nil, fmt.Errorf("the key %.200q: %w", entry.key, err)
		}
		for _, w := range entries {
			b.add(w)
		}
		// A big value ends its batch, so that no spill file holds values of two tenants.
		if b.size > inlineValueBytesMax {
			if err := s.insert(to, b.writes); err != nil {
				return nil, err
			}
			b.reset()
		}
	}
	return read, s.insert(to, b.writes)
}

func (d layout) migrateEntry(entry write, steps []migration) (entries []write, err error) {
	if entry.value, err = d.unspill(entry); err != nil {
		return nil, err
	}
	entry.meta &^= metaSpilled

	entries = []write{entry}
	for _, step := range steps {
		var next []write
		for _, w := range entries {
			converted, err := step(w)
			if err != nil {
				return nil, err
			}
			next = append(next, converted...)
		}
		entries = next
	}
	return entries, nil
}

func (s *Store) insert(to *database, writes []write) error {
	files := planSpills(writes)
	s.nameSpills(files)
	writes, err := s.spill(writes, files)
	if err != nil {
		return err
	}
	if err := s.space.require(hardFloorBytes); err != nil {
		return err
	}
	return to.write(writes)
}

// checkCounts counts the keys that have expired too, as some may have just done so.
func (d *database) checkCounts(want map[byte]int) error {
	v := d.viewAt(d.last)
	defer v.Discard()

	found := map[byte]int{}
	for item := range v.newest(badger.IteratorOptions{}, nil) {
		if item.ExpiresAt() != 0 || !item.IsDeletedOrExpired() {
			found[item.Key()[0]]++
		}
	}
	for space, count := range want {
		if found[space] != count {
			return fmt.Errorf("the space %q had %d entries, and would have %d", space, count, found[space])
		}
	}
	return nil
}
