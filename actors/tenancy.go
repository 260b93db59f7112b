package actors

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// ErrNotRunning refuses an offer to an actor whose tenant has not been let in, or has been evicted.
var ErrNotRunning = errors.New("the tenant is not running")

// lodger is a tenant whose actors may run.
type lodger struct {
	phase   atomic.Int32
	active  atomic.Int64   // as the runtime's
	live    sync.WaitGroup // likewise
	backlog backlog
}

// Backlog is the messages that wait in actors of the kinds that count theirs.
type Backlog struct{ Messages, Bytes int }

type backlog struct{ messages, bytes atomic.Int64 }

func (b *backlog) add(more Backlog) {
	b.messages.Add(int64(more.Messages))
	b.bytes.Add(int64(more.Bytes))
}

func (b *backlog) load() Backlog {
	return Backlog{Messages: int(b.messages.Load()), Bytes: int(b.bytes.Load())}
}

func (r *Runtime) lodger(tenant persistence.Tenant) *lodger {
	found, _ := r.lodgers.Load(tenant)
	l, _ := found.(*lodger)
	return l
}

// LetIn lets a tenant's actors run. The default tenant's always do.
func (r *Runtime) LetIn(tenant persistence.Tenant) { r.lodgers.LoadOrStore(tenant, &lodger{}) }

// Evict is [Runtime.Drain] and [Runtime.Close] for one tenant. Its work stays stored, and
// goes on as after a restart once it has been let in again and its actors are roused.
func (r *Runtime) Evict(ctx context.Context, tenant persistence.Tenant) {
	l := r.lodger(tenant)
	if l == nil {
		return
	}
	among := func(s *seat) bool { return s.lodger == l }
	drain(ctx, &l.active, func(phase Phase) {
		l.phase.Store(int32(phase))
		for _, group := range r.groups {
			group.wakeAll(among)
		}
	})
	r.lodgers.Delete(tenant)
	for _, group := range r.groups {
		group.evict(among, ErrNotRunning)
	}
	l.live.Wait()
	r.faults.forget(func(address persistence.Address) bool { return address.Tenant == tenant })
}

// Backlog returns a tenant's, and that of all together.
func (r *Runtime) Backlog(tenant persistence.Tenant) (own, all Backlog) {
	if l := r.lodger(tenant); l != nil {
		own = l.backlog.load()
	}
	return own, r.backlog.load()
}
