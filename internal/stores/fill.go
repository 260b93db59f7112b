package stores

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// markTenant has the mark, and nothing else. No real tenant's name holds a dot.
const markTenant persistence.Tenant = ".unfinished"

// ErrOccupied refuses a target that has data.
var ErrOccupied = errors.New("the target has data already")

// mark is in a database from before the first entry of a fill until a state directory has taken it for its own.
// No gateway works on a database that has one, so all that is in it may be erased.
type mark struct {
	ID      string `json:"id"`
	Command string `json:"command"`
}

func markKey() persistence.Key { return persistence.NewKey("mark") }

func readMark(ctx context.Context, store persistence.Store) (m mark, _ error) {
	values, err := store.Get(ctx, markTenant, markKey())
	if err != nil || values[0] == nil {
		return m, err
	}
	return m, json.Unmarshal(values[0], &m)
}

// Fill is a database that is being filled, which gateways refuse meanwhile.
type Fill struct {
	store persistence.Store
	id    string
}

// BeginFill takes a database that is empty, or that an unfinished fill has left. The caller owns it.
func BeginFill(ctx context.Context, store persistence.Store, command string) (Fill, error) {
	if left, err := readMark(ctx, store); err != nil {
		return Fill{}, err
	} else if left.ID != "" {
		if err := eraseAll(ctx, store); err != nil {
			return Fill{}, fmt.Errorf("erase what the last try has left: %w", err)
		}
	}
	for _, err := range persistence.DumpAll(ctx, store) {
		if err != nil {
			return Fill{}, err
		}
		return Fill{}, fmt.Errorf("%w, and nothing is replaced; create an empty database, and name that in store.url", ErrOccupied)
	}

	m := mark{ID: rand.Text(), Command: command}
	value, err := json.Marshal(m)
	if err != nil {
		return Fill{}, err
	}
	return Fill{store, m.ID}, store.Load(ctx, markTenant, func(yield func(persistence.Entry, error) bool) {
		yield(persistence.Entry{Sort: persistence.RecordEntry, Key: markKey(), Value: value}, nil)
	})
}

// eraseAll leaves the mark for last.
func eraseAll(ctx context.Context, store persistence.Store) error {
	var tenants []persistence.Tenant
	for owned, err := range state(ctx, store) {
		if err != nil {
			return err
		}
		if len(tenants) == 0 || tenants[len(tenants)-1] != owned.Tenant {
			tenants = append(tenants, owned.Tenant)
		}
	}
	for _, tenant := range append(tenants, markTenant) {
		if err := store.Erase(ctx, tenant); err != nil {
			return err
		}
	}
	return nil
}

// Assign makes the database that of a state directory.
func (f Fill) Assign(dir string) error { return location{In: Postgres, Fill: f.id}.write(dir) }

// Finish comes once the directory is in its place.
func (f Fill) Finish(ctx context.Context) error { return finishFill(ctx, f.store) }

// finishFill takes the mark off a database that is whole. A kill may have left it there.
func finishFill(ctx context.Context, store persistence.Store) error {
	m, err := readMark(ctx, store)
	if err != nil || m.ID == "" {
		return err
	}
	if _, isNode := store.(persistence.Shared); isNode { // It can write nothing before it has joined.
		return fmt.Errorf("`%s` has filled the database, but was cut short before it could say so; run `holdfast store migrate --to postgres` to finish", m.Command)
	}
	return store.Erase(ctx, markTenant)
}

// state is a dump without the mark.
func state(ctx context.Context, store persistence.Store) iter.Seq2[persistence.Owned, error] {
	return func(yield func(persistence.Owned, error) bool) {
		for owned, err := range persistence.DumpAll(ctx, store) {
			if owned.Tenant != markTenant && !yield(owned, err) {
				return
			}
		}
	}
}

// LoadAll fills an empty store from a dump of all tenants.
func LoadAll(ctx context.Context, store persistence.Store, dump iter.Seq2[persistence.Owned, error]) error {
	next, stop := iter.Pull2(dump)
	defer stop()

	owned, err, more := next()
	for more && err == nil {
		tenant := owned.Tenant
		if err := store.Load(ctx, tenant, func(yield func(persistence.Entry, error) bool) {
			for more && err == nil && owned.Tenant == tenant && yield(owned.Entry, nil) {
				owned, err, more = next()
			}
		}); err != nil {
			return err
		}
	}
	return err
}
