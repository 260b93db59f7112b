package tenants

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/archive"
	"github.com/holdfast-gateway/holdfast/internal/keyring"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const passphraseBytesLeast = 12

// ErrBadExport is wrapped with why an export cannot be made or read.
var ErrBadExport = errors.New("invalid export")

// head is what an export holds of a tenant's record.
type head struct {
	Settings string      `json:"settings"`          // without their secrets
	Secrets  []byte      `json:"secrets,omitempty"` // the whole settings, under the export's passphrase
	Keys     []storedKey `json:"keys,omitempty"`
}

// Export writes all that a suspended tenant has. Its secrets are included only under a passphrase.
func (r *Registry) Export(ctx context.Context, name persistence.Tenant, passphrase string, to io.Writer) error {
	return r.manageHere(ctx, name, false, func(ctx context.Context, e *entry) (err error) {
		stored, now := e.stored.Load(), e.standing.Load()
		switch {
		case stored.State != Suspended:
			return fmt.Errorf("%w: suspend the tenant first, or its copy would do again what it does next", ErrConflict)
		case errors.Is(now.problem, errUnreadable):
			return fmt.Errorf("%w: %w; its export would have none, so put the key back, or apply them again first", ErrConflict, now.problem)
		case passphrase != "" && len(passphrase) < passphraseBytesLeast:
			return fmt.Errorf("%w: the passphrase is shorter than %d characters", ErrBadExport, passphraseBytesLeast)
		}
		h := head{Settings: string(now.settings.Shown()), Keys: stored.Keys}
		if passphrase != "" {
			if h.Secrets, err = keyring.SealWith(passphrase, now.settings.Text()); err != nil {
				return err
			}
		}
		return archive.Write(ctx, to, r.runtime.Store, e.name, r.dirOf(e), actors.Encode(h))
	})
}

// Import makes a new tenant from an export, and leaves it suspended. After an error nothing of it is left.
// Without the passphrase, its secrets must be applied before it can be resumed.
func (r *Registry) Import(ctx context.Context, name persistence.Tenant, passphrase string, from io.Reader) error {
	return r.manageHere(ctx, name, true, func(ctx context.Context, e *entry) error {
		if e.stored.Load() != nil {
			return fmt.Errorf("%w: there is a tenant named %s; import under another name, or erase that one first", ErrConflict, e.name)
		}
		source, next, err := r.openExport(e.name, passphrase, from)
		if err != nil {
			return err
		}

		err = r.write(ctx, e, &record{State: Importing, Created: next.Created})
		if err == nil {
			err = source.Restore(ctx, r.runtime.Store, e.name, r.dirOf(e))
		}
		if r.deposed(e) {
			return errHandedOver
		}
		if errors.Is(err, persistence.ErrNotEmpty) { // What is there is not this import's to erase.
			return errors.Join(err, r.write(ctx, e, nil))
		}
		if err == nil {
			err = checkLinks(r.dirOf(e))
		}
		if err == nil {
			// A key opens one tenant, so a copy beside its original has none.
			next.Keys = slices.DeleteFunc(next.Keys, func(key storedKey) bool { return r.known(key.Digest) })
			err = r.write(ctx, e, next)
		}
		if err != nil && e.stored.Load() != nil {
			err = errors.Join(err, r.erase(e))
		}
		return err
	})
}

func (r *Registry) known(key digest) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.passes[key] != nil
}

// openExport reads the start of an export, and returns the record that its tenant is to have.
func (r *Registry) openExport(name persistence.Tenant, passphrase string, from io.Reader) (*archive.Reader, *record, error) {
	source, encoded, err := archive.Open(from)
	if err != nil {
		return nil, nil, err
	}
	var h head
	if err := json.Unmarshal(encoded, &h); err != nil {
		return nil, nil, fmt.Errorf("%w: it holds no tenant; give a file that `holdfast tenants export` wrote", ErrBadExport)
	}

	text := []byte(h.Settings)
	if passphrase != "" && h.Secrets != nil {
		if text, err = keyring.UnsealWith(passphrase, h.Secrets); err != nil {
			return nil, nil, fmt.Errorf("%w: the passphrase is not the one that it was made with", ErrBadExport)
		}
	}
	if _, err := config.ParseTenant(text); err != nil {
		return nil, nil, err
	}
	now := r.runtime.Scheduler.Now()
	next := &record{State: Suspended, Version: 1, Created: now, Updated: now, Keys: h.Keys}
	next.Settings, err = r.keyring.Seal(sealLabel(name), text)
	return source, next, err
}
