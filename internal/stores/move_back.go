package stores

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/holdfast-gateway/holdfast/internal/disk"
	"github.com/holdfast-gateway/holdfast/internal/keyring"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

// toBadger builds the store in a draft. The location file keeps gateways off all that is
// Badger's until the draft has taken its place.
func (m Move) toBadger(ctx context.Context) (_ Moved, err error) {
	dir := m.Config.StateDir
	source, err := m.Own(ctx, dir)
	if err != nil {
		return Moved{}, explainLocked(err)
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	if err := m.readyForBadger(ctx, source); err != nil {
		return Moved{}, err
	}

	draft := filepath.Join(dir, draftDir)
	if err := os.RemoveAll(draft); err != nil {
		return Moved{}, err
	}
	defer os.RemoveAll(draft) // The next try does that too.
	total, err := m.fillDraft(ctx, source, draft)
	if err != nil {
		return Moved{}, err
	}

	moved := Moved{To: Badger, Counts: total.Counts, Digest: total.digest()}
	if moved.SetAside, err = setAside(dir); err != nil {
		return Moved{}, err
	}
	if err := moveBadger(draft, dir); err != nil {
		return Moved{}, err
	}
	return moved, AssignBadger(dir)
}

func (m Move) readyForBadger(ctx context.Context, source persistence.Store) error {
	dir := m.Config.StateDir
	at, err := readLocation(dir)
	switch {
	case err != nil:
		return err
	case at.In == Badger:
		return fmt.Errorf("%w without store.url", errThere(Badger))
	case at.In == "" && hasBadger(dir):
		return fmt.Errorf("%w: %s has a Badger store that is in use, and nothing is replaced; choose another state_dir", ErrOccupied, dir)
	}

	if err := checkDatabase(ctx, source, dir, at); err != nil {
		return err
	}
	if found, err := source.Scan(ctx, persistence.DefaultTenant, persistence.Range{Limit: 1}); err != nil {
		return err
	} else if len(found) == 0 && !at.Empty {
		return errors.New("the database is empty, so there is nothing to move; check store.url")
	}
	if at.In == "" {
		return location{In: Postgres}.write(dir)
	}
	return nil
}

func (m Move) fillDraft(ctx context.Context, source persistence.Store, draft string) (sum, error) {
	keys, err := keyring.Open(m.Config.StateDir, m.Config.Encryption)
	if err != nil {
		return sum{}, err
	}
	target, err := badger.Open(draft, m.Log, badger.WithEncryption(keys, m.Config.Encryption.Store))
	if err != nil {
		return sum{}, err
	}
	total, err := copyState(ctx, source, target, m.Progress)
	return total, errors.Join(err, target.Close())
}

// setAside keeps the store that the state has left, and returns where, or "" if there is none.
func setAside(dir string) (string, error) {
	names, err := badgerNames(dir)
	if err != nil || len(names) == 0 {
		return "", err
	}
	folder, err := os.MkdirTemp(dir, setAsidePrefix+time.Now().UTC().Format("20060102-"))
	if err != nil {
		return "", err
	}
	return folder, moveBadger(dir, folder)
}

func moveBadger(from, to string) error {
	names, err := badgerNames(from)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := os.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
	}
	return errors.Join(disk.SyncFolder(os.OpenFile, to), disk.SyncFolder(os.OpenFile, from))
}

// badgerNames leaves out the lock's file, which every store has.
func badgerNames(dir string) (names []string, _ error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if badger.Owns(entry.Name()) && entry.Name() != "lock" {
			names = append(names, entry.Name())
		}
	}
	return names, err
}
