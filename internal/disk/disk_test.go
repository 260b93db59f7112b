package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNothingWaitsOnAPipeOrReplacesAFile(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	root, err := os.OpenRoot(dir)
	require.NoError(t, err)
	defer root.Close()

	_, err = OpenPlain(root.OpenFile, "pipe")
	require.ErrorContains(t, err, "pipe is not a plain file")
	require.ErrorIs(t, SyncFolder(root.OpenFile, "pipe"), syscall.ENOTDIR)
	require.ErrorIs(t, SyncParents(root, "pipe/file"), syscall.ENOTDIR)

	require.NoError(t, Create(root.OpenFile, "file", 0o600, strings.NewReader("abc")))
	require.ErrorIs(t, Create(root.OpenFile, "file", 0o600, strings.NewReader("other")), fs.ErrExist)
	sum, err := SumFile(filepath.Join(dir, "file"))
	require.NoError(t, err)
	require.Equal(t, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", sum)
}
