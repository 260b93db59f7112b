package badger

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/sirupsen/logrus"
)

const (
	// The memtable is what a boot replays after a kill, and it stays in memory.
	// A transaction can hold 15% of it.
	memtableBytes = 4 << 20

	// Each boot adds a table to level 0, and Badger's compactors start up to a second
	// late. So short lives pile tables up, and at the stall writes would stop.
	levelZeroTablesAtBoot = 12
	levelZeroTablesStall  = 24
)

// database is Badger in managed mode: we number the versions. Only one goroutine
// at a time may write.
type database struct {
	*badger.DB
	memtable *memtable
	last     uint64 // the last number given to a version or a queue entry
}

func tunedOptions(dir string, log badger.Logger) badger.Options {
	return badger.DefaultOptions(dir).
		WithLogger(log).
		WithSyncWrites(true). // DB.Sync would skip a memtable that has just rotated.
		WithMemTableSize(memtableBytes).
		WithNumMemtables(3).
		WithNumCompactors(2).
		WithNumLevelZeroTablesStall(levelZeroTablesStall).
		// No value reaches the value log, whose sync errors are only logged. So it
		// needs no garbage collection either.
		WithValueThreshold(2 * inlineValueBytesMax).
		WithValueLogFileSize(1 << 20).
		// Uncompressed blocks are read in place, so a cache would only copy the kernel's.
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithDetectConflicts(false).
		WithMetricsEnabled(false)
}

// openDatabase needs the state directory's lock to be held.
func openDatabase(dir string, log logrus.FieldLogger) (*database, error) {
	tuned := tunedOptions(dir, logBridge{log.WithField("component", "badger")})
	if err := removeEmptyLogs(dir); err != nil {
		return nil, err
	}
	if err := prepareTables(tuned); err != nil {
		return nil, blame(err)
	}

	db, err := badger.OpenManaged(tuned)
	if err != nil {
		return nil, blame(err)
	}
	current, err := findMemtable(dir, log)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &database{DB: db, memtable: current}, nil
}

// blame tells a refusal by the system from damage, which has another remedy.
func blame(err error) error {
	if _, refused := errors.AsType[*fs.PathError](err); refused && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; check that this user owns the state directory and that its disk is sound", err)
	}
	return damaged(err)
}

// removeEmptyLogs removes what a kill leaves while Badger creates or deletes a
// log. Such a file holds nothing, but Badger refuses to open beside it.
func removeEmptyLogs(dir string) error {
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		if ext := filepath.Ext(file.Name()); ext != memtableExt && ext != ".vlog" {
			continue
		}
		info, err := file.Info()
		if err == nil && info.Size() == 0 {
			err = os.Remove(filepath.Join(dir, file.Name()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// prepareTables checks the tables, and compacts a crowded level 0. Closing is
// Badger's only way to compact that level without rewriting all the others.
func prepareTables(tuned badger.Options) error {
	tables, err := listTables(tuned)
	if err != nil {
		return err
	}

	levelZero := 0
	for id, listed := range tables {
		if err := checkTable(tuned.Dir, id); err != nil {
			return err
		}
		if listed.Level == 0 {
			levelZero++
		}
	}
	if levelZero < levelZeroTablesAtBoot {
		return nil
	}

	db, err := badger.OpenManaged(tuned.WithCompactL0OnClose(true))
	if err != nil {
		return err
	}
	return db.Close()
}

// logBridge passes Badger's log to logrus. What Badger calls info is routine,
// and its debug lines come with every write and can hold keys.
type logBridge struct{ log logrus.FieldLogger }

func (b logBridge) Errorf(format string, args ...any) {
	b.log.Errorf(strings.TrimSpace(format), args...)
}
func (b logBridge) Warningf(format string, args ...any) {
	b.log.Warnf(strings.TrimSpace(format), args...)
}
func (b logBridge) Infof(format string, args ...any) {
	b.log.Debugf(strings.TrimSpace(format), args...)
}
func (logBridge) Debugf(string, ...any) {}
