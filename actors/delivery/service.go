package delivery

import (
	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Service is the way in to the lanes.
type Service struct {
	store  persistence.Store
	sender Sender
	log    logrus.FieldLogger
	lanes  *actors.Group[message, effect, fact, result]
}

// New registers the lanes with a runtime.
func New(runtime *actors.Runtime, store persistence.Store, sender Sender, log logrus.FieldLogger) *Service {
	s := &Service{store: store, sender: sender, log: log.WithField("subsystem", "delivery")}
	s.lanes = actors.Register(runtime, actors.Kind[message, effect, fact, result]{
		Name: KindName,
		Machine: func(persistence.Address) actors.Machine[message, effect, fact, result] {
			return &lane{}
		},
		Worker: func(address persistence.Address) actors.Worker[effect, fact, result] {
			return worker{Service: s, tenant: address.Tenant}
		},
	})
	return s
}

// Queue splits a Markdown text and hands it to its chat's lane, as part of the
// caller's step. It returns the delivery's id.
func (s *Service) Queue(w *actors.Writes, route Route, class Class, markdown string) string {
	self := w.Self()
	parts := s.sender.Split(self.Tenant, route.Channel, markdown)
	if len(parts) == 0 {
		parts = []Part{{Text: markdown}} // It renders as nothing, so its source says more.
	}
	id := w.NewID()
	for i, part := range parts {
		post(w, route, message{Piece: &piece{
			Delivery: id, Number: number(i), Class: class, Route: route,
			From: Origin{Kind: self.Kind, Name: self.Name}, Queued: w.Now, Part: part,
		}})
	}
	return id
}

// Resend asks, as part of the caller's step, for the newest thing held for a
// thread to be sent again.
func Resend(w *actors.Writes, route Route) { post(w, route, message{Resend: &route}) }

// Gesture shows text in a chat, or the typing indicator if text is empty. It is
// best effort: never stored, and dropped unless it can go out at once.
func (s *Service) Gesture(tenant persistence.Tenant, route Route, text string) {
	s.lanes.Post(tenant, laneName(route), message{gesture: &showGesture{route: route, text: text}}, func(error) {})
}
