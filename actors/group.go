package actors

import (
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

	offers *Call[offer[M], struct{}] // nil unless its messages can go to other nodes

	mu     sync.Mutex
	cells  map[persistence.Address]*cell[M]
	closed bool
}

// cell is an actor's place in memory. It outlives the actor's restarts.
type cell[M any] struct {
	address persistence.Address
	seat

	// Guarded by the group's lock.
	pid      *actor.PID
	mail     mail[M]
	signaled bool // the actor will look at its mail without being told again
	retired  bool
	reason   error // why it was retired; set before it is told to stop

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
	if kind.Portable {
		group.offers = NewCall(runtime, "offer "+kind.Name, group.offerHere)
	}
	runtime.groups[kind.Name] = group
	return group
}

func (g *Group[M, E, F, R]) shardOf(name string) persistence.Shard {
	if g.kind.Shard == nil {
		return Home(persistence.DefaultTenant)
	}
	return g.kind.Shard(name)
}

func (g *Group[M, E, F, R]) unhurried() bool { return g.kind.Unhurried }

func (g *Group[M, E, F, R]) hint(address persistence.Address, item persistence.Item) {
	_ = g.post(address, true, func(m *mail[M]) { m.letters = append(m.letters, posted[M]{item: item}) }) // The item stays stored.
}

func (g *Group[M, E, F, R]) rouse(address persistence.Address) {
	_ = g.post(address, true, func(m *mail[M]) { m.wake, m.reread = true, true }) // Its work stays stored.
}

// post adds to an actor's mail, and spawns the actor if it is not in memory. Stored says that the mail only tells of stored work.
func (g *Group[M, E, F, R]) post(address persistence.Address, stored bool, add func(*mail[M])) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return ErrStopped
	}
	c, inMemory := g.cells[address]
	if !inMemory {
		if !g.kind.Clerical && g.runtime.pause.defers(address) {
			return ErrPaused
		}
		seat, err := g.runtime.seat(address)
		if err != nil {
			return err
		}
		seat.resident, seat.pins = g.kind.Resident, g.kind.Pins
		c = &cell[M]{address: address, seat: seat, signaled: true}
	}
	if c.closed() || stored && c.deaf() {
		return ErrMoved
	}
	if !inMemory {
		g.spawn(c)
	}
	add(&c.mail)
	g.signal(c)
	return nil
}

func (g *Group[M, E, F, R]) spawn(c *cell[M]) {
	c.occupy()
	g.cells[c.address] = c
	g.inMemory.Inc()
	incarnate := func() actor.Actor { return &shell[M, E, F, R]{group: g, cell: c} }
	c.pid = g.runtime.root.Spawn(actor.PropsFromProducer(incarnate, actor.WithDispatcher(dispatcher{g.runtime.Scheduler, c.address})))
}

func (g *Group[M, E, F, R]) signal(c *cell[M]) {
	c.setActive(true)
	if !c.signaled {
		c.signaled = true
		g.runtime.root.Send(c.pid, look{})
	}
}

// collect empties a cell's mail.
func (g *Group[M, E, F, R]) collect(c *cell[M]) mail[M] {
	g.mu.Lock()
	defer g.mu.Unlock()
	collected := c.mail
	c.mail, c.signaled = mail[M]{}, false
	c.setActive(!c.retired)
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
	c.setActive(!c.retired && (working || c.signaled))
	c.setTurn(!c.retired && working && g.kind.Counted)
	return len(g.cells) > lingeringMax
}

// wakeAll advances the actors that have one of some seats.
func (g *Group[M, E, F, R]) wakeAll(among func(*seat) bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, c := range g.cells {
		if among(&c.seat) {
			c.mail.wake = true
			g.signal(c)
		}
	}
}

func (g *Group[M, E, F, R]) evict(among func(*seat) bool, reason error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, c := range g.cells {
		if among(&c.seat) {
			g.remove(c, reason)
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
	c.retired, c.reason = true, err
	delete(g.cells, c.address)
	g.inMemory.Dec()
	c.setActive(false)
	c.setTurn(false)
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
