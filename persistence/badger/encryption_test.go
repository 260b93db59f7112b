package badger

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/keyring"
	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/storetest"
)

const (
	encryptVariable    = "HOLDFAST_TEST_ENCRYPT"
	convertDirVariable = "HOLDFAST_TEST_CONVERT_DIR"
)

// encryption uses the keyring of a state directory.
func encryption(dir string, on bool) Option {
	keys, err := keyring.Open(dir, config.Encryption{})
	if err != nil {
		panic(err)
	}
	return WithEncryption(keys, on)
}

// holding returns the files under dir that have any of some markers in their name or content.
func holding(t *testing.T, dir string, markers ...string) (names []string) {
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		content = append(content, entry.Name()...)
		for _, marker := range markers {
			if bytes.Contains(content, []byte(marker)) {
				names = append(names, path)
			}
		}
		return err
	}))
	return names
}

// holdingSample looks for the keys, values, spilled values and blob of sampleDir.
func holdingSample(t *testing.T, dir string) []string {
	id, _ := persistence.NewBlobID([]byte("photo")) // It is small enough.
	return holding(t, dir, "session", "working", "passing", string(big('m')[:16]), string(big('s')[:16]), "photo", string(id))
}

func TestConformanceWhenEncrypted(t *testing.T) {
	race.SkipBulk(t)
	storetest.Run(t, func(t *testing.T) storetest.Boot {
		dir := t.TempDir()
		return func() persistence.Store { return mustOpen(t, dir, encryption(dir, true)) }
	})
}

func TestNoFileOfAnEncryptedStoreShowsWhatItHolds(t *testing.T) {
	const marker = "a-marker-in-a-transcript"
	for _, on := range []bool{false, true} {
		dir := t.TempDir()
		s := mustOpen(t, dir, encryption(dir, on))
		save(t, s, "ann", []byte(marker))
		save(t, s, marker, append(big(1), marker...))
		id, err := s.PutBlob(t.Context(), "acme", []byte(marker))
		require.NoError(t, err)

		inLog := holding(t, dir, marker, string(id))
		require.NoError(t, s.Close())
		inTables := holding(t, dir, marker, string(id))
		if on {
			require.Empty(t, append(inLog, inTables...))
		} else {
			require.Len(t, inLog, 4)
			require.Len(t, inTables, 4)
		}
	}
}

func TestAnEncryptedStoreIsRefusedUntouchedWithoutItsKeyring(t *testing.T) {
	dir, other := sampleDir(t), t.TempDir()
	require.NoError(t, mustOpen(t, dir, encryption(dir, true)).Close())
	require.NoError(t, mustOpen(t, other, encryption(other, true)).Close())
	before := listing(t, dir)

	for cause, option := range map[string]Option{
		"open it with WithEncryption": WithEncryption(nil, false),
		"the keyring is missing":      encryption(t.TempDir(), true),
		"another keyring":             encryption(other, false),
	} {
		_, err := Open(dir, quietLog(), option)
		require.ErrorContains(t, err, cause)
		after := listing(t, dir)
		for name := range before {
			if filepath.Base(name) != lockFile {
				require.Equal(t, before[name], after[name], name)
			}
		}
	}

	// This is all that a build without encryption reads before it decides.
	var known struct{ Version int }
	text, err := os.ReadFile(filepath.Join(dir, formatFile))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &known))
	require.Greater(t, known.Version, 1)
}

func TestDamageToAnEncryptedStoreIsAnError(t *testing.T) {
	for _, pattern := range []string{"db.enc/*.sst", "db.enc/KEYREGISTRY", "db.enc/MANIFEST", "format"} {
		for _, harm := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, 9) }} {
			dir := sampleDir(t)
			require.NoError(t, mustOpen(t, dir, encryption(dir, true)).Close())
			paths, err := filepath.Glob(filepath.Join(dir, pattern))
			require.NoError(t, err)
			require.NoError(t, harm(paths[0]))

			_, err = Open(dir, quietLog(), encryption(dir, true))
			require.ErrorIs(t, err, errDamaged, pattern)
		}
	}
}

func TestKillsOfAnEncryptedStoreLoseAndShowNothing(t *testing.T) {
	t.Setenv(encryptVariable, "yes")
	dir, random, acknowledged := t.TempDir(), seeded(t), map[int]int{}
	for _, reclaiming := range []string{"", "", "yes", "yes"} {
		t.Setenv(reclaimVariable, reclaiming)
		killChild(t, dir, 0, time.Duration(random.IntN(20_000))*time.Microsecond, acknowledged)
		killChild(t, dir, 1+random.IntN(60), time.Duration(random.IntN(20_000))*time.Microsecond, acknowledged)
		require.Empty(t, holding(t, dir, "session", "kkkkkkkk"))
		requireWholeSteps(t, mustOpen(t, dir, encryption(dir, true)), acknowledged)
	}
}

func TestBackupsAreEncryptedWheneverTheyWereMade(t *testing.T) {
	dir, two := sampleDir(t), withFaults(freeBytes, appending("+2"))
	requireSample(t, mustOpen(t, dir, two), "+2")
	requireSample(t, mustOpen(t, dir, two, encryption(dir, true)), "+2")
	requireSample(t, mustOpen(t, dir, withFaults(freeBytes, appending("+2"), appending("+3")), encryption(dir, true)), "+2+3")
	require.Empty(t, holdingSample(t, dir))

	requireSample(t, mustOpen(t, backupOf(dir), encryption(dir, true)), "")
	requireSample(t, mustOpen(t, filepath.Join(dir, backupsDir, "format-2"), two, encryption(dir, false)), "+2")
}

func TestAConversionWithoutRoomLeavesTheStore(t *testing.T) {
	dir, free := sampleDir(t), &drive{}
	free.Store(hardFloorBytes + 1)
	_, err := Open(dir, quietLog(), withFaults(free.probe), encryption(dir, true))
	require.ErrorIs(t, err, persistence.ErrDiskFull)
	requireSample(t, mustOpen(t, dir), "")
}

func convertUntilKilled(dir, killAt string, on bool) error {
	events, _ := strconv.Atoi(killAt) // None means never.
	c, log := &countdown{events}, quietLog()
	log.SetLevel(logrus.DebugLevel)
	log.AddHook(c)

	probe := func(dir string) (int64, error) { c.event(); return freeBytes(dir) }
	_, err := Open(dir, log, withFaults(probe, appending("+2")), encryption(dir, on))
	return err
}

// killedAt runs a child with one more variable, and reports whether it got to the given event.
func killedAt(t *testing.T, event int, variable, dir string) bool {
	child := exec.CommandContext(t.Context(), os.Args[0])
	child.Env = append(os.Environ(), variable+"="+dir, killAtVariable+"="+strconv.Itoa(event))
	output, err := child.Output()
	if err != nil {
		require.EqualError(t, err, "signal: killed")
		return true
	}
	require.Equal(t, "<nil>\n", string(output))
	return false
}

func copyOf(t *testing.T, dir string) string {
	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

func TestAKillAtEachStepOfAConversionEndsTheSame(t *testing.T) {
	race.SkipBulk(t)
	two := withFaults(freeBytes, appending("+2"))
	for variable, on := range map[string]bool{"yes": true, "": false} {
		t.Setenv(encryptVariable, variable)
		start := sampleDir(t)
		require.NoError(t, mustOpen(t, start, two, encryption(start, !on)).Close())

		event := 1
		for dir := copyOf(t, start); killedAt(t, event, convertDirVariable, dir); dir, event = copyOf(t, start), event+1 {
			require.Less(t, event, 100, "the conversion never ended")
			killedAt(t, 1+event/2, convertDirVariable, dir) // Again, during recovery.

			// Every third time, the operator has thought better of it.
			wanted := on != (event%3 == 0)
			requireSample(t, mustOpen(t, dir, two, encryption(dir, wanted)), "+2")
			if wanted {
				require.Empty(t, holdingSample(t, dir), "event %d", event)
			}
			require.NoDirExists(t, filepath.Join(dir, folderName(spillDir, !wanted)))
			requireSample(t, mustOpen(t, backupOf(dir), encryption(dir, wanted)), "")
		}
		require.Greater(t, event, 9, "too few steps were seen")
	}
}
