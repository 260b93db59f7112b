package actors

import (
	"context"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Group is the registry of one kind of actor. Spawning, posting and retiring all
// happen under its lock, and mail waits in the actor's cell rather than in its
// mailbox, so none is lost to an actor that stops.
type Group[M, E, F, R any] struct {
	runtime *Runtime
	kind    Kind[M, E, F, R]

	commitSeconds    prometheus.Observer
	inMemory, queued prometheus.Gauge

	mu     sync.Mutex
	cells  map[persistence.Address]*cell[M]
	closed bool
}

// cell is an actor's place in memory. It outlives the actor's restarts.
type cell[M any] struct {
	address persistence.Address
	lodger  *lodger

	// Guarded by the group's lock.
	pid      *actor.PID
	mail     mail[M]
	signaled bool // the actor will look at its mail without being told again
	active   bool // counted in Runtime.active
	retired  bool

	// Touched only by the actor.
	epoch    persistence.Epoch
	legacy   legacy
	failures int
	failedAt time.Time
}

type mail[M any] struct {
	letters []posted[M]
	wake    bool
	reread  bool
}

// posted is an offer if it has an answer, and otherwise the hint of an item.
type posted[M any] struct {
	item   persistence.Item
	offer  M
	answer func(error)
}

// Register adds a kind to the runtime. All kinds are registered before any is used.
func Register[M, E, F, R any](runtime *Runtime, kind Kind[M, E, F, R]) *Group[M, E, F, R] {
	group := &Group[M, E, F, R]{
		runtime:       runtime,
		kind:          kind,
		commitSeconds: runtime.Metrics.CommitSeconds.WithLabelValues(kind.Name),
		inMemory:      runtime.Metrics.Actors.WithLabelValues(kind.Name),
		queued:        runtime.Metrics.Queued.WithLabelValues(kind.Name),
		cells:         map[persistence.Address]*cell[M]{},
	}
	runtime.groups[kind.Name] = group
	return group
}

// Offer hands a message to an actor, and returns once the message, or what came
// of it, is on disk. The error is the machine's own, or says that the outcome is
// unknown. The offer stands even if ctx ends first.
func (g *Group[M, E, F, R]) Offer(ctx context.Context, tenant persistence.Tenant, name string, message M) error {
	answered := make(chan error, 1)
	g.Post(tenant, name, message, func(err error) { answered <- err })
	select {
	case err := <-answered:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Post is [Group.Offer] without the wait. Its answer must not block.
func (g *Group[M, E, F, R]) Post(tenant persistence.Tenant, name string, message M, answer func(error)) {
	address := persistence.Address{Tenant: tenant, Kind: g.kind.Name, Name: name}
	if err := g.post(address, func(m *mail[M]) { m.letters = append(m.letters, posted[M]{offer: message, answer: answer}) }); err != nil {
		answer(err)
	}
}

func (g *Group[M, E, F, R]) hint(address persistence.Address, item persistence.Item) {
	_ = g.post(address, func(m *mail[M]) { m.letters = append(m.letters, posted[M]{item: item}) }) // The item stays stored.
}

func (g *Group[M, E, F, R]) rouse(address persistence.Address) {
	_ = g.post(address, func(m *mail[M]) { m.wake, m.reread = true, true }) // Its work stays stored.
}

// post adds to an actor's mail, and spawns the actor if it is not in memory.
func (g *Group[M, E, F, R]) post(address persistence.Address, add func(*mail[M])) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return ErrStopped
	}
	c := g.cells[address]
	if c == nil {
		if !g.kind.Clerical && g.runtime.pause.defers(address) {
			return ErrPaused
		}
		if c = (&cell[M]{address: address, lodger: g.runtime.lodger(address.Tenant), signaled: true}); c.lodger == nil {
			return ErrNotRunning
		}
		c.lodger.live.Add(1)
		g.cells[address] = c
		g.runtime.live.Add(1)
		g.inMemory.Inc()
		incarnate := func() actor.Actor { return &shell[M, E, F, R]{group: g, cell: c} }
		c.pid = g.runtime.root.Spawn(actor.PropsFromProducer(incarnate, actor.WithDispatcher(dispatcher{g.runtime.Scheduler, address})))
	}
	add(&c.mail)
	g.signal(c)
	return nil
}

func (g *Group[M, E, F, R]) signal(c *cell[M]) {
	g.setActive(c, true)
	if !c.signaled {
		c.signaled = true
		g.runtime.root.Send(c.pid, look{})
	}
}

func (g *Group[M, E, F, R]) setActive(c *cell[M], active bool) {
	switch {
	case active && !c.active:
		g.runtime.active.Add(1)
		c.lodger.active.Add(1)
	case !active && c.active:
		g.runtime.active.Add(-1)
		c.lodger.active.Add(-1)
	}
	c.active = active
}

// collect empties a cell's mail.
func (g *Group[M, E, F, R]) collect(c *cell[M]) mail[M] {
	g.mu.Lock()
	defer g.mu.Unlock()
	collected := c.mail
	c.mail, c.signaled = mail[M]{}, false
	g.setActive(c, !c.retired)
	return collected
}

// forgetReread is for an actor that is about to read its whole inbox anyway.
func (g *Group[M, E, F, R]) forgetReread(c *cell[M]) {
	g.mu.Lock()
	defer g.mu.Unlock()
	c.mail.reread = false
}

// rest notes that an actor has no step to take, and reports whether memory is crowded.
func (g *Group[M, E, F, R]) rest(c *cell[M], working bool) (crowded bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.setActive(c, !c.retired && (working || c.signaled))
	return len(g.cells) > lingeringMax
}

// wakeAll advances the actors of a lodger, or of all if that is nil.
func (g *Group[M, E, F, R]) wakeAll(l *lodger) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, c := range g.cells {
		if l == nil || c.lodger == l {
			c.mail.wake = true
			g.signal(c)
		}
	}
}

func (g *Group[M, E, F, R]) evict(l *lodger) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, c := range g.cells {
		if c.lodger == l {
			g.remove(c, ErrNotRunning)
		}
	}
}

// unlessRetired calls f while the cell cannot be retired. A restart that followed
// a stop would bring the actor back outside the registry.
func (g *Group[M, E, F, R]) unlessRetired(c *cell[M], f func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !c.retired {
		f()
	}
}

func (g *Group[M, E, F, R]) retireIfQuiet(c *cell[M]) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !c.signaled {
		g.remove(c, nil)
	}
	return !c.signaled
}

func (g *Group[M, E, F, R]) retire(c *cell[M], err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.remove(c, err)
}

func (g *Group[M, E, F, R]) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	for _, c := range g.cells {
		g.remove(c, ErrStopped)
	}
}

// remove stops an actor. Its offers get err; its hints are for items that stay stored.
func (g *Group[M, E, F, R]) remove(c *cell[M], err error) {
	if c.retired {
		return
	}
	c.retired = true
	delete(g.cells, c.address)
	g.inMemory.Dec()
	g.setActive(c, false)
	for _, m := range c.mail.letters {
		if m.answer != nil {
			m.answer(err)
		}
	}
	c.mail = mail[M]{}
	g.runtime.root.Stop(c.pid)
}

func (g *Group[M, E, F, R]) size() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.cells)
}
