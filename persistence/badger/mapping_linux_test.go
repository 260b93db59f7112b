package badger

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// diskDir returns a directory whose pages can be told clean from dirty.
func diskDir(t *testing.T) string {
	dir := t.TempDir()
	var stat unix.Statfs_t
	require.NoError(t, unix.Statfs(dir, &stat))
	if stat.Type == unix.TMPFS_MAGIC {
		t.Skip("the temporary directory is in memory, where nothing is ever synced")
	}
	return dir
}

// mappingField returns one line of the kernel's account of a mapped file.
func mappingField(path, field string) string {
	path, _ = filepath.EvalSymlinks(path) // A failure gives an empty field.
	text, _ := os.ReadFile("/proc/self/smaps")
	_, mapping, _ := strings.Cut(string(text), " "+path+"\n")
	_, rest, _ := strings.Cut(mapping, field+":")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(line)
}

func TestNothingIsDirtyWhenACommitIsReportedDone(t *testing.T) {
	s := mustOpen(t, diskDir(t))
	epoch, first := load(t, s, "ann").Epoch, s.db.memtable.number

	for range memtableBytes/inlineValueBytesMax + 4 {
		var shared, private, flags string
		result := make(chan error)
		s.Commit(&persistence.Commit{Actor: session("ann"), Epoch: epoch, Snapshot: big(1)[1:]}, func(err error) {
			log := s.db.memtable.path(s.db.memtable.number)
			shared, private, flags = mappingField(log, "Shared_Dirty"), mappingField(log, "Private_Dirty"), mappingField(log, "VmFlags")
			result <- err
		})
		require.NoError(t, <-result)
		require.Equal(t, "0 kB", shared)
		require.Equal(t, "0 kB", private)
		require.Contains(t, strings.Fields(flags), "rr", "read-ahead is on")
	}
	require.Greater(t, s.db.memtable.number, first, "the memtable never rotated")
}

func TestNoCommitIsReportedDoneInALogThatIsGone(t *testing.T) {
	s := mustOpen(t, t.TempDir())
	save(t, s, "ann", []byte("synced"))
	log := s.db.memtable.file.Name()
	require.NoError(t, os.Remove(log))

	require.ErrorContains(t, commit(s, "bob", persistence.Commit{Snapshot: []byte("lost")}), "was removed while in use")
	require.Error(t, s.Ready())
	require.Error(t, s.Close())
}

func TestSpillsAndBlobsAreCleanWhenReportedDone(t *testing.T) {
	s := mustOpen(t, diskDir(t))
	save(t, s, "ann", big(1))
	id, err := s.PutBlob(t.Context(), "acme", big(2))
	require.NoError(t, err)

	for _, path := range []string{s.dir.spillPath(spillFiles(t, s)[0]), s.dir.blobPath("acme", id)} {
		file, err := os.Open(path)
		require.NoError(t, err)
		var stat unix.Cachestat_t
		err = unix.Cachestat(uint(file.Fd()), &unix.CachestatRange{}, &stat, 0)
		require.NoError(t, file.Close())
		if err != nil {
			t.Skipf("cachestat needs Linux 6.5: %v", err)
		}
		require.Zero(t, stat.Dirty+stat.Writeback, path)
	}
}

func TestAnIdleStoreKeepsNoTableInMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := mustOpen(t, filledDir(t))
		table := s.dir.path(databaseDir, "000001.sst")
		require.NotEqual(t, "0 kB", mappingField(table, "Rss"))

		time.Sleep(2 * upkeepInterval)
		synctest.Wait()
		require.Equal(t, "0 kB", mappingField(table, "Rss"))
		require.Equal(t, "ann", string(load(t, s, "ann").Snapshot))
	})
}
