package stores

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/tenants"
)

// errDiffers is a copy that does not read back as its source does.
var errDiffers = errors.New("the copy differs from its source")

// Progress is told of each entry: the bytes that a step has done, of about how many.
type Progress func(step string, done, total int64)

// Bytes is only for a progress bar. What fails here fails a dump too.
func Bytes(ctx context.Context, store persistence.Store) int64 {
	total, _ := store.Size(ctx, persistence.DefaultTenant)
	hosted, _ := store.Scan(ctx, persistence.DefaultTenant, persistence.Range{Prefix: persistence.NewKey(tenants.KindName)})
	for _, record := range hosted {
		size, _ := store.Size(ctx, persistence.Tenant(record.Key.Last()))
		total += size
	}
	return total
}

// copyState fills an empty store, and reads both back.
func copyState(ctx context.Context, from, to persistence.Store, progress Progress) (sum, error) {
	var total int64
	if progress != nil {
		total = Bytes(ctx, from)
	}
	if err := LoadAll(ctx, to, progress.watch("Copying", total, state(ctx, from))); err != nil {
		return sum{}, err
	}

	began := time.Now()
	digests, failures := [2]*digest{newDigest(began), newDigest(began)}, [2]error{}
	var reading sync.WaitGroup
	for i, dump := range []iter.Seq2[persistence.Owned, error]{state(ctx, from), progress.watch("Verifying", total, state(ctx, to))} {
		reading.Go(func() {
			for owned, err := range dump {
				if failures[i] = err; err == nil {
					digests[i].add(owned)
				}
			}
		})
	}
	reading.Wait()
	if err := errors.Join(failures[:]...); err != nil {
		return sum{}, fmt.Errorf("read back: %w", err)
	}

	ended := time.Now()
	source, target := digests[0].asOf(ended), digests[1].asOf(ended)
	if source.hashes != target.hashes {
		return sum{}, fmt.Errorf("%w, which stays in use: it has %+v, and the copy %+v; make sure that nothing else uses either, and run this again",
			errDiffers, source.Counts, target.Counts)
	}
	return source, nil
}

func (p Progress) watch(step string, total int64, dump iter.Seq2[persistence.Owned, error]) iter.Seq2[persistence.Owned, error] {
	if p == nil {
		return dump
	}
	return func(yield func(persistence.Owned, error) bool) {
		var done int64
		for owned, err := range dump {
			done += int64(len(owned.Key) + len(owned.Value))
			if p(step, done, total); !yield(owned, err) {
				return
			}
		}
	}
}
