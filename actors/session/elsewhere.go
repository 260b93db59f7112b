package session

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/quota"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	// doubtPatience is how long a submission waits to learn what became of it on a node that went silent.
	doubtPatience = 15 * time.Second
	doubtPoll     = 100 * time.Millisecond
	// touchGap is how far a search can be behind the sessions on other nodes.
	touchGap = 200 * time.Millisecond
)

// elsewhere is how sessions are reached on other nodes.
type elsewhere struct {
	submissions *actors.Call[handed, reception]
	orders      *actors.Call[order, struct{}]
	touches     *actors.Topic[[]Name]

	touching sync.Mutex
	touched  map[Name]bool // the operator's sessions that its home has yet to hear of
}

// handed is a submission, with the phase of the node that its caller is on.
type handed struct {
	Submission
	Phase actors.Phase
}

// reception is what came of one. A quota's refusal is in it, since an error crosses as text.
type reception struct {
	Earlier  *admitted       `json:"earlier,omitempty"`
	Exceeded *quota.Exceeded `json:"exceeded,omitempty"`
}

// order is a command for a session or, without one, its deletion.
type order struct {
	Tenant  persistence.Tenant
	Session Name
	Input   *Input
}

func (s *Service) listen() {
	refusals := []error{ErrKeyReused, ErrNoTurn, ErrTombstoned, ErrQueueFull, ErrNoAgent, ErrNoSession, ErrBusy}
	s.submissions = actors.NewCall(s.runtime, "session submit", func(ctx context.Context, h handed) (v reception, err error) {
		v.Earlier, err = s.accept(ctx, h)
		v.Exceeded, _ = errors.AsType[*quota.Exceeded](err)
		return v, err
	}, refusals...)
	s.orders = actors.NewCall(s.runtime, "session order", func(ctx context.Context, o order) (struct{}, error) {
		return struct{}{}, s.sessions.Offer(ctx, o.Tenant, string(o.Session), message{Input: o.Input, delete: o.Input == nil})
	}, refusals...)
	s.touches = actors.NewTopic(s.runtime, "session touch", func(_ persistence.NodeID, names []Name) {
		s.directories.mark(persistence.DefaultTenant, names...)
	})
	if s.runtime.Cluster != nil {
		s.hub.bridge, s.touched = newBridge(s.runtime, &s.hub), map[Name]bool{}
	}
}

func (s *Service) order(ctx context.Context, o order) error {
	_, err := s.orders.At(ctx, s.runtime.ShardOf(topic{o.Tenant, o.Session}.address()), o)
	return err
}

// hand is [Service.accept] on the node that runs the session.
func (s *Service) hand(ctx context.Context, h handed, w *watch) (earlier *admitted, _ error) {
	shard := s.runtime.ShardOf(w.topic.address())
	err := s.runtime.Reach(ctx, shard, func(holder persistence.NodeID) (err error) {
		if holder == 0 {
			earlier, err = s.accept(ctx, h)
			return err
		}
		s.hub.bridge.subscribe(w, holder, true)
		v, err := s.submissions.Ask(ctx, holder, shard, h)
		switch earlier = v.Earlier; {
		case v.Exceeded != nil:
			return v.Exceeded
		case errors.Is(err, actors.ErrUnanswered), errors.Is(err, persistence.ErrFenced), errors.Is(err, persistence.ErrUnavailable):
			return s.settleDoubt(ctx, &h.Submission, shard, holder)
		}
		return err
	})
	return earlier, err
}

// settleDoubt returns nil if a submission was stored by a node that did not say so, and
// [actors.ErrMoved] once that node no longer can store it.
func (s *Service) settleDoubt(ctx context.Context, sub *Submission, shard persistence.Shard, asked persistence.NodeID) error {
	for giveUp := time.Now().Add(doubtPatience); time.Now().Before(giveUp); {
		holder := s.runtime.Cluster.Holder(shard) // Before the read, which then sees all that the other has committed.
		stored, err := s.runtime.Store.Get(ctx, sub.Tenant, resultKey(sub.Session, sub.Input.Turn))
		switch {
		case err != nil:
		case stored[0] != nil:
			return nil
		case holder != 0 && holder != asked:
			return actors.ErrMoved
		}
		select {
		case <-time.After(doubtPoll):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return actors.ErrUnanswered
}

// touch says that a session has committed a change.
func (s *Service) touch(tenant persistence.Tenant, name Name) {
	if s.runtime.Holds(actors.Home(tenant)) {
		s.directories.mark(tenant, name)
	} else if tenant == persistence.DefaultTenant {
		s.touching.Lock()
		defer s.touching.Unlock()
		s.touched[name] = true
	}
}

// KeepInTouch serves a node's watchers of other nodes' sessions, and their searches, until ctx ends.
func (s *Service) KeepInTouch(ctx context.Context) {
	var keeping sync.WaitGroup
	defer keeping.Wait()
	keeping.Go(func() { s.hub.bridge.keep(ctx) })

	tick := time.NewTicker(touchGap)
	defer tick.Stop()
	for changed := s.runtime.Cluster.Changed(); ; {
		select {
		case <-tick.C:
			s.sendTouches()
		case <-changed:
			changed = s.runtime.Cluster.Changed()
			s.Forget(persistence.DefaultTenant) // A node that has gone may not have told of its last changes.
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) sendTouches() {
	s.touching.Lock()
	names := slices.Collect(maps.Keys(s.touched))
	clear(s.touched)
	s.touching.Unlock()
	if len(names) > 0 {
		s.touches.TellHolder(actors.Home(persistence.DefaultTenant), names)
	}
}
