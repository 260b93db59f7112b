package channels

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus"
	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/quota"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent/hooks"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/metrics"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/memory"
)

const tenant = persistence.DefaultTenant

func toAnn() delivery.Route { return delivery.Route{Channel: "chat", Chat: "ann"} }

// world is a host and the lanes on a store in memory, with no sessions.
type world struct {
	*testing.T
	platform
	plain bool // the adapter has none of the optional abilities
	hooks atomic.Pointer[hooks.Chain]

	stored     *memory.Store
	unreadable atomic.Bool  // blobs cannot be read
	commits    atomic.Int64 // since the world began
	dieAt      []int64      // the commits that a process does not live to make

	*process
}

// process is one boot. Once it is dead it can touch nothing.
type process struct {
	dead       atomic.Bool
	runtime    *actors.Runtime
	accounts   *Accounts
	hosts      *Hosts
	deliveries *delivery.Service
	steps      *actors.Group[step, struct{}, struct{}, struct{}]
	inbox      atomic.Pointer[Inbox]
}

func scenario(t *testing.T, test func(w *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, stored: memory.New()}
		w.hooks.Store(&hooks.Chain{})
		defer func() {
			w.kill()
			pass(2 * time.Second) // Proto.Actor keeps a timer for a second after a dead letter.
		}()
		test(w)
	})
}

func (w *world) kill() {
	if w.process != nil {
		w.dead.Store(true)
		w.runtime.Close()
	}
}

// start boots, in place of any process that was there.
func (w *world) start() {
	w.kill()
	log, _ := logtest.NewNullLogger()
	p := &process{}
	w.process, w.stored = p, w.stored.Reopen()

	var adapter Adapter = ableAdapter{plainAdapter{&w.platform, p}}
	if w.plain {
		adapter = plainAdapter{&w.platform, p}
	}
	p.accounts = NewAccounts(map[string]Factory{"test": func(config.Channel, logrus.FieldLogger) (Adapter, error) { return adapter, nil }}, log)
	plan, err := p.accounts.Plan(tenant, map[string]config.Channel{"chat": {Type: "test", Agent: "main", AllowFrom: []string{"ann", "bo"}, Routes: []string{"desk=support"}, Groups: []string{"*=ann"}}})
	require.NoError(w, err)

	p.runtime = actors.NewRuntime(actors.Env{Store: store{w.stored, w, p}, Log: log, Metrics: metrics.New(), Scheduler: actors.GoScheduler{}})
	p.deliveries = delivery.New(p.runtime, 1, p.accounts, func(persistence.Tenant) hooks.Chain { return *w.hooks.Load() })
	p.steps = actors.Register(p.runtime, actors.Kind[step, struct{}, struct{}, struct{}]{
		Name:    "stepper",
		Machine: func(persistence.Address) actors.Machine[step, struct{}, struct{}, struct{}] { return &stepper{} },
		Worker:  func(persistence.Address) actors.Worker[struct{}, struct{}, struct{}] { return nil },
	})
	p.hosts = NewHosts(p.runtime, p.accounts, p.deliveries, quota.New(p.runtime, quota.Needs{
		Config: func(persistence.Tenant) *config.Config { return &config.Config{Limits: config.Limits{Queued: 1000}} },
	}))
	p.hosts.Apply(w.Context(), plan)
	p.hosts.Start(false)
	w.sweep()
}

// sweep does the guardian's part, for the one chat that gets replies.
func (w *world) sweep() {
	w.runtime.Rouse(persistence.Address{Tenant: tenant, Kind: delivery.KindName, Name: "chat:ann"})
	synctest.Wait()
}

// step runs do as a step of some actor.
func (w *world) step(do func(*actors.Writes)) {
	require.NoError(w, w.steps.Offer(w.Context(), tenant, "one", step{do}))
	synctest.Wait()
}

// inputs returns what has been put in the inbox of a chat's session.
func (w *world) inputs(chat string) (inputs []session.Input) {
	name := session.ChatName("main", delivery.Route{Channel: "chat", Chat: chat})
	items, err := w.stored.Inbox(w.Context(), persistence.Address{Tenant: tenant, Kind: session.KindName, Name: string(name)})
	require.NoError(w, err)
	for _, item := range items {
		var message struct{ Input session.Input }
		require.NoError(w, json.Unmarshal(item.Body, &message))
		inputs = append(inputs, message.Input)
	}
	return inputs
}

func (w *world) hook(change func(hooks.Reply) hooks.Change) {
	w.hooks.Store(&hooks.Chain{{ReplyPayloadSending: func(_ context.Context, r hooks.Reply) (hooks.Change, error) { return change(r), nil }}})
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

type store struct {
	*memory.Store
	world   *world
	process *process
}

func (s store) Commit(c *persistence.Commit, done func(error)) {
	if s.process.dead.Load() || slices.Contains(s.world.dieAt, s.world.commits.Add(1)) {
		s.process.dead.Store(true)
		done(persistence.ErrClosed)
		return
	}
	s.Store.Commit(c, done)
}

func (s store) Blob(ctx context.Context, tenant persistence.Tenant, id persistence.BlobID) ([]byte, error) {
	if s.world.unreadable.Load() {
		return nil, errors.New("input/output error")
	}
	return s.Store.Blob(ctx, tenant, id)
}

type (
	step    struct{ do func(*actors.Writes) }
	stepper struct{}
	stepTx  = actors.Tx[step, struct{}, struct{}]
)

func (stepper) Start(*stepTx)            {}
func (stepper) Return(*stepTx, struct{}) {}
func (stepper) Advance(*stepTx)          {}
func (stepper) Agenda() actors.Agenda    { return actors.Agenda{} }
func (stepper) Receive(tx *stepTx, s step) error {
	if s.do != nil {
		s.do(&tx.Writes)
	}
	return nil
}
