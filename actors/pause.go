package actors

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// ErrPaused refuses an offer while a restored state waits for its operator.
var ErrPaused = errors.New("the gateway was restored from a backup, and is paused; " +
	"once the gateway that it replaces is stopped, run `holdfast backup resume`")

// pause keeps all but [Kind.Clerical] actors out of memory.
type pause struct {
	on atomic.Bool

	mu     sync.Mutex
	roused map[persistence.Address]bool
	// doubtBefore changes only while no actor that reads it is in memory.
	doubtBefore atomic.Pointer[time.Time]
}

// Pause keeps work from starting until [Runtime.Unpause]. Call it before any actor is roused.
func (r *Runtime) Pause() {
	r.pause.roused = map[persistence.Address]bool{}
	r.pause.on.Store(true)
}

// Paused reports whether the runtime is.
func (r *Runtime) Paused() bool { return r.pause.on.Load() }

// Unpause rouses the actors that the pause has kept out. Their steps see doubtBefore as [Tx.DoubtBefore].
func (r *Runtime) Unpause(doubtBefore time.Time) {
	p := &r.pause
	p.mu.Lock()
	p.doubtBefore.Store(&doubtBefore)
	p.on.Store(false)
	roused := p.roused
	p.roused = nil
	p.mu.Unlock()

	for address := range roused {
		r.Rouse(address)
	}
}

// defers reports whether an actor has to wait, and then remembers it.
func (p *pause) defers(address persistence.Address) bool {
	if !p.on.Load() {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.on.Load() {
		p.roused[address] = true
	}
	return p.on.Load()
}

func (p *pause) cutoff() time.Time {
	if before := p.doubtBefore.Load(); before != nil {
		return *before
	}
	return time.Time{}
}
