package sim

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/codemode/engine"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/simulated"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// process is one boot of the gateway. Once it is dead it can touch nothing, and
// winds down beside its successors.
type process struct {
	w       *world
	number  int
	ids     atomic.Uint64
	gateway *holdfast.Gateway // nil until it serves

	dead   atomic.Bool
	life   context.Context
	kill   context.CancelFunc
	stop   context.CancelFunc
	hurry  func()
	exited chan struct{}
	ended  time.Time // by the wall clock

	draining bool // it has been asked to stop or restart

	// fuse is how many more commits it lives for.
	fuse int
	// recovering is the actors that had work at its boot, and have not committed since.
	recovering []persistence.Address
	// permits are the effects that its commits have announced, and that have not started.
	permits   map[string]*permit
	running   []*execution
	exchanges []*exchange
	commands  map[string]*background

	askings []*asking
	// postedCalls are those that its meter has taken with no result.
	postedCalls int
}

func (w *world) boot() {
	w.stored = w.stored.Reopen()
	p := &process{
		w: w, number: len(w.processes) + 1, exited: make(chan struct{}), permits: map[string]*permit{}, commands: map[string]*background{},
		fuse: 1 + w.IntN(pick(w.dice, 4, 12, 40, 90)), recovering: w.inProgress(),
	}
	if w.weather.huntsTasks {
		p.fuse += 40
	}
	w.process, w.processes = p, append(w.processes, p)
	w.tell("boot %d, with work for %d actors", p.number, len(p.recovering))

	p.life, p.kill = context.WithCancel(context.Background())
	serving, stop := context.WithCancel(p.life)
	hurry := make(chan struct{})
	p.stop, p.hurry = stop, sync.OnceFunc(func() { close(hurry) })
	go p.run(serving, w.config, append(p.options(), holdfast.WithHurry(hurry), holdfast.WithoutSandbox()))
}

func (p *process) options() []holdfast.Option {
	return []holdfast.Option{
		holdfast.WithSimulated(simulated.Parts{Scheduler: p, Commands: p, Engine: engine.InProcess()}),
		holdfast.WithStore(store{Store: p.w.stored, p: p}),
		holdfast.WithLogger(p.logger()),
		holdfast.WithListener(&deafListener{closed: make(chan struct{})}),
		holdfast.WithRestart(func() error { return nil }),
		holdfast.WithTools(p.tools()...),
		holdfast.WithHooks(p.hook()),
		holdfast.WithProvider("simulated", func(id string, provider config.Provider) (agent.Provider, error) {
			return model{p, id, provider.APIKey}, nil
		}),
		holdfast.WithChannel("simulated", func(config.Channel, logrus.FieldLogger) (channels.Adapter, error) {
			return adapter{p, plain}, nil
		}),
		holdfast.WithChannel("settling", func(config.Channel, logrus.FieldLogger) (channels.Adapter, error) {
			return settler{adapter{p, keyed}}, nil
		}),
	}
}

func (p *process) run(ctx context.Context, cfg config.Config, options []holdfast.Option) {
	defer close(p.exited)
	gateway, err := holdfast.New(cfg, options...)
	if err == nil {
		if p.gate("process", "serve") {
			p.gateway = gateway
		}
		err = gateway.Run(ctx)
	}
	if !p.gate("process", "exit") {
		return
	}

	w, event := p.w, "exit: stopped"
	if errors.Is(err, holdfast.ErrRestart) {
		event, err = "exit: to restart", nil
	}
	w.must(err == nil, noPanic, "boot %d: %v", p.number, err)
	w.note(event, fmt.Sprint("boot ", p.number))
	p.end()
	w.after(w.downtime(), "boot", w.boot)
}

// crash kills the process. It counts as a crash point only if it leaves work unfinished.
func (p *process) crash(how string) {
	w := p.w
	w.tell("CRASH %s", how)
	if len(w.inProgress()) > 0 {
		w.saw(crashPoints)
		w.saw("crash " + how)
		if len(p.recovering) > 0 {
			w.saw("crash during recovery")
		}
	}
	p.end()
	if w.deadly && w.seen[crashPoints] >= crashPointsPerSeed {
		w.relent()
	}
	w.after(w.downtime(), "boot", w.boot)
}

func (p *process) end() {
	w := p.w
	p.dead.Store(true)
	w.process, p.gateway, p.ended = nil, nil, w.furthest()
	for _, e := range p.exchanges {
		w.after(0, "connection lost", func() { e.then(nil) })
	}
	p.kill()
	p.hurry()
	w.scheduler.release(p)
}

// downtime is mostly short, and now and then past max_age or the life of a reply.
func (w *world) downtime() time.Duration {
	if w.strikes(0.02) {
		w.jump(pick(w.dice, 2*time.Hour, 2*time.Hour, 13*time.Hour), "long downtime")
	}
	return w.upTo(time.Second)
}
