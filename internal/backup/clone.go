package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/holdfast-gateway/holdfast/internal/disk"
	"github.com/holdfast-gateway/holdfast/internal/keyring"
	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/internal/stores"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

// cloneSpare keeps a clone from taking the room that the gateway needs to stay ready.
const cloneSpare = 384 << 20

// Clone makes a new state directory with the store alone, as of one instant, and with no archive
// between. It is encrypted as the original is, and boots paused. After an error, the caller removes it.
func (s Source) Clone(ctx context.Context, dir string) error {
	cfg := s.Config
	release, err := service.TakeCustody(cfg.StateDir, "copy")
	if err != nil {
		return err
	}
	defer release()
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	// A migration of the clone takes twice its size again.
	if err := requireRoom(dir, 3*stores.Bytes(ctx, s.Store)+cloneSpare); err != nil {
		return err
	}

	if err := copyKeyring(cfg.StateDir, dir); err != nil {
		return err
	}
	keys, err := keyring.Open(dir, cfg.Encryption)
	if err != nil {
		return err
	}
	store, err := badger.Open(dir, quiet(), badger.WithEncryption(keys, cfg.Encryption.Store))
	if err != nil {
		return err
	}
	err = load(ctx, store, persistence.DumpAll(ctx, s.Store), time.Now())
	return errors.Join(err, store.Close(), copyKeyring(cfg.StateDir, dir)) // It may have been made meanwhile.
}

func requireRoom(dir string, bytes int64) error {
	free, err := disk.Free(dir)
	if err == nil && free < bytes {
		return fmt.Errorf("a copy of the store needs %d MiB, and %d are free; make room on the state's disk", bytes>>20, free>>20)
	}
	return err
}

func copyKeyring(from, to string) error {
	text, err := os.ReadFile(filepath.Join(from, keyringFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(to, keyringFile), text, 0o600, renameio.WithTempDir(to))
}
