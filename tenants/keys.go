package tenants

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	keysMax     = 1000
	tokenPrefix = "hf_"
	keyIDLength = 10
)

// Why a key is refused.
var (
	ErrNoKey     = errors.New("no such key")
	ErrBadKey    = errors.New("invalid key")
	ErrRevoked   = errors.New("this API key has been revoked")
	ErrSuspended = errors.New("this tenant is suspended; its work is kept until the operator resumes it")
)

// Role is what an API key may do.
type Role string

// The roles.
const (
	Admin  Role = "admin"  // all within its tenant, as an owner
	Reader Role = "reader" // read all within its tenant, and change nothing
	Member Role = "member" // chat as a member, in sessions of its own
	Guest  Role = "guest"  // the same, as a guest
)

// Key describes an API key.
type Key struct {
	ID      string    `json:"id"`
	Name    string    `json:"name" doc:"Whose it is. Members' and guests' keys of one name share their sessions and files."`
	Role    Role      `json:"role" enum:"admin,reader,member,guest"`
	Created time.Time `json:"created"`
}

// digest is the SHA-256 of a token, in hex. A token is random, so no slower hash would protect it better.
type digest string

func digestOf(token string) digest {
	sum := sha256.Sum256([]byte(token))
	return digest(hex.EncodeToString(sum[:]))
}

type storedKey struct {
	Key
	Digest digest `json:"digest"`
}

// Pass is a key that has been shown.
type Pass struct {
	Key
	Tenant persistence.Tenant
	// Valid ends, with [ErrRevoked] or [ErrSuspended] for its cause, when the key stops working. It may have ended already.
	Valid context.Context

	digest digest
	end    context.CancelCauseFunc
}

// Authenticate returns the pass of a token, or nil.
func (r *Registry) Authenticate(token string) *Pass {
	given := digestOf(token)
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.passes[given]
}

// issuePasses ends those of a tenant's that its record no longer allows, and makes those that it lacks.
func (r *Registry) issuePasses(e *entry) {
	r.mu.Lock()
	defer r.mu.Unlock()

	stored, before := cmp.Or(e.stored.Load(), &record{}), map[digest]*Pass{}
	for _, pass := range e.passes {
		before[pass.digest] = pass
		if r.passes[pass.digest] == pass { // A node that is behind may hear of a key's next tenant first.
			delete(r.passes, pass.digest)
		}
	}
	e.passes = nil
	for _, key := range stored.Keys {
		pass := before[key.Digest]
		if delete(before, key.Digest); pass == nil || pass.Valid.Err() != nil {
			pass = &Pass{Key: key.Key, Tenant: e.name, digest: key.Digest}
			pass.Valid, pass.end = context.WithCancelCause(context.Background())
		}
		if stored.State != Active {
			pass.end(ErrSuspended)
		}
		e.passes, r.passes[key.Digest] = append(e.passes, pass), pass
	}
	for _, pass := range before {
		pass.end(ErrRevoked)
	}
	r.admitBrowsers(e)
}

// AddKey makes a key for a tenant, which may be the operator's own. Its token is not stored, and cannot be had again.
func (r *Registry) AddKey(ctx context.Context, tenant persistence.Tenant, name string, role Role) (_ Key, token string, _ error) {
	name, err := config.TenantName(name)
	switch {
	case err != nil:
		return Key{}, "", fmt.Errorf("%w: its name must be 1 to 64 bytes of letters, digits, - and _", ErrBadKey)
	case !slices.Contains([]Role{Admin, Reader, Member, Guest}, role):
		return Key{}, "", fmt.Errorf("%w: its role must be admin, reader, member or guest", ErrBadKey)
	}
	token = tokenPrefix + rand.Text()
	key := Key{ID: strings.ToLower(rand.Text()[:keyIDLength]), Name: name, Role: role, Created: r.runtime.Scheduler.Now()}

	if _, err := r.addKeyOrder(ctx, tenant, storedKey{key, digestOf(token)}); err != nil {
		return Key{}, "", err
	}
	return key, token, nil
}

func (r *Registry) addKey(ctx context.Context, tenant persistence.Tenant, key storedKey) error {
	return r.change(ctx, tenant, false, func(ctx context.Context, e *entry) error {
		next := *e.stored.Load()
		if len(next.Keys) >= keysMax {
			return fmt.Errorf("%w: the tenant has %d keys, which is the limit; revoke one first", ErrConflict, keysMax)
		}
		if err := next.idle(); err != nil {
			return err
		}
		next.Keys = append(slices.Clip(next.Keys), key)
		return r.write(ctx, e, &next)
	})
}

// RevokeKey returns once a key has stopped working, for the requests that it has open too.
func (r *Registry) RevokeKey(ctx context.Context, tenant persistence.Tenant, id string) error {
	_, err := r.revokeKeyOrder(ctx, tenant, id)
	return err
}

func (r *Registry) revokeKey(ctx context.Context, tenant persistence.Tenant, id string) error {
	return r.change(ctx, tenant, false, func(ctx context.Context, e *entry) error {
		next := *e.stored.Load()
		i := slices.IndexFunc(next.Keys, func(key storedKey) bool { return key.ID == id })
		if i < 0 {
			return fmt.Errorf("%w as %q", ErrNoKey, id)
		}
		next.Keys = slices.Concat(next.Keys[:i], next.Keys[i+1:])
		return r.write(ctx, e, &next)
	})
}

// Keys describes a tenant's, oldest first.
func (r *Registry) Keys(tenant persistence.Tenant) []Key {
	keys := []Key{}
	for _, key := range r.storedKeys(tenant) {
		keys = append(keys, key.Key)
	}
	return keys
}

func (r *Registry) storedKeys(tenant persistence.Tenant) []storedKey {
	return cmp.Or(r.recordOf(tenant), &record{}).Keys
}

// RoleOf returns how far the holder of a tenant's keys of some name may chat, or "" if there are none that can.
func (r *Registry) RoleOf(tenant persistence.Tenant, name string) (role config.Role) {
	for _, key := range r.storedKeys(tenant) {
		switch {
		case key.Name != name:
		case key.Role == Member:
			return config.RoleMember
		case key.Role == Guest:
			role = config.RoleGuest
		}
	}
	return role
}
