package badger

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// filledDir returns a closed store's directory, with a table from each of two boots.
func filledDir(t *testing.T) string {
	dir := t.TempDir()
	for _, name := range []string{"ann", "bob"} {
		s := mustOpen(t, dir)
		save(t, s, name, []byte(name))
		require.NoError(t, s.Close())
	}
	return dir
}

// listing describes everything under dir.
func listing(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			data, _ := os.ReadFile(path) // A folder has none.
			files[path] = fmt.Sprint(info.Mode(), info.ModTime(), string(data))
		}
		return err
	}))
	return files
}

func TestTheDirectoryIsPrivate(t *testing.T) {
	existing := t.TempDir()
	require.NoError(t, os.Chmod(existing, 0o755))

	for _, dir := range []string{existing, filepath.Join(t.TempDir(), "new", "状态 dir")} {
		mustOpen(t, dir)
		info, err := os.Stat(dir)
		require.NoError(t, err)
		require.Equal(t, fs.FileMode(0o700), info.Mode().Perm())
	}
}

func TestASecondOpenIsRefusedAndNamesTheHolder(t *testing.T) {
	dir := t.TempDir()
	first := mustOpen(t, dir)

	_, err := Open(dir, quietLog())
	require.ErrorIs(t, err, persistence.ErrLocked)
	require.ErrorContains(t, err, fmt.Sprintf("(pid %d); stop it", os.Getpid()))

	require.NoError(t, os.Remove(filepath.Join(dir, lockFile)))
	_, err = Open(dir, quietLog())
	require.ErrorIs(t, err, persistence.ErrLocked)

	save(t, first, "ann", []byte("unharmed"))
	require.NoError(t, first.Close())
	require.Equal(t, "unharmed", string(load(t, mustOpen(t, dir), "ann").Snapshot))
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	dir := filledDir(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, formatFile), []byte(`{"reach":"new","version":2}`), 0o600))
	require.NoError(t, os.Chmod(dir, 0o750))
	before := listing(t, dir)

	_, err := Open(dir, quietLog())
	require.ErrorIs(t, err, persistence.ErrFormatTooNew)
	require.ErrorContains(t, err, "upgrade the gateway")
	require.Equal(t, before, listing(t, dir))
}

func TestDamageIsNeverTakenForAnEmptyStore(t *testing.T) {
	cut := func(size int64) func(string) error {
		return func(path string) error { return os.Truncate(path, size) }
	}
	shorten := func(path string) error {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		return os.Truncate(path, info.Size()-3)
	}

	for name, damage := range map[string]struct {
		path string
		do   func(path string) error
	}{
		"format gone":        {"format", os.Remove},
		"format empty":       {"format", cut(0)},
		"format torn":        {"format", shorten},
		"database gone":      {"db", os.RemoveAll},
		"blobs gone":         {"blobs", os.RemoveAll},
		"spills gone":        {"spill", os.RemoveAll},
		"manifest gone":      {"db/MANIFEST", os.Remove},
		"manifest empty":     {"db/MANIFEST", cut(0)},
		"manifest only head": {"db/MANIFEST", cut(manifestHeadBytes)},
		"manifest torn":      {"db/MANIFEST", shorten},
		"table gone":         {"db/000001.sst", os.Remove},
		"table empty":        {"db/000001.sst", cut(0)},
		"table torn":         {"db/000001.sst", shorten},
		"table halved":       {"db/000001.sst", cut(100)},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filledDir(t)
			require.NoError(t, damage.do(filepath.Join(dir, damage.path)))
			tables, _ := filepath.Glob(filepath.Join(dir, "db/*.sst"))

			for range 2 {
				_, err := Open(dir, quietLog())
				require.ErrorIs(t, err, errDamaged)
				require.ErrorContains(t, err, "from a backup")
			}
			for _, table := range tables {
				require.FileExists(t, table)
			}
		})
	}
}

func TestALogLostAfterAKillIsDamage(t *testing.T) {
	dir := filledDir(t)
	killChild(t, dir, 1, 0, map[int]int{})
	logs, _ := filepath.Glob(filepath.Join(dir, "db/*.mem"))
	for _, log := range logs {
		require.NoError(t, os.Truncate(log, 0))
	}

	for range 2 {
		_, err := Open(dir, quietLog())
		require.ErrorIs(t, err, errDamaged)
	}
}

func TestEmptyLogsLeftByAKillAreRemoved(t *testing.T) {
	dir := filledDir(t)
	for _, name := range []string{"00007.mem", "000009.vlog"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, databaseDir, name), nil, 0o600))
	}
	require.Equal(t, "ann", string(load(t, mustOpen(t, dir), "ann").Snapshot))
}

func TestShortLivesDoNotPileUpTables(t *testing.T) {
	dir := t.TempDir()
	for boot := range levelZeroTablesStall + 2 {
		s := mustOpen(t, dir)
		require.LessOrEqual(t, s.db.Levels()[0].NumTables, smallTablesMax)
		save(t, s, strconv.Itoa(boot), []byte("kept"))
		require.Equal(t, "kept", string(load(t, s, "0").Snapshot))
		require.NoError(t, s.Close())
	}
}

func TestOrdinaryUseLogsNothingAtInfo(t *testing.T) {
	log, hook := logtest.NewNullLogger()
	s, err := Open(filledDir(t), log)
	require.NoError(t, err)
	save(t, s, "ann", big(1))
	require.NoError(t, s.Close())
	require.Empty(t, hook.AllEntries())
}
