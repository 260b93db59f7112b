package keyring

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/disk"
)

const formatVersion = 1

// content is what the file holds. The checksum tells damage from a wrong passphrase.
type content struct {
	Version  int    `json:"version"`
	Locked   bool   `json:"locked"` // whether Key is sealed with a passphrase
	Key      []byte `json:"key"`
	Checksum uint32 `json:"checksum"`
}

func wrap(key []byte, passphrase string) content {
	if passphrase != "" {
		key = sealWith(passphrase, key)
	}
	return content{Version: formatVersion, Locked: passphrase != "", Key: key, Checksum: crc32.ChecksumIEEE(key)}
}

// unwrap returns the data key, and whether it is kept otherwise than the settings say.
func (c content) unwrap(settings config.Encryption) (key []byte, stale bool, err error) {
	if !c.Locked {
		return c.Key, settings.Key != "", nil
	}
	if settings.Key == "" && settings.PreviousKey == "" {
		return nil, false, fmt.Errorf("%w: it is locked, and encryption.key is not set; "+
			"set it again, or give it as encryption.previous_key to remove the lock", ErrWrongKey)
	}

	for _, passphrase := range []string{settings.Key, settings.PreviousKey} {
		if key, err := UnsealWith(passphrase, c.Key); err == nil {
			return key, passphrase != settings.Key, nil
		}
	}
	return nil, false, fmt.Errorf("%w: neither encryption.key nor encryption.previous_key unlocks it; "+
		"if the key has changed, give the old one as encryption.previous_key", ErrWrongKey)
}

// file is the keyring of a state directory.
type file struct{ dir string }

func (f file) path() string { return filepath.Join(f.dir, "keyring") }

// draft has a fixed name, so that a crash leaves no copy of the key that is not found again.
func (f file) draft() string { return f.path() + ".new" }

func (f file) lockPath() string { return f.path() + ".lock" }

// noteMade leaves a trace in the lock file, by which a lost keyring differs from none.
func (f file) noteMade() error {
	if f.wasMade() {
		return nil
	}
	return os.WriteFile(f.lockPath(), []byte("This directory has a keyring.\n"), 0o600)
}

func (f file) wasMade() bool {
	info, err := os.Stat(f.lockPath())
	return err == nil && info.Size() > 0
}

// locked keeps other processes out during use. The keyring is opened before the
// store, so the state directory's own lock does not cover it.
func (f file) locked(use func() error) error {
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return fmt.Errorf("%w; point state_dir at a directory that this user can write", err)
	}
	lock := flock.New(f.lockPath())
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("%w; check that this user owns the state directory", err)
	}
	defer lock.Close()

	if err := os.Remove(f.draft()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return use()
}

func (f file) read() (content, error) {
	text, err := os.ReadFile(f.path())
	if err != nil {
		return content{}, fmt.Errorf("%w; check that this user owns the state directory", err)
	}

	var c content
	err = json.Unmarshal(text, &c)
	switch {
	case c.Version > formatVersion:
		return content{}, fmt.Errorf("it has format %d, and this build reads up to %d; upgrade the gateway", c.Version, formatVersion)
	case err != nil || c.Checksum != crc32.ChecksumIEEE(c.Key) || c.Locked == (len(c.Key) == keyBytes) || len(c.Key) < keyBytes:
		return content{}, errors.New("it is damaged; restore it from a backup")
	}
	return c, nil
}

// write replaces the file and syncs it, or leaves the old one.
func (f file) write(c content) error {
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := disk.Create(os.OpenFile, f.draft(), 0o600, bytes.NewReader(append(text, '\n'))); err != nil {
		_ = os.Remove(f.draft()) // It may not have been made.
		return err
	}
	if err := os.Rename(f.draft(), f.path()); err != nil {
		return err
	}

	return disk.SyncFolder(os.OpenFile, f.dir)
}
