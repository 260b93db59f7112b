// Package updating is the sentinel of an update that a chat has asked for: an actor that begins
// the update once, outlives its restarts, and posts its outcome once. No model takes part.
package updating

import (
	"context"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// KindName is the kind of a sentinel's address. Its name is the update's id.
const KindName = "update"

// Needs is what sentinels take from the rest of the gateway.
type Needs struct {
	Deliveries *delivery.Service
	// Begin starts an update from the source in the config.
	Begin func(id string) error
	// Report waits for an update's end, and says how it went.
	Report func(ctx context.Context, id string) string
}

// Register adds the sentinels to a runtime.
func Register(runtime *actors.Runtime, needs Needs) {
	actors.Register(runtime, actors.Kind[asker, follow, struct{}, string]{
		Name: KindName,
		Machine: func(persistence.Address) actors.Machine[asker, follow, struct{}, string] {
			return &sentinel{deliveries: needs.Deliveries}
		},
		Worker: func(address persistence.Address) actors.Worker[follow, struct{}, string] {
			return worker{Needs: needs, id: address.Name}
		},
	})
}

// Ask has an update begin, as part of a session's step. The route is nil for an API caller.
func Ask(w *actors.Writes, name session.Name, route *delivery.Route) {
	w.Send(KindName, w.NewID(), actors.Encode(asker{Session: name, Route: route, Asked: w.Now}))
}

type asker struct {
	Session session.Name    `json:"session"`
	Route   *delivery.Route `json:"route,omitempty"`
	Asked   time.Time       `json:"asked,omitzero"`
}

// follow waits for the update's end.
type follow struct{ begin bool }

type tx = actors.Tx[asker, follow, struct{}]

type sentinel struct {
	Asker *asker `json:"asker,omitempty"`
	// Begun is committed before the updater starts, so that no later boot starts another.
	Begun bool `json:"begun,omitempty"`

	deliveries *delivery.Service
	following  bool
}

func (*sentinel) Start(*tx) {}

func (s *sentinel) Receive(_ *tx, from asker) error {
	s.Asker = &from
	return nil
}

func (s *sentinel) Advance(tx *tx) {
	switch {
	case s.Asker == nil || s.following:
	case s.Asker.Asked.Before(tx.DoubtBefore):
		s.Return(tx, "I was restored from a backup, and cannot tell what became of your update. Send /update if you still want it.")
	case tx.Phase == actors.Running:
		tx.Start(follow{begin: !s.Begun})
		s.Begun, s.following = true, true
	}
}

func (s *sentinel) Return(tx *tx, report string) {
	session.Publish(&tx.Writes, s.Asker.Session, session.Post{Text: report})
	if route := s.Asker.Route; route != nil {
		from := delivery.Origin{Kind: session.KindName, Name: string(s.Asker.Session)}
		s.deliveries.QueueFor(&tx.Writes, from, *route, report, tx.Now)
	}
	s.Asker, s.Begun, s.following = nil, false, false
}

// Agenda asks no drain to wait: the update waits for the drain.
func (s *sentinel) Agenda() actors.Agenda {
	return actors.Agenda{Stored: persistence.Agenda{Busy: s.Asker != nil}, Spent: true}
}

type worker struct {
	Needs
	id string
}

func (w worker) Run(ctx context.Context, e follow) string {
	if e.begin {
		if err := w.Begin(w.id); err != nil {
			return "The update did not begin: " + err.Error()
		}
	}
	return w.Report(ctx, w.id)
}

func (worker) Observe(struct{}) {}
