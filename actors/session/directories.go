package session

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	// A directory stays in memory for directoryIdle after a search, and for directoryFor at most,
	// which rids it of the sessions that have expired.
	directoryIdle = 10 * time.Minute
	directoryFor  = time.Hour
	// hostedRowsMax is how many rows all hosted tenants keep between searches: about 130 MiB.
	hostedRowsMax = 500_000
)

// directories holds those of the tenants that have searched lately. Any can be dropped at any time.
type directories struct {
	held     sync.Map // of *directory, by tenant
	searches atomic.Int64
}

// lease is what decides how long a directory is held.
type lease struct {
	made   time.Time
	expiry *time.Timer
	// search is the number of its last search, and rows its size after that.
	search, rows atomic.Int64
}

func (ds *directories) of(store persistence.Store, tenant persistence.Tenant) *directory {
	found, ok := ds.held.Load(tenant)
	if !ok {
		d := &directory{store: store, tenant: tenant, added: map[Name]*row{}, changed: map[Name]struct{}{}}
		d.lease.made = time.Now()
		d.lease.expiry = time.AfterFunc(directoryIdle, func() { ds.held.CompareAndDelete(tenant, d) })
		found, _ = ds.held.LoadOrStore(tenant, d)
	}
	d := found.(*directory)
	d.lease.search.Store(ds.searches.Add(1))
	d.lease.expiry.Reset(min(directoryIdle, directoryFor-time.Since(d.lease.made)))
	return d
}

func (ds *directories) drop(d *directory) {
	ds.held.CompareAndDelete(d.tenant, d)
	d.lease.expiry.Stop()
}

// trim drops the hosted tenants' directories that were searched longest ago, until the rest fit.
// The one in use stays, whatever its size.
func (ds *directories) trim(inUse *directory, rowsMax int64) {
	type candidate struct {
		directory    *directory
		search, rows int64
	}
	var others []candidate
	var total int64
	for _, found := range ds.held.Range {
		d := found.(*directory)
		if d.tenant == persistence.DefaultTenant {
			continue
		}
		c := candidate{d, d.lease.search.Load(), d.lease.rows.Load()}
		if total += c.rows; d != inUse {
			others = append(others, c)
		}
	}
	if total <= rowsMax {
		return
	}

	slices.SortFunc(others, func(a, b candidate) int { return cmp.Compare(a.search, b.search) })
	for ; total > rowsMax && len(others) > 0; others = others[1:] {
		ds.drop(others[0].directory)
		total -= others[0].rows
	}
}

// Forget drops what is in memory of a tenant whose store is about to change, or just has.
func (s *Service) Forget(tenant persistence.Tenant) {
	if found, ok := s.directories.held.Load(tenant); ok {
		s.directories.drop(found.(*directory))
	}
}

// mark has a tenant's directory, if that is held, read some sessions again.
func (ds *directories) mark(tenant persistence.Tenant, names ...Name) {
	if found, ok := ds.held.Load(tenant); ok {
		found.(*directory).mark(names...)
	}
}
