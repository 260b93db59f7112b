// Package stock fills a gateway's state, or another's, with what a benchmark needs to find there.
package stock

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

// Session returns the key of a stored session.
func Session(n int) string { return fmt.Sprintf("stored-%07d", n) }

// CopySession stores [Session] 0 under each of the keys up to count, while the gateway is down.
// Records that expire are not copied.
func CopySession(ctx context.Context, stateDir string, count int) (err error) {
	log := logrus.New()
	log.SetOutput(io.Discard)
	store, err := badger.Open(stateDir, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()

	p := pattern{count: count, rests: map[string][]persistence.Entry{}}
	for entry, err := range store.Dump(ctx, persistence.DefaultTenant) {
		if err != nil {
			return err
		}
		p.add(entry)
	}
	if err := store.Erase(ctx, persistence.DefaultTenant); err != nil {
		return err
	}
	return store.Load(ctx, persistence.DefaultTenant, p.entries)
}

// pattern is a tenant's entries, with those of the first session apart.
type pattern struct {
	count    int
	others   []persistence.Entry
	prefixes []string                       // what comes before the session's key
	rests    map[string][]persistence.Entry // by prefix, with what comes after it for a key
}

func (p *pattern) add(entry persistence.Entry) {
	prefix, rest, named := strings.Cut(string(entry.Key), Session(0))
	if !named || !entry.Expires.IsZero() {
		p.others = append(p.others, entry)
		return
	}
	entry.Key = persistence.Key(rest)
	p.prefixes, p.rests[prefix] = slices.Compact(append(p.prefixes, prefix)), append(p.rests[prefix], entry)
}

func (p *pattern) entries(yield func(persistence.Entry, error) bool) {
	for _, entry := range p.others {
		if !yield(entry, nil) {
			return
		}
	}
	for i := range len(p.prefixes) * p.count { // In the order of their keys, which spares most compactions.
		prefix := p.prefixes[i/p.count]
		for _, entry := range p.rests[prefix] {
			entry.Key = persistence.Key(prefix+Session(i%p.count)) + entry.Key
			if !yield(entry, nil) {
				return
			}
		}
	}
}
