// Package guardian is the actor that finds unfinished work and gives it an owner.
//
// It sweeps the store's index of such work at boot, with no delay, and then
// periodically. It only rouses actors. Each charges its own attempt, in its own
// commit, so nothing else that wakes it can skip the budget.
//
// It also keeps the record of boots, from which follow the age of an interruption
// and the crash-loop breaker.
package guardian

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// KindName is the kind of the guardian's address, and its name.
const KindName = "guardian"

// Status is what the guardian knows of this boot.
type Status struct {
	Boot    int       `json:"boot" doc:"How many times a gateway has started on this state."`
	Started time.Time `json:"started"`
	Found   int       `json:"found" doc:"Actors with unfinished work at boot."`
	Problem string    `json:"problem,omitempty" doc:"Why the last sweep failed."`
	// BreakerUntil is set while the crash-loop breaker holds the channels back.
	BreakerUntil time.Time `json:"breaker_until,omitzero" doc:"Set while the crash-loop breaker is tripped."`
}

// Guardian is the way in to the guardian actor.
type Guardian struct {
	runtime  *actors.Runtime
	log      logrus.FieldLogger
	group    *actors.Group[excuse, sweep, Status, swept]
	settings func() config.Recovery
	breaker  func(tripped bool)
	recorded chan struct{}

	name    string
	boot    Boot
	earlier []Boot // with this guardian
	others  atomic.Pointer[[]Boot]
	status  atomic.Pointer[Status]
}

// New reads the record of boots, and registers the guardian with a runtime. If the
// record is unreadable it begins a new one, and says so as the problem.
func New(ctx context.Context, runtime *actors.Runtime, settings func() config.Recovery) (_ *Guardian, problem, err error) {
	g := &Guardian{runtime: runtime, log: runtime.Log.WithField("subsystem", "guardian"), settings: settings, name: nameIn(runtime)}
	var record history
	if _, err := actors.Read(ctx, runtime.Store, persistence.DefaultTenant, persistence.SnapshotKey(KindName, g.name), &record); err != nil {
		record, problem = history{}, fmt.Errorf("the record of earlier boots is unreadable, and was begun anew: %w", err)
	}
	g.earlier, g.boot = record.Boots, record.next(runtime.Scheduler.Now())
	if err := g.number(ctx); err != nil {
		return nil, nil, err
	}

	g.group = actors.Register(runtime, actors.Kind[excuse, sweep, Status, swept]{
		Name:       KindName,
		Resident:   true,
		Clerical:   true,
		Expendable: true, // No other work would be recovered if it could not start.
		Placement:  actors.Placement{Shard: func(string) persistence.Shard { return persistence.OwnShard }},
		Machine: func(persistence.Address) actors.Machine[excuse, sweep, Status, swept] {
			return &machine{boot: g.boot, settings: settings}
		},
		Worker: func(persistence.Address) actors.Worker[sweep, Status, swept] { return worker{g} },
	})
	return g, problem, nil
}

// Start begins the sweeps. Once this boot is on disk it calls breaker, and again
// whenever the answer changes. Breaker must not block. The channel is closed after the first call.
func (g *Guardian) Start(breaker func(tripped bool)) (recorded <-chan struct{}) {
	g.breaker, g.recorded = breaker, make(chan struct{})
	g.runtime.Rouse(g.group.Address(persistence.DefaultTenant, g.name))
	return g.recorded
}

// Status returns what the guardian last announced.
func (g *Guardian) Status() Status {
	if status := g.status.Load(); status != nil {
		return *status
	}
	return Status{Boot: g.boot.Number, Started: g.boot.Started}
}

// Boot returns the number of this boot.
func (g *Guardian) Boot() int { return g.boot.Number }

// LastAlive returns the last sign of life of the boot that started something at a
// time: now for this boot, and zero for one that is not on record. A boot that dies
// before it is on record leaves its number to the next, so the time tells them apart.
func (g *Guardian) LastAlive(boot int, started, now time.Time) time.Time {
	is := func(b Boot) bool { return b.Number == boot && !b.Started.After(started) }
	if is(g.boot) {
		return now
	}
	for _, boots := range [][]Boot{g.earlier, *g.others.Load()} {
		if i := slices.IndexFunc(boots, is); i >= 0 {
			return boots[i].Alive
		}
	}
	return time.Time{}
}

// Excuse tells the breaker that one turn, now tombstoned, accounts for the ends of
// some boots. If the word is lost, the breaker merely waits out its window.
func (g *Guardian) Excuse(boots []int) {
	g.group.Post(persistence.DefaultTenant, g.name, excuse{boots: boots}, func(error) {})
}

// Sweep brings the next sweep forward to now.
func (g *Guardian) Sweep() {
	g.group.Post(persistence.DefaultTenant, g.name, excuse{sweep: true}, func(error) {})
}

// Ping returns once the guardian has taken a step, has failed, or ctx has ended. It writes nothing.
func (g *Guardian) Ping(ctx context.Context) {
	_ = g.group.Offer(ctx, persistence.DefaultTenant, g.name, excuse{}) // A refusal is a sign of life too.
}

// Resume rouses at once the unfinished work of a tenant that has just been let in. If
// it fails, the next sweep does that.
func (g *Guardian) Resume(ctx context.Context, tenant persistence.Tenant) {
	_, _ = g.rouse(ctx, g.horizon(), func(address persistence.Address) bool { return address.Tenant == tenant })
}

// Recall reads the other nodes' boots again, before work that they began is taken over.
func (g *Guardian) Recall(ctx context.Context) error { return g.readOthers(ctx) }

// TakeOver is [Guardian.Resume] for shards that the node has just taken.
func (g *Guardian) TakeOver(ctx context.Context, shards []persistence.Shard) {
	if slices.Contains(shards, persistence.OwnShard) {
		g.runtime.Rouse(g.group.Address(persistence.DefaultTenant, g.name))
	}
	_, err := g.rouse(ctx, g.horizon(), func(address persistence.Address) bool { return slices.Contains(shards, g.runtime.ShardOf(address)) })
	if err != nil {
		g.Sweep()
	}
}

func (g *Guardian) horizon() time.Time { return g.runtime.Scheduler.Now().Add(actors.WakeHorizon) }

// rouse wakes those of the actors with work to do by a time that are wanted, and counts them.
func (g *Guardian) rouse(ctx context.Context, due time.Time, wanted func(persistence.Address) bool) (int, error) {
	unfinished, err := g.runtime.Store.Unfinished(ctx, due)
	unfinished = slices.DeleteFunc(unfinished, func(address persistence.Address) bool { return !wanted(address) })
	for _, address := range inTurns(unfinished) {
		g.runtime.Rouse(address)
	}
	return len(unfinished), err
}

// inTurns takes one address of each tenant in turn, so that none loads behind another's backlog.
func inTurns(addresses []persistence.Address) []persistence.Address {
	var rounds [][]persistence.Address
	taken := map[persistence.Tenant]int{}
	for _, address := range addresses {
		round := taken[address.Tenant]
		if taken[address.Tenant]++; round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], address)
	}
	return slices.Concat(rounds...)
}

type worker struct{ *Guardian }

func (w worker) Run(ctx context.Context, e sweep) swept {
	found, err := w.rouse(ctx, e.due, w.runtime.Runs)
	if err == nil && w.runtime.Cluster != nil {
		err = w.readOthers(ctx)
	}
	return swept{found: found, err: err}
}

func (w worker) Observe(status Status) {
	before := w.status.Swap(&status)
	if before == nil {
		defer close(w.recorded)
	}
	tripped := !status.BreakerUntil.IsZero()
	switch {
	case before == nil && tripped:
		w.log.WithField("until", status.BreakerUntil.Format(time.RFC3339)).Error(BreakerAdvice)
		w.breaker(true)
	case before == nil:
		w.breaker(false)
	case !tripped && !before.BreakerUntil.IsZero():
		w.log.Info("the crash-loop breaker is clear, and the channels start")
		w.breaker(false)
	}

	switch {
	case status.Problem != "":
		w.log.WithField("error", status.Problem).Error("could not look for unfinished work; trying again")
	case before != nil && status.Found > before.Found:
		w.log.WithFields(logrus.Fields{"boot": status.Boot, "actors": status.Found}).Info("found unfinished work")
	}
}
