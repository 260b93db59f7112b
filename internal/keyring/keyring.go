// Package keyring keeps the key under which a gateway's secrets lie on the disk.
//
// The data key is random and never changes. The operator's passphrase only locks
// the file that holds it, so changing the passphrase rewrites that one file.
package keyring

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/holdfast-gateway/holdfast/config"
)

// Errors that the package returns, wrapped with their cause and remedy.
var (
	ErrMissing  = errors.New("the keyring is missing")
	ErrWrongKey = errors.New("wrong key")
)

// Keyring seals data under the data key. It is safe for concurrent use.
type Keyring struct {
	file     file
	settings config.Encryption
	asFound  bool

	mu     sync.Mutex
	key    []byte // nil until there is a file
	missed bool   // sealed data has turned up without a file
}

// Open reads the keyring of a state directory, and locks it anew if the settings
// have changed. If there is none, the first [Keyring.Seal] makes it.
func Open(stateDir string, settings config.Encryption) (*Keyring, error) {
	return open(&Keyring{file: file{dir: stateDir}, settings: settings})
}

// OpenAsFound is [Open] for a program that only looks. It leaves the file under the
// lock that it has, since its environment need not be the gateway's.
func OpenAsFound(stateDir string, settings config.Encryption) (*Keyring, error) {
	return open(&Keyring{file: file{dir: stateDir}, settings: settings, asFound: true})
}

func open(k *Keyring) (*Keyring, error) {
	if err := k.load(false); err != nil {
		return nil, err
	}
	return k, nil
}

// Seal encrypts and authenticates plain. Only the same label unseals it.
//
// If the directory once had a keyring, or [Keyring.Unseal] has missed it, Seal
// makes no new one, which would take the place of the one to be restored.
func (k *Keyring) Seal(label string, plain []byte) ([]byte, error) {
	key, err := k.dataKey(true)
	if err != nil {
		return nil, err
	}
	return seal(key, label, plain), nil
}

// Unseal returns what Seal was given. It never makes a keyring.
func (k *Keyring) Unseal(label string, sealed []byte) ([]byte, error) {
	key, err := k.dataKey(false)
	if err != nil {
		return nil, err
	}
	plain, ok := unseal(key, label, sealed)
	if !ok {
		return nil, fmt.Errorf("%w: %q was altered, or sealed by another keyring than %s; restore both from one backup",
			ErrWrongKey, label, k.file.path())
	}
	return plain, nil
}

func (k *Keyring) dataKey(create bool) ([]byte, error) {
	k.mu.Lock()
	defer k.mu.Unlock()

	if k.key == nil {
		if err := k.load(create && !k.missed); err != nil {
			return nil, err
		}
	}
	if k.key == nil {
		k.missed = true
		return nil, fmt.Errorf("%w, and the state holds data that it sealed; restore %s from a backup", ErrMissing, k.file.path())
	}
	return k.key, nil
}

// load leaves the key nil if there is no file and none may be created.
func (k *Keyring) load(create bool) error {
	if _, err := os.Lstat(k.file.path()); errors.Is(err, fs.ErrNotExist) && !create {
		return nil
	}
	err := k.file.locked(func() error {
		key, stale, err := k.read(create)
		if err == nil && stale {
			err = k.file.write(wrap(key, k.settings.Key))
		}
		if err == nil {
			err = k.file.noteMade()
		}
		if err == nil {
			k.key = key
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("open %s: %w", k.file.path(), err)
	}
	return nil
}

// read returns the data key, and whether the file has to be written.
func (k *Keyring) read(create bool) (key []byte, stale bool, err error) {
	if _, err := os.Lstat(k.file.path()); errors.Is(err, fs.ErrNotExist) && create {
		if k.file.wasMade() {
			return nil, false, fmt.Errorf("%w; restore it from a backup, or remove %s to give up what it sealed", ErrMissing, k.file.lockPath())
		}
		return random(keyBytes), true, nil
	}
	stored, err := k.file.read()
	if err != nil {
		return nil, false, err
	}
	key, stale, err = stored.unwrap(k.settings)
	return key, stale && !k.asFound, err
}
