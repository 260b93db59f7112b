package badger

import (
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// drive is a probe that reports what a test tells it to.
type drive struct{ atomic.Int64 }

func (d *drive) probe(string) (int64, error) { return d.Load(), nil }

func TestAFillingDiskRefusesNewWorkThenWritesAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, free := t.TempDir(), &drive{}
		leave := func(bytes int64) {
			free.Store(bytes)
			time.Sleep(probeInterval)
			synctest.Wait()
		}

		leave(hardFloorBytes - 1)
		_, err := open(dir, quietLog(), free.probe)
		require.ErrorIs(t, err, persistence.ErrDiskFull)

		leave(softFloorBytes)
		s, err := open(dir, quietLog(), free.probe)
		require.NoError(t, err)
		require.NoError(t, s.Ready())

		leave(hardFloorBytes)
		require.ErrorIs(t, s.Ready(), persistence.ErrDiskFull)
		save(t, s, "ann", []byte("admitted"))
		require.ErrorIs(t, commit(s, "ann", persistence.Commit{Snapshot: big(1)}), persistence.ErrDiskFull)
		_, err = s.PutBlob(t.Context(), "acme", []byte("photo"))
		require.ErrorIs(t, err, persistence.ErrDiskFull)

		leave(0)
		busy := persistence.Commit{Snapshot: []byte("busy"), Agenda: persistence.Agenda{Busy: true}}
		require.ErrorIs(t, commit(s, "ann", busy), persistence.ErrDiskFull)
		require.Equal(t, "admitted", string(load(t, s, "ann").Snapshot))
		require.Empty(t, unfinished(t, s, time.Now()))

		leave(softFloorBytes)
		require.NoError(t, s.Ready())
		require.NoError(t, commit(s, "ann", busy))

		leave(0)
		require.ErrorIs(t, s.Close(), persistence.ErrDiskFull)
		leave(closeBytesMin)
		require.NoError(t, s.Close())
		require.Len(t, unfinished(t, mustOpen(t, dir), time.Now()), 1)
	})
}

func TestAFailedSyncStopsTheStore(t *testing.T) {
	dir := t.TempDir()
	s := mustOpen(t, dir)
	save(t, s, "ann", []byte("synced"))
	bob := load(t, s, "bob")

	// This fails the last step of a sync, when Badger already holds the data.
	next := s.db.memtable.next
	s.db.memtable.next = filepath.Join(dir, formatFile, "not a folder")
	failure := commit(s, "cy", persistence.Commit{Snapshot: big(1)})
	require.ErrorContains(t, failure, "restart the gateway")
	s.db.memtable.next = next

	require.Equal(t, failure, s.Ready())
	require.Equal(t, failure, await(s, &persistence.Commit{Actor: session("bob"), Epoch: bob.Epoch}))
	_, err := s.Claim(t.Context(), session("cy"))
	require.Equal(t, failure, err)
	require.Equal(t, failure, s.sweep(), "the commit may be on disk, and need its file")
	require.ErrorIs(t, s.Close(), failure)

	s = mustOpen(t, dir)
	require.Equal(t, "synced", string(load(t, s, "ann").Snapshot))
	require.Equal(t, big(1), load(t, s, "cy").Snapshot)
}

func TestAWriteCutShortIsUndone(t *testing.T) {
	dir := t.TempDir()
	s := mustOpen(t, dir)
	mail := []persistence.Envelope{{Kind: "session", Name: "ann", Body: []byte("hello")}}
	require.NoError(t, commit(s, "ann", persistence.Commit{Snapshot: big(1), Send: mail}))
	require.NoError(t, s.Close())

	db, err := s.dir.openDatabase(quietLog())
	require.NoError(t, err)
	db.last = db.MaxVersion()
	require.NoError(t, db.transact([]write{numberWrite(partialSpace, db.last)}))
	require.NoError(t, db.transact([]write{
		{key: snapshotKey(session("ann")), value: []byte("changed")},
		{key: snapshotKey(session("bob")), value: []byte("added")},
		{key: queueKey(uint64(mail[0].ID), session("ann")), remove: true},
		{key: wakeKey(instantOf(time.Unix(1, 0)), session("bob"))},
	}))
	require.NoError(t, db.Close())

	s = mustOpen(t, dir)
	ann := load(t, s, "ann")
	require.Equal(t, big(1), ann.Snapshot)
	require.Equal(t, []persistence.Item{{ID: mail[0].ID, Body: mail[0].Body}}, ann.Inbox)
	require.Nil(t, load(t, s, "bob").Snapshot)
	require.Len(t, unfinished(t, s, time.Now()), 1)

	save(t, s, "bob", []byte("later"))
	require.NoError(t, s.Close())
	require.Equal(t, "later", string(load(t, mustOpen(t, dir), "bob").Snapshot))
}

func TestDamagedFilesAreErrorsAndNotData(t *testing.T) {
	s := mustOpen(t, t.TempDir())
	save(t, s, "ann", big(1))
	id, err := s.PutBlob(t.Context(), "acme", big(1))
	require.NoError(t, err)

	require.NoError(t, os.WriteFile(s.dir.blobPath("acme", id), big(2), 0o600))
	_, err = s.Blob(t.Context(), "acme", id)
	require.ErrorIs(t, err, errDamaged)

	path := s.dir.spillPath(spillFiles(t, s)[0])
	for _, content := range [][]byte{big(2), nil} {
		require.NoError(t, os.WriteFile(path, content, 0o600))
		_, err = s.Claim(t.Context(), session("ann"))
		require.ErrorIs(t, err, errDamaged)
	}
}
