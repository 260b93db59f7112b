package archive

import (
	"crypto/rand"
	"os"
	"testing"

	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const megabyte = 1 << 20

// noise is a megabyte that no file system compresses.
func noise() []byte {
	data := make([]byte, megabyte)
	rand.Read(data)
	return data
}

// nest makes folders in folders, each without permissions, and a megabyte in the last.
func nest(t *testing.T, dir string, depth int) {
	require.NoError(t, os.MkdirAll(dir, 0o700))
	here, err := unix.Open(dir, unix.O_DIRECTORY, 0)
	require.NoError(t, err)
	for range depth {
		require.NoError(t, unix.Mkdirat(here, "d", 0o700))
		below, err := unix.Openat(here, "d", unix.O_DIRECTORY, 0)
		require.NoError(t, err)
		require.NoError(t, unix.Fchmod(here, 0))
		require.NoError(t, unix.Close(here))
		here = below
	}

	fd, err := unix.Openat(here, "file", unix.O_CREAT|unix.O_WRONLY, 0)
	require.NoError(t, err)
	file := os.NewFile(uintptr(fd), "file")
	_, err = file.Write(noise())
	require.NoError(t, err)
	require.NoError(t, file.Close())
	require.NoError(t, unix.Close(here))
}

func size(t *testing.T, dir string) int64 {
	size, err := Size(dir)
	require.NoError(t, err)
	return size
}

func TestSizeCountsTheDiskOnceAndRemoveSparesWhatLinksName(t *testing.T) {
	dir, outside := newDir(t), t.TempDir()
	require.Zero(t, size(t, dir))

	kept := put(t, outside, "big", string(noise()))
	require.NoError(t, os.Link(put(t, dir, "shut/big", string(noise())), dir+"/twin"))
	require.NoError(t, os.Truncate(put(t, dir, "holes", ""), 1<<30))
	require.NoError(t, os.Symlink(outside, dir+"/out"))
	require.NoError(t, unix.Mkfifo(dir+"/pipe", 0o600))
	require.NoError(t, os.Chmod(dir+"/shut", 0o500))
	require.InDelta(t, megabyte, size(t, dir), megabyte/10)

	require.NoError(t, Remove(dir))
	require.NoDirExists(t, dir)
	require.FileExists(t, kept)
}

func TestNeitherNestingNorModesHideAFile(t *testing.T) {
	race.SkipBulk(t)
	dir := newDir(t)
	nest(t, dir, 2100) // deeper than a path can be long

	folders := int64(0)
	w := walker{need: unix.S_IRUSR | unix.S_IXUSR, visit: func(n node) error {
		if n.is(unix.S_IFDIR) {
			folders += n.diskBytes()
		}
		return nil
	}}
	require.NoError(t, w.walk(dir))
	require.InDelta(t, megabyte, size(t, dir)-folders, megabyte/10)
	require.Zero(t, lstat(t, dir).Mode().Perm())

	require.NoError(t, Remove(dir))
	require.NoDirExists(t, dir)
}

func TestAWalkDoesNotClimbOutOfAFolderThatWasMoved(t *testing.T) {
	dir, deep := newDir(t), ""
	for range openLevelsMax + 5 {
		deep += "/d"
	}
	put(t, dir+deep, "file", "text")

	w := walker{visit: func(n node) error {
		if n.name == "file" {
			return os.Rename(dir+deep, dir+"/moved")
		}
		return nil
	}}
	require.ErrorIs(t, w.walk(dir), errChanged)
}
