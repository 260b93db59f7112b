package channels

import (
	"context"
	"errors"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// The operator's sessions run on every node, and its channels on one. This is what the
// sessions need of them.

const statusPatience = 2 * time.Second

// roll is who is paired on one of the operator's channels.
type roll struct {
	Channel string   `json:"channel"`
	Paired  []Paired `json:"paired"`
}

type wanted struct {
	Tenant     persistence.Tenant `json:"tenant"`
	Channel    string             `json:"channel"`
	Attachment agent.Attachment   `json:"attachment"`
}

type fetched struct {
	Data    []byte      `json:"data,omitempty"`
	Refusal *FetchError `json:"refusal,omitempty"`
}

func (hs *Hosts) listen() {
	hs.rolls = actors.NewTopic(hs.runtime, "pairings", func(_ persistence.NodeID, r roll) {
		if a := hs.find(persistence.DefaultTenant, r.Channel); a != nil && !hs.atHome() {
			a.paired.Store(&r.Paired)
		}
	})
	hs.runtime.OnRefresh(hs.readRolls)
	hs.statuses = actors.NewCall(hs.runtime, "channel statuses", func(_ context.Context, tenant persistence.Tenant) ([]Status, error) {
		return hs.accounts.Statuses(tenant), nil
	})
	hs.fetches = actors.NewCall(hs.runtime, "fetch", func(ctx context.Context, w wanted) (f fetched, err error) {
		if f.Data, err = hs.accounts.Fetch(ctx, w.Tenant, w.Channel, w.Attachment); err != nil {
			passing, ok := errors.AsType[interface {
				error
				Temporary() bool
			}](err)
			f.Refusal = &FetchError{Reason: err.Error(), Passing: ok && passing.Temporary()}
		}
		return f, nil
	})
}

func (hs *Hosts) atHome() bool { return hs.runtime.Holds(actors.Home(persistence.DefaultTenant)) }

// readRolls makes up for one that was lost. What was heard during the read is newer, and stays.
func (hs *Hosts) readRolls(ctx context.Context) error {
	for _, a := range hs.accounts.configured(persistence.DefaultTenant) {
		if hs.atHome() {
			break
		}
		before := a.paired.Load()
		if state, err := hs.stateOf(ctx, a); err == nil {
			a.paired.CompareAndSwap(before, &state.Paired)
		} else if errors.Is(err, persistence.ErrUnavailable) {
			return err
		}
	}
	return nil
}

// Fetch is [Accounts.Fetch] on the node where the channel is connected.
func (hs *Hosts) Fetch(ctx context.Context, tenant persistence.Tenant, channel string, attachment agent.Attachment) ([]byte, error) {
	if hs.runtime.Holds(actors.Home(tenant)) {
		return hs.accounts.Fetch(ctx, tenant, channel, attachment)
	}
	switch f, err := hs.fetches.At(ctx, actors.Home(tenant), wanted{tenant, channel, attachment}); {
	case err != nil:
		return nil, FetchError{Reason: "the channel that it came by is not connected", Passing: true}
	case f.Refusal != nil:
		return nil, *f.Refusal
	default:
		return f.Data, nil
	}
}

// Statuses is [Accounts.Statuses] on the node where the channels are connected, if that answers soon.
func (hs *Hosts) Statuses(ctx context.Context, tenant persistence.Tenant) []Status {
	own := hs.accounts.Statuses(tenant)
	if len(own) == 0 || hs.runtime.Holds(actors.Home(tenant)) {
		return own
	}
	ctx, cancel := context.WithTimeout(ctx, statusPatience)
	defer cancel()
	if theirs, err := hs.statuses.At(ctx, actors.Home(tenant), tenant); err == nil {
		return theirs
	}
	for i := range own {
		own[i].Health = Health{State: Connecting, Detail: "no node that has the channels has answered; see `holdfast cluster status`"}
	}
	return own
}

// Left says that a tenant's channels have gone to another node, so none counts as connected here.
func (hs *Hosts) Left(tenant persistence.Tenant) {
	for _, a := range hs.accounts.configured(tenant) {
		a.report(context.Background(), Health{State: Connecting})
	}
}
