package importer

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"github.com/holdfast-gateway/holdfast/persistence"
)

const tenant = persistence.DefaultTenant

// ledger is the store, with its marks of what has been imported. In a rehearsal there is
// none: it has nothing, and keeps nothing.
type ledger struct{ store persistence.Store }

func (l ledger) rehearsal() bool { return l.store == nil }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// markKey is short whatever the id, which may be a path.
func markKey(sort, id string) persistence.Key {
	return persistence.NewKey("imported", sort, digest(id))
}

func mark(key persistence.Key) persistence.Record {
	return persistence.Record{Key: key, Value: []byte("{}")}
}

// get returns nil for a record that is absent.
func (l ledger) get(ctx context.Context, key persistence.Key) ([]byte, error) {
	if l.rehearsal() {
		return nil, ctx.Err()
	}
	values, err := l.store.Get(ctx, tenant, key)
	if err != nil {
		return nil, err
	}
	return values[0], nil
}

// change commits for an actor what decide makes of its state, and returns once that is synced.
func (l ledger) change(ctx context.Context, kind, name string, decide func(persistence.Claim) (persistence.Commit, error)) error {
	if l.rehearsal() {
		_, err := decide(persistence.Claim{})
		return err
	}
	actor := persistence.Address{Tenant: tenant, Kind: kind, Name: name}
	claim, err := l.store.Claim(ctx, actor)
	if err != nil {
		return err
	}
	defer l.store.Release(actor, claim.Epoch)

	commit, err := decide(claim)
	if err != nil {
		return err
	}
	commit.Actor, commit.Epoch = actor, claim.Epoch
	done := make(chan error, 1)
	l.store.Commit(&commit, func(err error) { done <- err })
	return <-done
}

func (l ledger) putBlob(ctx context.Context, data []byte) (persistence.BlobID, error) {
	if l.rehearsal() {
		return "", nil
	}
	return l.store.PutBlob(ctx, tenant, data)
}
