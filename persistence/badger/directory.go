package badger

import (
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/holdfast-gateway/holdfast/internal/disk"
	"github.com/holdfast-gateway/holdfast/persistence/internal/dirlock"
)

const (
	formatFile  = "format"
	lockFile    = dirlock.HolderFile
	databaseDir = "db"
	backupsDir  = "backups"
	spillDir    = "spill"
	blobsDir    = "blobs"
	incomingDir = "incoming"

	dirMode  = 0o700
	fileMode = 0o600
)

// stateDir is the path of a state directory. Other parts of the gateway keep
// files in it too.
type stateDir string

func (d stateDir) path(names ...string) string {
	return filepath.Join(string(d), filepath.Join(names...))
}

// writeFile puts a whole file in place and syncs it, or leaves the old one.
func (d stateDir) writeFile(path string, parts ...[]byte) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(d.path(incomingDir)), renameio.WithPermissions(fileMode))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // The next boot removes what this leaves.

	for _, part := range parts {
		if _, err := file.Write(part); err != nil {
			return err
		}
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return syncDir(filepath.Dir(path))
}

func syncDir(path string) error { return disk.SyncFolder(os.OpenFile, path) }
