package scenario

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus"
	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/codemode/engine"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/simulated"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/memory"
)

const token = "scenario-token-8d1f6c0b57e2"

// world is all that outlives a gateway process.
type world struct {
	*testing.T
	config  config.Config
	options []holdfast.Option
	stored  *memory.Store
	disk    disk
	model   model
	tools   toolbench
	chat    platform
	log     *logtest.Hook
	logger  *logrus.Logger
	tenant  persistence.Tenant // the one that requests act within, if not the operator's

	process *process
}

// process is one boot of the gateway. Once it is dead it can touch nothing.
type process struct {
	*world
	dead     atomic.Bool
	listener *pipeListener
	commands commands
	stop     context.CancelFunc
	hurry    func()
	exited   chan struct{}
	gateway  *holdfast.Gateway
	result   error // of Run, once it has exited
}

// scenario runs a test in a world whose gateway is not started yet.
func scenario(t *testing.T, test func(w *world)) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, stored: memory.New(), config: config.Config{
			StateDir:  dir,
			Auth:      config.Auth{Token: token},
			Providers: map[string]config.Provider{"p": {API: "scripted", BaseURL: "http://127.0.0.1/v1", APIKey: "provider-key-2c9e41aa"}},
			Agents:    map[string]config.Agent{"main": {Model: "p/m", Access: config.AccessFull}},
			Channels: map[string]config.Channel{
				"chat": {Type: "scripted", Token: "channel-token-77b0d1e3", AllowFrom: []string{"*"}, Role: config.RoleOwner, Pace: new(false)},
			},
			Recovery: config.Recovery{BreakerBoots: 10_000},
		}}
		w.logger, w.log = logtest.NewNullLogger()
		w.chat.arrived = make(chan struct{})
		defer func() {
			w.kill()
			w.pass(2 * time.Second) // Proto.Actor keeps a timer for a second after a dead letter.
			require.Empty(t, w.model.unpaired.all(), "the model was sent calls and results that do not pair up")
		}()
		test(w)
	})
}

// channel edits the config of the world's one channel.
func (w *world) channel(edit func(*config.Channel)) {
	settings := w.config.Channels["chat"]
	edit(&settings)
	w.config.Channels["chat"] = settings
}

// agent edits the config of the world's one agent.
func (w *world) agent(edit func(*config.Agent)) {
	settings := w.config.Agents["main"]
	edit(&settings)
	w.config.Agents["main"] = settings
}

func (w *world) access(access config.Access) { w.agent(func(a *config.Agent) { a.Access = access }) }

// reload has the gateway take the world's config as it is now.
func (w *world) reload() error {
	defer synctest.Wait()
	return w.process.gateway.Reload(func() (config.Config, error) { return w.config, nil })
}

// start boots a gateway, and returns once it has nothing to do at this instant.
func (w *world) start() {
	w.Helper()
	p := &process{world: w, listener: newPipeListener(), exited: make(chan struct{})}
	hurry := make(chan struct{})
	p.hurry = sync.OnceFunc(func() { close(hurry) })
	w.stored = w.stored.Reopen()

	var adapter channels.Adapter = account{p}
	if w.chat.deduplicates {
		adapter = settlingAccount{account{p}}
	}
	gateway, err := holdfast.New(w.config, append([]holdfast.Option{
		holdfast.WithStore(bootStore{Store: w.stored, process: p}),
		holdfast.WithLogger(w.logger),
		holdfast.WithListener(p.listener),
		holdfast.WithHurry(hurry),
		holdfast.WithoutSandbox(),
		holdfast.WithSimulated(simulated.Parts{Engine: engine.InProcess()}),
		holdfast.WithRestart(func() error { return nil }),
		holdfast.WithTools(p.scriptedTools()...),
		holdfast.WithProvider("scripted", func(_ string, c config.Provider) (agent.Provider, error) { return provider{p, c.APIKey}, nil }),
		holdfast.WithChannel("scripted", func(config.Channel, logrus.FieldLogger) (channels.Adapter, error) { return adapter, nil }),
	}, append(p.commands.options(), w.options...)...)...)
	require.NoError(w, err)

	var ctx context.Context
	ctx, p.stop = context.WithCancel(context.Background())
	w.process, p.gateway = p, gateway
	go func() {
		defer close(p.exited)
		if p.result = gateway.Run(ctx); p.result != nil && !errors.Is(p.result, holdfast.ErrRestart) && !p.dead.Load() {
			w.Error(p.result)
		}
	}()
	synctest.Wait()
}

// die is the instant of a crash.
func (p *process) die() {
	p.dead.Store(true)
	p.listener.sever()
}

// kill crashes the gateway, and clears away its remains.
func (w *world) kill() {
	if p := w.process; p != nil {
		p.die()
		p.stop()
		p.hurry()
		<-p.exited
		w.process = nil
	}
}

func (w *world) crashAndRestart() {
	w.kill()
	w.start()
}

// terminate begins a drain.
func (w *world) terminate() {
	w.process.stop()
	synctest.Wait()
}

func (w *world) exited() bool {
	select {
	case <-w.process.exited:
		return true
	default:
		return false
	}
}

// pass lets time go by.
func (*world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// logged returns the log's entries that have a message.
func (w *world) logged(message string) (entries []*logrus.Entry) {
	for _, entry := range w.log.AllEntries() {
		if strings.Contains(entry.Message, message) {
			entries = append(entries, entry)
		}
	}
	return entries
}
