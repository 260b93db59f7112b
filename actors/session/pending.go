package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// ErrNoTurn reports a turn that the session never had, or whose result has expired.
var ErrNoTurn = errors.New("no such turn")

// recheckGap is how often a watcher looks in the store, for what an actor
// committed and then failed before it could announce.
const recheckGap = 3 * time.Second

// Pending is a handle on an API turn. It must be closed.
type Pending struct {
	Session Name
	// Result is where the turn stood when it was last looked at.
	Result Result
	// Joined says that an earlier request started the turn.
	Joined bool

	service *Service
	watch   *watch
}

func (s *Service) follow(tenant persistence.Tenant, name Name, turn string, drafts, early bool) *Pending {
	return &Pending{
		Session: name,
		Result:  Result{Turn: turn, End: agent.End{Status: agent.TurnPending}},
		service: s,
		watch:   s.hub.watch(topic{tenant, name}, drafts, early),
	}
}

// Find returns a handle on a turn that an API caller submitted.
func (s *Service) Find(ctx context.Context, tenant persistence.Tenant, name Name, turn string, drafts bool) (*Pending, error) {
	pending := s.follow(tenant, name, turn, drafts, false)
	pending.Joined = true
	if err := pending.reload(ctx); err != nil {
		pending.Close()
		return nil, err
	}
	return pending, nil
}

func (p *Pending) reload(ctx context.Context) error {
	found, err := actors.Read(ctx, p.service.runtime.Store, p.watch.topic.tenant, resultKey(p.Session, p.Result.Turn), &p.Result)
	if err == nil && !found {
		return fmt.Errorf("%w in this session; results are kept for 7 days", ErrNoTurn)
	}
	return err
}

// Wait returns once the turn has ended and Result says how, or with ctx's error.
// It passes the turn's events, as they come, to each if that is not nil. It may
// be called again.
func (p *Pending) Wait(ctx context.Context, each func([]Event)) error {
	recheck := time.NewTicker(recheckGap)
	defer recheck.Stop()

	for p.Result.Status == agent.TurnPending {
		var stale bool
		select {
		case <-p.watch.ready:
			stale = p.consume(each)
		case <-recheck.C:
			stale = true
		case <-ctx.Done():
			if p.consume(each); p.Result.Status == agent.TurnPending {
				return ctx.Err()
			}
		}
		if stale && p.Result.Status == agent.TurnPending {
			if err := p.reload(context.WithoutCancel(ctx)); err != nil { // The turn may have just ended.
				return err
			}
		}
	}
	return nil
}

func (p *Pending) consume(each func([]Event)) (lagged bool) {
	events, lagged := p.service.hub.take(p.watch)
	own := events[:0]
	for _, event := range events {
		switch {
		case event.Draft != nil && event.Draft.Turn == p.Result.Turn:
			own = append(own, event)
		case event.Entry != nil && concerns(event.Entry, p.Result.Turn):
			own = append(own, event)
			if event.Entry.End != nil {
				p.Result = resultOf(p.Result.Turn, event.Entry)
			}
		}
	}
	if each != nil && len(own) > 0 {
		each(own)
	}
	return lagged
}

func concerns(entry *agent.Entry, input string) bool {
	return entry.Turn == input || (entry.End != nil && slices.Contains(entry.End.Joined, input))
}

// Close lets go of the turn, which runs on.
func (p *Pending) Close() { p.service.hub.unwatch(p.watch) }
