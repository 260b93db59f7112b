package persistence

import (
	"context"
	"errors"
	"fmt"
	"iter"
)

// Owned is an entry with its tenant.
type Owned struct {
	Tenant Tenant
	Entry
}

// WholeDumper is a [Store] that can be backed up and examined. The suite in
// package storetest tests it where it finds it.
type WholeDumper interface {
	// DumpAll is [Store.Dump] for every tenant, all from one instant. A tenant's
	// entries come together. One that has nothing but blobs may be left out.
	DumpAll(ctx context.Context) iter.Seq2[Owned, error]
}

// DumpAll calls a store's [WholeDumper.DumpAll], or yields [errors.ErrUnsupported].
func DumpAll(ctx context.Context, store Store) iter.Seq2[Owned, error] {
	if whole, ok := store.(WholeDumper); ok {
		return whole.DumpAll(ctx)
	}
	return func(yield func(Owned, error) bool) {
		yield(Owned{}, fmt.Errorf("%w: this program's store cannot be read as a whole; use its own tools, or give it DumpAll", errors.ErrUnsupported))
	}
}
