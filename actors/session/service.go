package session

import (
	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/guardian"
	"github.com/holdfast-gateway/holdfast/actors/meter"
	"github.com/holdfast-gateway/holdfast/actors/quota"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Needs is what sessions take from the rest of the gateway.
type Needs struct {
	// Settings returns those now in effect for a tenant.
	Settings func(persistence.Tenant) *Settings
	Quotas   *quota.Keeper
	// KeyRole returns how far the holder of a tenant's API keys of some name is trusted now, or "" if there are none. It does no I/O.
	KeyRole     func(tenant persistence.Tenant, name string) config.Role
	Deliveries  *delivery.Service
	Guardian    *guardian.Guardian
	Meter       *meter.Service
	Authority   Authority
	Attachments Fetcher
	Scripts     Interpreter
	// Restart asks for a restart of the process, and does not block.
	Restart func()
	// Update asks for an update, as part of a session's step. It is nil if the program cannot be replaced.
	Update func(*actors.Writes, Name, *delivery.Route)
}

// Authority knows how far the senders in chats are trusted now. It does no I/O.
type Authority interface {
	// Role returns "" for a sender who has no access, and an error if it cannot tell.
	Role(tenant persistence.Tenant, channel, sender string) (config.Role, error)
}

// Service is the way in to sessions from outside the actors.
type Service struct {
	Needs
	runtime  *actors.Runtime
	sessions *actors.Group[message, effect, fact, result]

	slots *actors.Slots
	// backgroundSlots keeps scheduled work to half of the slots, so chat never waits behind it.
	backgroundSlots *actors.Slots
	// lastAttempts is one slot, so that a turn which kills the process cannot spend
	// the last attempts of its neighbours.
	lastAttempts *actors.Slots
	hub          hub
	admissions   admissions
	readers      chan struct{}
	directories  directories
	elsewhere
}

// New registers sessions with a runtime.
func New(runtime *actors.Runtime, needs Needs) *Service {
	s := &Service{
		Needs:        needs,
		runtime:      runtime,
		lastAttempts: actors.NewSlots(1, nil),
		hub:          hub{watches: map[topic][]*watch{}},
		admissions:   admissions{newest: map[admission]chan struct{}{}},
		readers:      make(chan struct{}, readersMax),
	}
	s.slots, s.backgroundSlots = actors.NewSlots(0, s.share), actors.NewSlots(0, s.backgroundShare)
	s.Reconfigured()
	s.listen()
	s.sessions = actors.Register(runtime, actors.Kind[message, effect, fact, result]{
		Name: KindName, Counted: true, Placement: actors.Placement{Shard: actors.ShardNamed},
		Machine: func(address persistence.Address) actors.Machine[message, effect, fact, result] {
			return &machine{service: s, tenant: address.Tenant, name: Name(address.Name)}
		},
		Worker: func(address persistence.Address) actors.Worker[effect, fact, result] {
			name := Name(address.Name)
			w := &worker{Service: s, tenant: address.Tenant, name: name, cacheKey: name.cacheKey(address.Tenant)}
			w.cache.Store(&historyCache{})
			return w
		},
	})
	return s
}

// Reconfigured says that the settings have changed. Running turns see them at their next step.
func (s *Service) Reconfigured() {
	turns := s.Settings(persistence.DefaultTenant).Config.Limits.ConcurrentTurns
	s.slots.Resize(turns)
	s.backgroundSlots.Resize(max(1, turns/2))
}

// Load returns how many turns are running, and how many sessions wait for a slot.
func (s *Service) Load() (running, waiting int) {
	running, waiting = s.slots.Load()
	_, lastAttempts := s.lastAttempts.Load()
	_, scheduled := s.backgroundSlots.Load()
	return running, waiting + lastAttempts + scheduled
}

// LoadOf is [Service.Load] for one tenant.
func (s *Service) LoadOf(tenant persistence.Tenant) (running, waiting int) {
	running, waiting = s.slots.LoadOf(tenant)
	_, lastAttempts := s.lastAttempts.LoadOf(tenant)
	_, scheduled := s.backgroundSlots.LoadOf(tenant)
	return running, waiting + lastAttempts + scheduled
}
