package badger

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	migrateDirVariable = "HOLDFAST_TEST_MIGRATE_DIR"
	killAtVariable     = "HOLDFAST_TEST_KILL_AT"
)

// appending marks each record and inbox item, so a step that ran twice would show.
func appending(suffix string) migration {
	return func(entry write) ([]write, error) {
		if entry.key[0] == recordSpace || entry.key[0] == queueSpace && entry.meta&metaBusy == 0 {
			entry.value = append(entry.value, suffix...)
		}
		return []write{entry}, nil
	}
}

func openAs(t *testing.T, dir string, steps ...migration) *Store {
	t.Helper()
	s, err := open(dir, quietLog(), freeBytes, steps...)
	require.NoError(t, err)
	return s
}

// requireSample checks and closes a store from sampleDir whose values have gained a suffix.
func requireSample(t *testing.T, s *Store, suffix string) {
	t.Helper()
	require.NoError(t, s.sweep())
	require.LessOrEqual(t, len(spillFiles(t, s)), 2, "the old format's files are still there")

	require.Equal(t, "working"+suffix, string(load(t, s, "ann").Snapshot))
	require.True(t, bytes.Equal(append(big('s'), suffix...), load(t, s, "job").Snapshot))
	inbox := load(t, s, "李").Inbox
	require.Len(t, inbox, 2)
	require.Equal(t, persistence.Item{ID: 1<<bootShift + 2, Body: []byte("hello" + suffix)}, inbox[0])
	require.True(t, bytes.Equal(append(big('m'), suffix...), inbox[1].Body))

	require.ElementsMatch(t, []persistence.Address{session("ann"), session("李")}, unfinished(t, s, in(2099)))
	require.Contains(t, unfinished(t, s, in(2100)), session("job"))

	v := s.db.viewAt(s.version)
	seen, err := v.lookUp(recordKey("acme", persistence.NewKey("seen")))
	v.Discard()
	require.NoError(t, err)
	require.Equal(t, expiry(in(2200)), seen.expires)

	id, _ := persistence.NewBlobID([]byte("photo")) // It is small enough.
	_, err = s.Blob(t.Context(), "acme", id)
	require.NoError(t, err)
	require.NoError(t, s.Close())
}

func backupOf(dir string) string { return filepath.Join(dir, backupsDir, "format-1") }

func TestAMigrationBacksUpAndThenShutsTheOldBuildOut(t *testing.T) {
	dir := sampleDir(t)
	log, hook := logtest.NewNullLogger()
	s, err := open(dir, log, freeBytes, appending("+2"))
	require.NoError(t, err)
	require.Equal(t, backupOf(dir), hook.LastEntry().Data["backup"])
	requireSample(t, s, "+2")
	require.NoDirExists(t, filepath.Join(dir, databaseDir))

	before := listing(t, dir)
	_, err = Open(dir, quietLog())
	require.ErrorIs(t, err, persistence.ErrFormatTooNew)
	require.Equal(t, before, listing(t, dir))

	requireSample(t, openAs(t, dir, appending("+2"), appending("+3"), appending("+4")), "+2+3+4")
	requireSample(t, openAs(t, backupOf(dir)), "")
	requireSample(t, openAs(t, filepath.Join(dir, backupsDir, "format-2"), appending("+2")), "+2")
}

func TestANewStoreNeedsNoMigration(t *testing.T) {
	dir := t.TempDir()
	for range 2 {
		require.NoError(t, openAs(t, dir, appending("+2")).Close())
	}
	require.NoDirExists(t, filepath.Join(dir, backupsDir))
}

func TestAMigrationThatFailsLeavesTheOldStore(t *testing.T) {
	onRecords := func(step migration) migration {
		return func(entry write) ([]write, error) {
			if entry.key[0] == recordSpace {
				return step(entry)
			}
			return []write{entry}, nil
		}
	}

	for name, fault := range map[string]struct {
		free  int64
		step  migration
		cause string
	}{
		"no room":        {hardFloorBytes + 1, appending("+2"), "free some space"},
		"a step fails":   {1 << 40, func(write) ([]write, error) { return nil, errors.New("unreadable") }, "unreadable"},
		"a step loses":   {1 << 40, func(write) ([]write, error) { return nil, nil }, "and would have 0"},
		"a step removes": {1 << 40, func(w write) ([]write, error) { return []write{{key: w.key, remove: true}}, nil }, "and would have 0"},
		"keys collide":   {1 << 40, func(w write) ([]write, error) { return []write{{key: w.key[:2]}}, nil }, "had 4 entries, and would have 1"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, free := sampleDir(t), &drive{}
			free.Store(fault.free)
			_, err := open(dir, quietLog(), free.probe, onRecords(fault.step))
			require.ErrorContains(t, err, fault.cause)
			require.ErrorContains(t, err, backupOf(dir))

			old := openAs(t, dir)
			save(t, old, "later", []byte("after the failure"))
			requireSample(t, old, "")

			requireSample(t, openAs(t, dir, appending("+2")), "+2")
			require.NotNil(t, load(t, mustOpen(t, backupOf(dir)), "later").Snapshot, "the backup is stale")
		})
	}
}

func TestAStoreThatWasKilledMigratesWhole(t *testing.T) {
	dir, acknowledged := t.TempDir(), map[int]int{}
	killChild(t, dir, 100, 0, acknowledged)
	s := openAs(t, dir, appending(""))
	requireWholeSteps(t, s, acknowledged)
	requireWholeSteps(t, mustOpen(t, backupOf(dir)), acknowledged)
}

// countdown kills the process at some event: a line of the log, a look at the
// disk's room, which comes before each write, or an entry that is converted.
type countdown struct{ left int }

func (c *countdown) event() {
	if c.left--; c.left == 0 {
		_ = unix.Kill(os.Getpid(), unix.SIGKILL) // The parent checks how we ended.
		time.Sleep(time.Minute)
	}
}

func (c *countdown) Levels() []logrus.Level { return logrus.AllLevels }

func (c *countdown) Fire(line *logrus.Entry) error {
	if line.Data["backup"] != nil || line.Data["encrypted"] != nil {
		c.event()
	}
	return nil
}

func migrateUntilKilled(dir, killAt string) error {
	events, _ := strconv.Atoi(killAt) // None means never.
	c, log := &countdown{events}, quietLog()
	log.SetLevel(logrus.DebugLevel)
	log.AddHook(c)

	probe := func(dir string) (int64, error) { c.event(); return freeBytes(dir) }
	_, err := open(dir, log, probe, func(entry write) ([]write, error) { c.event(); return appending("+2")(entry) })
	return err
}

func migratingChild(t *testing.T, dir string, killAt int) *exec.Cmd {
	child := exec.CommandContext(t.Context(), os.Args[0])
	child.Env = append(os.Environ(), migrateDirVariable+"="+dir, killAtVariable+"="+strconv.Itoa(killAt))
	return child
}

// requireFinishes checks the backup that a kill left, if any, and the next boot.
func requireFinishes(t *testing.T, dir string) {
	if _, err := os.Stat(backupOf(dir)); err == nil {
		requireSample(t, openAs(t, backupOf(dir)), "")
	}
	requireSample(t, openAs(t, dir, appending("+2")), "+2")
	require.NoDirExists(t, filepath.Join(dir, databaseDir))
	require.DirExists(t, backupOf(dir))
}

func TestAKillAtEachPhaseOfAMigrationEndsTheSame(t *testing.T) {
	race.SkipBulk(t)
	for killAt := 1; killAt < 100; killAt++ {
		dir := sampleDir(t)
		output, err := migratingChild(t, dir, killAt).Output()
		if err == nil {
			require.Equal(t, "<nil>\n", string(output))
			require.Greater(t, killAt, 15, "too few phases were seen")
			return
		}
		require.EqualError(t, err, "signal: killed")

		// Every other time, the earlier release gets it first.
		if known, err := stateDir(dir).readFormat(1); killAt%2 == 0 && err == nil && known.Version == 1 {
			requireSample(t, openAs(t, dir), "")
		}
		requireFinishes(t, dir)
	}
	t.Fatal("the migration never ended")
}

func TestKillsAtRandomTimesOfAMigrationEndTheSame(t *testing.T) {
	race.SkipBulk(t)
	random, dir := seeded(t), sampleDir(t)
	began := time.Now()
	require.NoError(t, migratingChild(t, dir, 0).Run())
	takes := time.Since(began)

	for range 5 {
		dir := sampleDir(t)
		for range 3 {
			child := migratingChild(t, dir, 0)
			require.NoError(t, child.Start())
			kill := time.AfterFunc(time.Duration(random.Int64N(int64(takes))), func() { _ = child.Process.Kill() })
			_ = child.Wait() // It may have finished first.
			kill.Stop()
		}
		requireFinishes(t, dir)
	}
}
