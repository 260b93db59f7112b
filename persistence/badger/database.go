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

	// Level 0 is compacted once it has this many tables, and writes stop at the stall.
	levelZeroTables      = 8
	levelZeroTablesStall = 24

	// Each boot adds a small table to level 0, and Badger's compactors start up to a
	// second late. So short lives pile them up, until a boot finds this many.
	smallTablesMax  = 12
	smallTableBytes = memtableBytes / 4

	// A boot reads every table's index, which has an entry for each block.
	blockBytes = 16 << 10

	// Encrypted tables cannot be read in place, so Badger insists on caches for them.
	blockCacheBytes    = 1 << 20
	indexCacheBytesMin = 8 << 20
	indexCacheShare    = 16 // of the tables' bytes; their indexes take less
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
		WithSyncWrites(badgerSyncs). // The memtable does the rest. DB.Sync would skip one that has just rotated.
		WithMemTableSize(memtableBytes).
		WithBlockSize(blockBytes).
		WithNumMemtables(3).
		WithNumCompactors(2).
		WithNumLevelZeroTables(levelZeroTables).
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
func (d layout) openDatabase(log logrus.FieldLogger) (*database, error) {
	dir := d.database()
	tuned := tunedOptions(dir, logBridge{log.WithField("component", "badger")})
	if d.encrypted() {
		// Badger's rotation of data keys keeps its period: one longer than the time
		// since 1970 would have it write with no key at all.
		tuned = tuned.WithEncryptionKey(d.vault.database).WithBlockCacheSize(blockCacheBytes).WithIndexCacheSize(8 * indexCacheBytesMin)
	}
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
	opened := &database{DB: db, memtable: current}
	opened.fitIndexCache()
	return opened, nil
}

// Close may be called twice.
func (d *database) Close() error {
	defer d.memtable.file.Close() // Nothing is written through it.
	return d.DB.Close()
}

// fitIndexCache has room for every table's index, since a miss decrypts a whole one
// to find one key. It leaves little more, since Badger keeps those of deleted tables.
func (d *database) fitIndexCache() {
	if d.Opts().IndexCacheSize > 0 {
		_, _ = d.CacheMaxCost(badger.IndexCache, indexCacheBytesMin+d.tableBytes()/indexCacheShare) // It only checks the first argument.
	}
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
