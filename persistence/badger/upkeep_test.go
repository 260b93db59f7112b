package badger

import (
	"context"
	"errors"
	"math"
	"os"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/persistence"
)

func spillFiles(t testing.TB, s *Store) []spillID {
	files, err := s.dir.listSpills()
	require.NoError(t, err)
	return files
}

func TestUnusedSpillFilesAreRemovedInTheBackground(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := mustOpen(t, t.TempDir())
		put := func(name string, expires time.Time) persistence.Commit {
			return persistence.Commit{Put: []persistence.Record{{Key: persistence.NewKey(name), Value: big(1), Expires: expires}}}
		}
		mail := func() persistence.Commit {
			return persistence.Commit{Send: []persistence.Envelope{{Kind: "session", Name: "bob", Body: big(2)}}}
		}

		consumed := mail()
		for _, c := range []persistence.Commit{consumed, mail(), put("deleted", time.Time{}), put("expired", time.Now().Add(time.Second))} {
			require.NoError(t, commit(s, "ann", c))
		}
		save(t, s, "bob", big(3))
		require.NoError(t, commit(s, "bob", persistence.Commit{
			Snapshot: big(4),
			Consume:  []persistence.ItemID{consumed.Send[0].ID},
			Delete:   []persistence.Key{persistence.NewKey("deleted")},
		}))
		require.NoError(t, os.WriteFile(s.dir.spillPath(7), []byte("orphaned by a crash"), 0o600))
		require.Len(t, spillFiles(t, s), 7)

		time.Sleep(sweepIntervalShort)
		synctest.Wait()
		require.Len(t, spillFiles(t, s), 2)
		bob := load(t, s, "bob")
		require.Equal(t, big(4), bob.Snapshot)
		require.Equal(t, big(2), bob.Inbox[0].Body)
		require.Equal(t, 2, storedKeys(s, spillSpace, false))
	})
}

func TestSweepsRaceNeitherCommitsNorReaders(t *testing.T) {
	s := mustOpen(t, t.TempDir())
	save(t, s, "ann", big(0))

	var others sync.WaitGroup
	writing, stop := context.WithCancel(t.Context())
	failures := make(chan error, 2)
	for _, task := range []func() error{
		s.sweep,
		func() error {
			_, err := s.Get(t.Context(), "acme", slices.Repeat([]persistence.Key{persistence.SnapshotKey("session", "ann")}, 100)...)
			return err
		},
	} {
		others.Go(func() {
			var err error
			for err == nil && writing.Err() == nil {
				err = task()
			}
			failures <- err
		})
	}

	for n := range 40 {
		save(t, s, "ann", big(byte(n)))
	}
	stop()
	others.Wait()
	require.NoError(t, errors.Join(<-failures, <-failures))
	require.Equal(t, big(39), load(t, s, "ann").Snapshot)
}

func storedKeys(s *Store, space byte, allVersions bool) (count int) {
	v := s.db.viewAt(math.MaxUint64)
	defer v.Discard()
	entries := v.NewIterator(badger.IteratorOptions{Prefix: []byte{space}, AllVersions: allVersions})
	defer entries.Close()

	for entries.Rewind(); entries.Valid(); entries.Next() {
		count++
	}
	return count
}

func TestOverwrittenVersionsAreDiscardedButNotUnderAReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const perMemtable = memtableBytes / inlineValueBytesMax
		s := mustOpen(t, t.TempDir())
		overwrite := func() {
			for range 6 * perMemtable {
				save(t, s, "ann", big(1)[1:])
			}
			time.Sleep(3 * upkeepInterval)
		}

		save(t, s, "ann", []byte("first"))
		require.NoError(t, s.read(t.Context(), nil, func(v view) error {
			overwrite()
			value, err := s.value(v, snapshotKey(session("ann")))
			require.Equal(t, "first", string(value))
			return err
		}))

		time.Sleep(upkeepInterval)
		overwrite()
		require.LessOrEqual(t, storedKeys(s, recordSpace, true), 6*perMemtable+1, "the first round is still stored")
	})
}

func TestOldWorkSurvivesARisingFloor(t *testing.T) {
	dir := t.TempDir()
	s := mustOpen(t, dir)
	churn := func() {
		c := persistence.Commit{Send: slices.Repeat([]persistence.Envelope{{Kind: "session", Name: "cy"}}, floorInterval)}
		require.NoError(t, commit(s, "cy", c))
		require.NoError(t, commit(s, "cy", persistence.Commit{Consume: slices.Clone(s.backlog.actors[session("cy")].items)}))
	}

	require.NoError(t, commit(s, "ann", persistence.Commit{Agenda: persistence.Agenda{Busy: true}}))
	require.NoError(t, commit(s, "cy", persistence.Commit{Send: []persistence.Envelope{{Kind: "session", Name: "bob"}}}))
	for _, want := range [][]persistence.Address{{session("ann"), session("bob")}, {session("bob")}} {
		churn()
		require.NoError(t, s.Close())
		s = mustOpen(t, dir)
		require.ElementsMatch(t, want, unfinished(t, s, time.Now()))
		save(t, s, "ann", nil)
	}
	require.Empty(t, s.owners)
}
