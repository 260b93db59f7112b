package session

import (
	"sync/atomic"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Service is the way in to sessions from outside the actors.
type Service struct {
	runtime    *actors.Runtime
	store      persistence.Store
	deliveries *delivery.Service
	log        logrus.FieldLogger
	settings   atomic.Pointer[Settings]

	sessions   *actors.Group[message, effect, fact, result]
	slots      *actors.Slots
	hub        hub
	admissions admissions
}

// New registers sessions with a runtime.
func New(runtime *actors.Runtime, store persistence.Store, deliveries *delivery.Service, settings *Settings, log logrus.FieldLogger) *Service {
	s := &Service{
		runtime:    runtime,
		store:      store,
		deliveries: deliveries,
		log:        log,
		slots:      actors.NewSlots(settings.Config.Limits.ConcurrentTurns),
		hub:        hub{watches: map[topic][]*watch{}},
		admissions: admissions{newest: map[admission]chan struct{}{}},
	}
	s.settings.Store(settings)
	s.sessions = actors.Register(runtime, actors.Kind[message, effect, fact, result]{
		Name: KindName,
		Machine: func(address persistence.Address) actors.Machine[message, effect, fact, result] {
			return &machine{service: s, tenant: address.Tenant, name: Name(address.Name)}
		},
		Worker: func(address persistence.Address) actors.Worker[effect, fact, result] {
			return &worker{Service: s, tenant: address.Tenant, name: Name(address.Name)}
		},
	})
	return s
}

// Load returns how many turns are running, and how many sessions wait for a slot.
func (s *Service) Load() (running, waiting int) { return s.slots.Load() }
