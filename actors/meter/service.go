package meter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// readsMax is how often a report starts again because the meter wrote meanwhile.
const readsMax = 10

// Service is the way in to meters.
type Service struct {
	runtime  *actors.Runtime
	meters   *actors.Group[charge, none, none, none]
	settings func(persistence.Tenant) (*config.Config, *time.Location)

	tallies sync.Map // of *Tally, by tenant

	spending *actors.Topic[spent]
	lastRead time.Time // of the operator's tally; refreshes come one at a time
}

// New registers meters with a runtime. Settings returns the config that has a tenant's caps, and the zone that days are counted in.
func New(runtime *actors.Runtime, settings func(persistence.Tenant) (*config.Config, *time.Location)) *Service {
	s := &Service{runtime: runtime, settings: settings}
	s.meters = actors.Register(runtime, actors.Kind[charge, none, none, none]{
		Name: KindName,
		Machine: func(address persistence.Address) actors.Machine[charge, none, none, none] {
			return &machine{service: s, tenant: address.Tenant}
		},
		Worker:   func(persistence.Address) actors.Worker[none, none, none] { return idleWorker{} },
		Resident: true, Placement: actors.Placement{Portable: true, Unhurried: true},
	})
	s.listen()
	return s
}

// today returns the date that a call is now counted under.
func (s *Service) today(tenant persistence.Tenant) string { return s.now(tenant).Format(time.DateOnly) }

func (s *Service) now(tenant persistence.Tenant) time.Time {
	_, zone := s.settings(tenant)
	return s.runtime.Scheduler.Now().In(zone)
}

// MonthStart returns the first day of this month.
func (s *Service) MonthStart(tenant persistence.Tenant) string {
	return monthOf(s.today(tenant)) + "-01"
}

// Forget drops the tally of a tenant that has stopped.
func (s *Service) Forget(tenant persistence.Tenant) { s.tallies.Delete(tenant) }

// Peek returns a tenant's tally if that has been opened, or nil. It does no I/O.
func (s *Service) Peek(tenant persistence.Tenant) *Tally {
	stored, _ := s.tallies.Load(tenant)
	tally, _ := stored.(*Tally)
	return tally
}

// Open returns a tenant's tally, which it reads from the store the first time.
func (s *Service) Open(ctx context.Context, tenant persistence.Tenant) (*Tally, error) {
	if tally := s.Peek(tenant); tally != nil {
		return tally, nil
	}
	used, err := s.Since(ctx, tenant, s.MonthStart(tenant))
	if err != nil {
		return nil, err
	}
	cooldowns, err := scan[agent.Cooldown](ctx, s, tenant, persistence.Range{Prefix: cooldownsKey()})
	if err != nil {
		return nil, err
	}
	tally := &Tally{service: s, tenant: tenant, days: byDay(used), logged: map[string]string{}}
	for _, cooldown := range cooldowns {
		tally.Cooldowns.Add(cooldown)
	}
	// No call is made before a tally is there, so the first one to be read lacks none.
	first, _ := s.tallies.LoadOrStore(tenant, tally)
	return first.(*Tally), nil
}

// Since returns all that is stored from a day on, in order, with the charges that the meter has yet to add up.
func (s *Service) Since(ctx context.Context, tenant persistence.Tenant, day string) ([]Line, error) {
	pages, waiting, err := withWaiting[lines](ctx, s, tenant, persistence.Range{Prefix: pagesKey(), After: pagesKey() + persistence.NewKey(day)})
	return addUp(pages, waiting, day), err
}

// withWaiting returns some pages, and the charges that are in none of them yet.
func withWaiting[T any](ctx context.Context, s *Service, tenant persistence.Tenant, from persistence.Range) ([]T, []charge, error) {
	before, err := scan[T](ctx, s, tenant, from)
	for range readsMax {
		waiting, inboxErr := s.runtime.Store.Inbox(ctx, persistence.Address{Tenant: tenant, Kind: KindName, Name: KindName})
		after, scanErr := scan[T](ctx, s, tenant, from)
		if err := cmp.Or(err, inboxErr, scanErr); err != nil {
			return nil, nil, err
		}
		if reflect.DeepEqual(before, after) { // Otherwise a charge may be in both, or in neither.
			return after, chargesIn(waiting), nil
		}
		before = after
	}
	return nil, nil, errors.New("the record of usage changed at every reading; try again")
}

func chargesIn(inbox []persistence.Item) (charges []charge) {
	for _, item := range inbox {
		// One that is unreadable shows as a fault of the meter's.
		if c := (charge{}); json.Unmarshal(item.Body, &c) == nil {
			charges = append(charges, c)
		}
	}
	return charges
}

func addUp(pages []lines, waiting []charge, since string) (sum []Line) {
	all := slices.Concat(pages...)
	for _, c := range waiting {
		if c.Calls > 0 && c.Day >= since {
			all = append(all, c.Line)
		}
	}
	order := func(a, b Line) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Model, b.Model))
	}
	slices.SortFunc(all, order)
	for _, line := range all {
		if last := len(sum) - 1; last >= 0 && order(sum[last], line) == 0 {
			sum[last] = sum[last].Plus(line)
		} else {
			sum = append(sum, line)
		}
	}
	return sum
}

func scan[T any](ctx context.Context, s *Service, tenant persistence.Tenant, r persistence.Range) ([]T, error) {
	records, err := s.runtime.Store.Scan(ctx, tenant, r)
	if err != nil {
		return nil, err
	}
	return actors.DecodeAll[T](records)
}
