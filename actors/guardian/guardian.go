// Package guardian is the actor that finds unfinished work and gives it an owner.
//
// It sweeps the store's index of such work at boot, with no delay, and then
// periodically. It only rouses actors. Each charges its own attempt, in its own
// commit, so nothing else that wakes it can skip the budget.
package guardian

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// KindName is the kind of the guardian's address.
const KindName = "guardian"

const (
	// sweepGap leaves room within the wake horizon for a sweep that is late.
	sweepGap = actors.WakeHorizon / 3
	// retriesMax is how often a failed sweep is retried before the next is due.
	retriesMax = 3
)

// Status is what the guardian knows of this boot.
type Status struct {
	Boot    int       `json:"boot" doc:"How many times a gateway has started on this state."`
	Started time.Time `json:"started"`
	Found   int       `json:"found" doc:"Actors with unfinished work at boot."`
	Problem string    `json:"problem,omitempty" doc:"Why the last sweep failed."`
}

// Guardian is the way in to the guardian actor.
type Guardian struct {
	runtime *actors.Runtime
	store   persistence.Store
	log     logrus.FieldLogger
	bootID  string
	status  atomic.Pointer[Status]
}

// New registers the guardian with a runtime.
func New(runtime *actors.Runtime, store persistence.Store, log logrus.FieldLogger) *Guardian {
	g := &Guardian{runtime: runtime, store: store, log: log.WithField("subsystem", "guardian"), bootID: actors.NewID(time.Now())}
	g.status.Store(&Status{})
	actors.Register(runtime, actors.Kind[struct{}, sweep, Status, swept]{
		Name:     KindName,
		Resident: true,
		Machine: func(persistence.Address) actors.Machine[struct{}, sweep, Status, swept] {
			return &machine{bootID: g.bootID}
		},
		Worker: func(persistence.Address) actors.Worker[sweep, Status, swept] { return worker{g} },
	})
	return g
}

// Start begins the sweeps.
func (g *Guardian) Start() {
	g.runtime.Rouse(persistence.Address{Tenant: persistence.DefaultTenant, Kind: KindName, Name: KindName})
}

// Status returns what the guardian last announced.
func (g *Guardian) Status() Status { return *g.status.Load() }

type worker struct{ *Guardian }

func (w worker) Run(ctx context.Context, e sweep) swept {
	unfinished, err := w.store.Unfinished(ctx, e.due)
	for _, address := range unfinished {
		w.runtime.Rouse(address)
	}
	return swept{found: len(unfinished), err: err}
}

func (w worker) Observe(status Status) {
	before := w.status.Swap(&status)
	switch {
	case status.Problem != "":
		w.log.WithField("error", status.Problem).Error("could not look for unfinished work; trying again")
	case status.Found != before.Found:
		w.log.WithFields(logrus.Fields{"boot": status.Boot, "actors": status.Found}).Info("found unfinished work")
	}
}
