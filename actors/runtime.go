package actors

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/internal/metrics"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Errors of an offer whose outcome is unknown. Either may be retried.
var (
	ErrRestarting = errors.New("the actor is restarting")
	ErrStopped    = errors.New("the gateway is stopping")
)

const (
	// claimsMax paces the loading of actors, as at a boot that finds thousands.
	claimsMax = 64
	// quietPoll is how often a drain looks whether the actors have gone quiet.
	quietPoll = 5 * time.Millisecond
	// abortGrace is how long actors get to note what a drain cuts short.
	abortGrace = time.Second
)

// Env is what a runtime and all its kinds stand on.
type Env struct {
	Store     persistence.Store
	Log       logrus.FieldLogger
	Metrics   *metrics.Metrics
	Scheduler Scheduler
	// System is the one to live in. If it is nil, the runtime has its own.
	System *System
	// Cluster is nil unless the process is one node of several.
	Cluster Cluster
	// Retention returns the longest life of a record of finished work. If it is nil or returns zero, none is shortened.
	Retention func() time.Duration
}

// System is a Proto.Actor system.
type System = actor.ActorSystem

// Runtime runs the actors of one process.
type Runtime struct {
	Env

	system *actor.ActorSystem
	root   *actor.RootContext
	groups map[string]group
	faults faults
	claims chan struct{}

	lodgers sync.Map // of *lodger, by tenant
	backlog backlog
	pause   pause
	node    *node // nil outside a cluster

	phase  atomic.Int32
	active atomic.Int64   // actors that have mail, a commit or work that a drain waits for
	live   sync.WaitGroup // actors whose effects may still be running
}

// group is a [Group] of any kind.
type group interface {
	hint(persistence.Address, persistence.Item)
	rouse(persistence.Address)
	wakeAll(among func(*seat) bool)
	evict(among func(*seat) bool, reason error)
	shardOf(name string) persistence.Shard
	unhurried() bool
	close()
	size() int
}

// NewRuntime returns a runtime with no kinds. It does not own the store.
func NewRuntime(env Env) *Runtime {
	system := env.System
	if system == nil {
		system = actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
			return slog.New(logBridge{env.Log})
		}))
	}
	root := system.Root.Copy().WithGuardian(&supervisor{})
	root.Self() // Makes the parent now: its first use is not safe for concurrent callers.
	r := &Runtime{
		Env:    env,
		system: system,
		root:   root,
		groups: map[string]group{},
		claims: make(chan struct{}, claimsMax),
	}
	if env.Cluster != nil {
		r.becomeNode()
	}
	r.LetIn(persistence.DefaultTenant)
	return r
}

// Rouse brings an actor into memory, or has one that is there look at its stored
// inbox and its agenda again. It is harmless at any time, and leaves one alone that another node runs.
func (r *Runtime) Rouse(address persistence.Address) {
	if !r.Runs(address) {
		return
	}
	if group := r.group(address); group != nil {
		group.rouse(address)
	}
}

// notify tells an actor of an item that a commit has sent it, or may have if it failed.
func (r *Runtime) notify(address persistence.Address, item persistence.Item, commitErr error) {
	switch {
	case r.node != nil:
		r.nudge(address)
	case commitErr != nil:
		r.Rouse(address) // The item may be stored all the same, and no later one may overtake it.
	default:
		if group := r.group(address); group != nil {
			group.hint(address, item)
		}
	}
}

// Ready reports why new work should be refused, or nil. It does no I/O.
func (r *Runtime) Ready() error {
	if err := r.Store.Ready(); err != nil || r.Cluster == nil {
		return err
	}
	return r.Cluster.Ready()
}

// Await has a drain wait until done is called, as for a caller whose turn runs on another node.
func (r *Runtime) Await() (done func()) {
	r.active.Add(1)
	return func() { r.active.Add(-1) }
}

func (r *Runtime) group(address persistence.Address) group {
	group := r.groups[address.Kind]
	if group == nil {
		r.faults.set(address, fmt.Errorf("this build has no actor of kind %q; its work is kept", address.Kind))
	}
	return group
}

// Phase returns where the process stands.
func (r *Runtime) Phase() Phase { return Phase(r.phase.Load()) }

// InMemory returns how many actors of a kind are not passivated.
func (r *Runtime) InMemory(kind string) int { return r.groups[kind].size() }

// Faults lists the actors that cannot run, or that hold an item they cannot handle.
func (r *Runtime) Faults() []Fault { return r.faults.list() }

// Drain lets the actors finish what they have in flight. If ctx ends first, they
// are told to abort it, and Drain reports false. A node hands its shards over meanwhile.
func (r *Runtime) Drain(ctx context.Context) bool {
	return drain(ctx, &r.active, func(phase Phase) {
		r.phase.Store(int32(phase))
		r.WakeAll()
		if r.Cluster != nil && phase == Draining {
			r.Cluster.Leave(ctx)
		}
	})
}

func drain(ctx context.Context, active *atomic.Int64, enter func(Phase)) bool {
	if enter(Draining); awaitQuiet(ctx, active) {
		return true
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortGrace)
	defer cancel()
	enter(Aborting)
	awaitQuiet(ctx, active)
	return false
}

func awaitQuiet(ctx context.Context, active *atomic.Int64) bool {
	poll := time.NewTicker(quietPoll)
	defer poll.Stop()
	for active.Load() > 0 {
		select {
		case <-poll.C:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// Close stops every actor where it stands, and waits for their effects to end.
func (r *Runtime) Close() {
	for _, group := range r.groups {
		group.close()
	}
	r.live.Wait()
	if r.System == nil {
		r.system.Shutdown()
	}
}
