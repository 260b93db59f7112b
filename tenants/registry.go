// Package tenants keeps the tenants that a gateway hosts beside its operator's own: their
// settings, their API keys, and whether they run.
//
// Each has one record, in the operator's part of the store. Every change is committed there
// first, and memory is then brought in line with the record, exactly as it is at boot. So a
// crash at any point leaves a tenant as it was or as it was to be.
package tenants

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/keyring"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// KindName is the kind of the actor that writes a tenant's record.
const KindName = "tenant"

const (
	tenantsMax = 20_000
	// settlingMax is how many tenants take in a reload at once. One that must stop takes seconds.
	settlingMax = 256
)

// Why a change to a tenant is refused.
var (
	ErrNoTenant = errors.New("no such tenant")
	// ErrConflict is wrapped with what stands in the way.
	ErrConflict = errors.New("that cannot be done now")
	// ErrOperatorOnly refuses a tenant's change to its own quotas or grants.
	ErrOperatorOnly = errors.New("only the operator can change quotas and grants; leave them out, or as they are")
)

// Host runs tenants. Calls for one tenant come one at a time.
type Host interface {
	// Operator returns the config in effect for the operator's own tenant.
	Operator() *config.Config
	// Resolve returns the config that a tenant would run under, or all that is wrong with its settings.
	Resolve(persistence.Tenant, config.Tenant) (config.Config, error)
	// Try returns what would keep a config from being put into effect, and changes nothing.
	Try(persistence.Tenant, config.Config) error
	// Configure puts a config into effect, whether or not its tenant is running.
	Configure(persistence.Tenant, config.Config) error
	// Start has a tenant that is configured run, unless it does.
	Start(persistence.Tenant)
	// Stop lets a tenant's steps finish until ctx ends, and then drops all that it has in memory.
	Stop(context.Context, persistence.Tenant)
}

// Registry is the way in to tenants. It is safe for concurrent use.
type Registry struct {
	runtime *actors.Runtime
	keyring *keyring.Keyring
	host    Host
	log     logrus.FieldLogger
	scribes *actors.Scribes[change]
	orders

	news      *actors.Call[persistence.Tenant, none]
	refreshed time.Time // when the last refresh began that was whole; they come one at a time

	started chan struct{}
	life    context.Context
	end     context.CancelFunc
	working sync.RWMutex // read-locked by whatever must finish before Close returns
	booting sync.Mutex   // held by Start, so that a reload is either seen by it or comes after it

	claiming sync.Mutex // lets one change at a time compare its settings with the others'; taken before mu

	mu       sync.RWMutex
	entries  map[persistence.Tenant]*entry
	passes   map[digest]*Pass
	browsers map[digest]*Browser
	tenures  map[persistence.Shard]tenure
}

// New reads the tenants that are stored, and starts none of them.
func New(ctx context.Context, runtime *actors.Runtime, keys *keyring.Keyring, host Host) (*Registry, error) {
	r := &Registry{
		runtime: runtime, keyring: keys, host: host, log: runtime.Log.WithField("subsystem", "tenants"),
		scribes: actors.RegisterScribes(runtime, KindName, actors.Placement{Shard: actors.ShardNamed}, change.write),
		started: make(chan struct{}), entries: map[persistence.Tenant]*entry{}, passes: map[digest]*Pass{}, browsers: map[digest]*Browser{},
		tenures: map[persistence.Shard]tenure{}, refreshed: time.Now(),
	}
	r.takeOrders()
	r.listen()
	r.life, r.end = context.WithCancel(context.Background())
	r.add(persistence.DefaultTenant).stored.Store(&record{State: Active})

	records, err := runtime.Store.Scan(ctx, persistence.DefaultTenant, persistence.Range{Prefix: persistence.NewKey(KindName)})
	for _, found := range records {
		r.add(persistence.Tenant(found.Key.Last())).stored.Store(r.decode(found.Value))
	}
	if err != nil {
		return nil, fmt.Errorf("read the tenants: %w", err)
	}
	return r, nil
}

// Start has the tenants run that are active, and finishes in the background what a crash left of an erasure or an import.
func (r *Registry) Start() {
	r.booting.Lock()
	defer r.booting.Unlock()
	defer close(r.started)
	all := r.all()
	r.configureAhead(all)
	for _, e := range all {
		r.settle(e)
		r.finishLeftover(e)
	}
}

// configureAhead spreads most of a boot's work over the cores. It starts no actor, so those still start in order.
func (r *Registry) configureAhead(all []*entry) {
	var workers sync.WaitGroup
	for share := range slices.Chunk(all, len(all)/runtime.GOMAXPROCS(0)+1) {
		workers.Go(func() {
			for _, e := range share {
				if stored := e.stored.Load(); e.name != persistence.DefaultTenant && !stored.State.transient() {
					e.ahead = r.configure(e, stored)
				}
			}
		})
	}
	workers.Wait()
}

// Reconfigured takes in a change of the operator's config, from which tenants have their limits and granted providers.
func (r *Registry) Reconfigured() {
	if r.hasStarted() {
		r.visit(r.namesWhere(func(persistence.Tenant) bool { return true }), r.settle)
	}
}

// namesWhere returns those of the hosted tenants that are wanted, in order.
func (r *Registry) namesWhere(wanted func(persistence.Tenant) bool) (names []persistence.Tenant) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for name, e := range r.entries {
		if name != persistence.DefaultTenant && e.stored.Load() != nil && wanted(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// visit calls do for some tenants, many at once. It goes by names, since one may have been erased meanwhile, and its name be another's now.
func (r *Registry) visit(names []persistence.Tenant, do func(*entry)) {
	r.working.RLock()
	defer r.working.RUnlock()

	var visiting errgroup.Group
	visiting.SetLimit(settlingMax)
	for _, name := range names {
		visiting.Go(func() error {
			e := r.hold(name)
			defer r.leave(e)
			if r.life.Err() == nil {
				do(e)
			}
			return nil
		})
	}
	_ = visiting.Wait()
}

func (r *Registry) hasStarted() bool {
	r.booting.Lock()
	defer r.booting.Unlock()
	select {
	case <-r.started:
		return true
	default:
		return false
	}
}

// Close ends the changes that are under way, and waits for them.
func (r *Registry) Close() {
	r.end()
	r.working.Lock()
	defer r.working.Unlock()
}

func (r *Registry) add(name persistence.Tenant) *entry {
	if r.entries[name] == nil {
		r.entries[name] = &entry{name: name, turn: make(chan struct{}, 1), settling: make(chan struct{}, 1)}
	}
	return r.entries[name]
}

func (r *Registry) find(name persistence.Tenant) *entry {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if e := r.entries[name]; e != nil && e.stored.Load() != nil {
		return e
	}
	return nil
}

func (r *Registry) recordOf(name persistence.Tenant) *record {
	if e := r.find(name); e != nil {
		return e.stored.Load()
	}
	return nil
}

// all returns those that are stored, in the order of their names.
func (r *Registry) all() []*entry {
	r.mu.RLock()
	defer r.mu.RUnlock()
	var all []*entry
	for _, name := range slices.Sorted(maps.Keys(r.entries)) {
		if e := r.entries[name]; e.stored.Load() != nil {
			all = append(all, e)
		}
	}
	return all
}
