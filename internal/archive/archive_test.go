package archive

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/memory"
)

const sampleHead = `{"name":"acme"}`

var sampleTime = time.Unix(1_700_000_000, 123_456_789)

// newDir returns a path that does not exist yet, and is removed whatever its modes.
func newDir(t testing.TB) string {
	dir := filepath.Join(t.TempDir(), "tenants", "acme")
	t.Cleanup(func() { require.NoError(t, Remove(dir)) })
	return dir
}

func put(t testing.TB, dir, name, text string) string {
	name = filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
	return name
}

func sampleEntries() []persistence.Entry {
	return []persistence.Entry{
		{Sort: persistence.RecordEntry, Key: persistence.SnapshotKey("session", "李"), Value: []byte("working"), Expires: time.Unix(1<<40, 0)},
		{Sort: persistence.RecordEntry, Key: persistence.NewKey("raw", "\xff"), Value: bytes.Repeat([]byte("v"), partBytes)},
		{Sort: persistence.BlobEntry, Value: []byte("photo")},
		{Sort: persistence.AgendaEntry, Kind: "session", Name: "李", Agenda: persistence.Agenda{Busy: true, Wake: sampleTime}},
		{Sort: persistence.ItemEntry, Kind: "session", Name: "\xfe", Value: []byte("second by name")},
		{Sort: persistence.ItemEntry, Kind: "session", Name: "\xfe", Value: []byte("first by name")},
	}
}

func sampleStore(t testing.TB) persistence.Store {
	store := memory.New()
	require.NoError(t, store.Load(t.Context(), "acme", func(yield func(persistence.Entry, error) bool) {
		for _, entry := range sampleEntries() {
			if !yield(entry, nil) {
				return
			}
		}
	}))
	return store
}

func export(t testing.TB, dir string) []byte {
	var out bytes.Buffer
	require.NoError(t, Write(t.Context(), &out, sampleStore(t), "acme", dir, []byte(sampleHead)))
	return out.Bytes()
}

func restore(t testing.TB, packed []byte, store persistence.Store, dir string) error {
	a, head, err := Open(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	require.Equal(t, sampleHead, string(head))
	return a.Restore(t.Context(), store, "copy", dir)
}

func lstat(t *testing.T, names ...string) fs.FileInfo {
	info, err := os.Lstat(filepath.Join(names...))
	require.NoError(t, err)
	return info
}

func TestATenantWithNoFolderComesBackUnderAnotherName(t *testing.T) {
	store := memory.New()
	require.NoError(t, restore(t, export(t, newDir(t)), store, newDir(t)))

	var entries []persistence.Entry
	for entry, err := range store.Dump(t.Context(), "copy") {
		require.NoError(t, err)
		entries = append(entries, entry)
	}
	require.Equal(t, sampleEntries(), entries)
}

func TestFilesKeepContentModeTimeAndLinks(t *testing.T) {
	from, to, outside := newDir(t), newDir(t), put(t, t.TempDir(), "secret", "not the tenant's")
	long := "work/" + strings.Repeat("深", 80) + "/笔记\n.md"
	for _, name := range []string{long, "work/run", "work/cache/kept", "shut/inner/hidden", "search/index", "cache/tools"} {
		put(t, from, name, name)
	}
	require.NoError(t, os.Symlink(outside, from+"/work/link"))
	require.NoError(t, os.Symlink(filepath.Dir(outside), from+"/work/out"))
	require.NoError(t, os.Link(from+"/shut/inner/hidden", from+"/work/twin"))
	require.NoError(t, unix.Mkfifo(from+"/work/pipe", 0o600))
	require.NoError(t, os.Chmod(from+"/work/run", fs.ModeSetuid|0o751))
	for _, name := range []string{long, "work"} {
		require.NoError(t, os.Chtimes(filepath.Join(from, name), sampleTime, sampleTime))
	}
	for _, name := range []string{"shut/inner/hidden", "shut/inner", "shut"} {
		require.NoError(t, os.Chmod(filepath.Join(from, name), 0))
	}

	require.NoError(t, restore(t, export(t, from), memory.New(), to))

	for _, dir := range []string{from, to} {
		for _, name := range []string{"shut", "shut/inner", "shut/inner/hidden"} {
			require.Zero(t, lstat(t, dir, name).Mode().Perm(), name)
			require.NoError(t, os.Chmod(filepath.Join(dir, name), 0o700))
		}
	}
	for _, name := range []string{long, "work/run", "work/cache/kept", "shut/inner/hidden"} {
		text, err := os.ReadFile(filepath.Join(to, name))
		require.NoError(t, err)
		require.Equal(t, name, string(text))
	}
	require.Equal(t, fs.FileMode(0o751), lstat(t, to, "work/run").Mode())
	require.Equal(t, lstat(t, from, long).ModTime(), lstat(t, to, long).ModTime())
	require.Equal(t, lstat(t, from, "work").ModTime(), lstat(t, to, "work").ModTime())
	require.True(t, os.SameFile(lstat(t, to, "work/twin"), lstat(t, to, "shut/inner/hidden")))

	target, err := os.Readlink(to + "/work/link")
	require.NoError(t, err)
	require.Equal(t, outside, target)
	require.Equal(t, fs.ModeSymlink, lstat(t, to, "work/out").Mode().Type())
	require.NoFileExists(t, to+"/work/pipe")
	require.NoDirExists(t, to+"/search")
	require.NoDirExists(t, to+"/cache")
}

func TestARestoreOverwritesNothing(t *testing.T) {
	from, taken, empty := newDir(t), newDir(t), newDir(t)
	put(t, from, "new", "text")
	put(t, taken, "old", "text")
	packed, store := export(t, from), memory.New()

	require.ErrorIs(t, restore(t, packed, store, taken), persistence.ErrNotEmpty)
	require.NoFileExists(t, taken+"/new")

	require.NoError(t, restore(t, packed, store, newDir(t)))
	require.ErrorIs(t, restore(t, packed, store, empty), persistence.ErrNotEmpty)
	require.NoDirExists(t, empty)
}

func TestAnExportRefusesWhatWouldNeverEnd(t *testing.T) {
	race.SkipBulk(t)
	sparse, deep := newDir(t), newDir(t)
	require.NoError(t, os.Truncate(put(t, sparse, "holes", ""), 1<<40))
	nest(t, deep, pathBytesMax/len("d/")+1)

	require.ErrorContains(t, Write(t.Context(), io.Discard, memory.New(), "acme", sparse, nil), "sparse files")
	require.ErrorContains(t, Write(t.Context(), io.Discard, memory.New(), "acme", deep, nil), "longer than 4096 bytes")

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, Write(ended, io.Discard, memory.New(), "acme", deep, nil), context.Canceled)
}
