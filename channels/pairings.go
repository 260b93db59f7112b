package channels

import (
	"context"
	"errors"
	"fmt"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Pairings is who waits to be let in, and who has been.
type Pairings struct {
	Requests []PairingRequest `json:"requests"`
	Paired   []Paired         `json:"paired"`
}

// Pairings lists those of all of a tenant's channels.
func (hs *Hosts) Pairings(ctx context.Context, tenant persistence.Tenant) (Pairings, error) {
	all := Pairings{Requests: []PairingRequest{}, Paired: []Paired{}}
	for _, a := range hs.accounts.configured(tenant) {
		state, err := hs.stateOf(ctx, a)
		if err != nil {
			return all, err
		}
		all.Requests = append(all.Requests, unexpired(state.Requests, hs.runtime.Scheduler.Now())...)
		all.Paired = append(all.Paired, state.Paired...)
	}
	return all, nil
}

// Approve lets in the stranger who was given a code. With no role, the first on
// a channel that has no owners becomes its owner, and later ones members.
func (hs *Hosts) Approve(ctx context.Context, tenant persistence.Tenant, code string, role config.Role) (Paired, error) {
	d := &decision{verdict: approve, subject: code, role: role}
	if err := hs.decideRequest(ctx, tenant, d); err != nil {
		return Paired{}, err
	}
	return d.paired, nil
}

// Deny drops the request that has a code.
func (hs *Hosts) Deny(ctx context.Context, tenant persistence.Tenant, code string) error {
	return hs.decideRequest(ctx, tenant, &decision{verdict: deny, subject: code})
}

func (hs *Hosts) decideRequest(ctx context.Context, tenant persistence.Tenant, d *decision) error {
	for _, a := range hs.accounts.configured(tenant) {
		if err := hs.group.Offer(ctx, tenant, a.id, request{decision: d}); !errors.Is(err, ErrNoPairing) {
			return err
		}
	}
	return fmt.Errorf("%w: no request has that code; a code lasts an hour, and the sender gets a new one by writing again", ErrNoPairing)
}

// Revoke makes a paired sender a stranger again. Their turns end at the next step.
func (hs *Hosts) Revoke(ctx context.Context, tenant persistence.Tenant, channel, sender string) error {
	err := ErrNoPairing
	if a := hs.find(tenant, channel); a != nil {
		err = hs.group.Offer(ctx, tenant, a.id, request{decision: &decision{verdict: revoke, subject: sender}})
	}
	if errors.Is(err, ErrNoPairing) {
		return fmt.Errorf("%w: %q is not paired on channel %q", err, sender, channel)
	}
	return err
}
