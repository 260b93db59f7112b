package cron

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/guardian"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// catchingUpMax is how many late runs start within one stagger.
const catchingUpMax = 5

// Service is the way in to jobs from outside the actors.
type Service struct {
	runtime    *actors.Runtime
	guardian   *guardian.Guardian
	deliveries *delivery.Service
	config     func(persistence.Tenant) *config.Config

	jobs    *actors.Group[message, none, fact, none]
	catchUp *actors.Slots
	adding  turnstiles
}

// New registers jobs with a runtime. Config returns the one in effect for a tenant.
func New(runtime *actors.Runtime, guardian *guardian.Guardian, deliveries *delivery.Service, config func(persistence.Tenant) *config.Config) *Service {
	s := &Service{runtime: runtime, guardian: guardian, deliveries: deliveries, config: config, catchUp: actors.NewSlots(catchingUpMax, nil)}
	s.jobs = actors.Register(runtime, actors.Kind[message, none, fact, none]{
		Name: KindName,
		Machine: func(address persistence.Address) actors.Machine[message, none, fact, none] {
			return &machine{service: s, id: address.Name}
		},
		Worker: func(address persistence.Address) actors.Worker[none, fact, none] { return worker{s, address} },
	})
	return s
}

// newJob returns a job that is yet to be stored. Access is its creator's.
func newJob(spec Spec, creator Creator, now time.Time, cfg *config.Config, access config.Access) (*job, error) {
	c, err := define(Definition{}, spec, now, cfg, access)
	j := &job{Definition: Definition{Missed: MissedLatest, Overlap: OverlapSkip}, Creator: creator, Created: now}
	j.apply(c)
	return j, err
}

// Add stores a job for an owner, and returns once it is on disk.
func (s *Service) Add(ctx context.Context, tenant persistence.Tenant, creator Creator, spec Spec) (Job, error) {
	now, cfg := s.runtime.Scheduler.Now(), s.config(tenant)
	j, err := newJob(spec, creator, now, cfg, cfg.Agents[creator.Agent].Access)
	if err != nil {
		return Job{}, err
	}
	if cfg.Tenancy != nil {
		defer s.adding.lock(tenant)()
	}
	if err := cmp.Or(s.runtime.Ready(), s.checkRoom(ctx, tenant)); err != nil {
		return Job{}, err
	}
	id := newJobID(s.runtime.Scheduler.NewID(now))
	view := j.view(id) // From here on the job is its actor's.
	return view, s.jobs.Offer(ctx, tenant, id, message{Create: j})
}

// Edit changes what a spec gives of a job, for an owner.
func (s *Service) Edit(ctx context.Context, tenant persistence.Tenant, id string, spec Spec) (Job, error) {
	j, err := s.load(ctx, tenant, id)
	if err != nil {
		return Job{}, err
	}
	cfg := s.config(tenant)
	c, err := define(j.Definition, spec, s.runtime.Scheduler.Now(), cfg, cfg.Agents[j.Agent].Access)
	if err != nil {
		return Job{}, err
	}
	return s.order(ctx, tenant, id, message{Edit: &c})
}

// Pause stops a job's schedule. A run that is going goes on.
func (s *Service) Pause(ctx context.Context, tenant persistence.Tenant, id string) (Job, error) {
	return s.order(ctx, tenant, id, message{Action: pause})
}

// Resume starts a job's schedule again, from now.
func (s *Service) Resume(ctx context.Context, tenant persistence.Tenant, id string) (Job, error) {
	return s.order(ctx, tenant, id, message{Action: resume})
}

// Run starts a run now, beside the schedule.
func (s *Service) Run(ctx context.Context, tenant persistence.Tenant, id string) (Job, error) {
	return s.order(ctx, tenant, id, message{Action: runNow})
}

// Remove deletes a job and its history, and cancels any run.
func (s *Service) Remove(ctx context.Context, tenant persistence.Tenant, id string) error {
	if _, err := s.load(ctx, tenant, id); err != nil {
		return err
	}
	return s.jobs.Offer(ctx, tenant, id, message{Action: remove})
}

func (s *Service) order(ctx context.Context, tenant persistence.Tenant, id string, m message) (Job, error) {
	_, err := s.load(ctx, tenant, id) // So that no actor is spawned for a slip in typing.
	if err == nil {
		err = s.jobs.Offer(ctx, tenant, id, m)
	}
	if err != nil {
		return Job{}, err
	}
	return s.Get(ctx, tenant, id)
}

func (s *Service) load(ctx context.Context, tenant persistence.Tenant, id string) (*job, error) {
	var stored snapshot
	if _, err := actors.Read(ctx, s.runtime.Store, tenant, persistence.SnapshotKey(KindName, id), &stored); err != nil {
		return nil, err
	}
	if stored.Job == nil {
		return nil, fmt.Errorf("%w as %q", ErrNoJob, id)
	}
	return stored.Job, nil
}
