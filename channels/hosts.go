package channels

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Hosts is the way in to the actors that host the accounts.
type Hosts struct {
	runtime  *actors.Runtime
	store    persistence.Store
	accounts *Accounts
	group    *actors.Group[request, listen, fact, stopped]
}

// NewHosts registers channel hosts with a runtime.
func NewHosts(runtime *actors.Runtime, store persistence.Store, accounts *Accounts, deliveries *delivery.Service) *Hosts {
	hs := &Hosts{runtime: runtime, store: store, accounts: accounts}
	hs.group = actors.Register(runtime, actors.Kind[request, listen, fact, stopped]{
		Name:     KindName,
		Resident: true,
		Machine: func(address persistence.Address) actors.Machine[request, listen, fact, stopped] {
			return &host{id: address.Name, settings: accounts.find(address.Tenant, address.Name).settings, deliveries: deliveries}
		},
		Worker: func(address persistence.Address) actors.Worker[listen, fact, stopped] {
			return listener{hosts: hs, tenant: address.Tenant, account: accounts.find(address.Tenant, address.Name)}
		},
	})
	return hs
}

// Start has every account listen.
func (hs *Hosts) Start() {
	for _, id := range hs.accounts.ids() {
		hs.runtime.Rouse(persistence.Address{Tenant: persistence.DefaultTenant, Kind: KindName, Name: id})
	}
}

// idsOf returns the channels of a tenant.
func (hs *Hosts) idsOf(tenant persistence.Tenant) []string {
	if tenant != persistence.DefaultTenant {
		return nil
	}
	return hs.accounts.ids()
}

// Pairings is who waits to be let in, and who has been.
type Pairings struct {
	Requests []PairingRequest `json:"requests"`
	Paired   []Paired         `json:"paired"`
}

// Pairings lists those of all of a tenant's channels.
func (hs *Hosts) Pairings(ctx context.Context, tenant persistence.Tenant) (Pairings, error) {
	all := Pairings{Requests: []PairingRequest{}, Paired: []Paired{}}
	for _, id := range hs.idsOf(tenant) {
		values, err := hs.store.Get(ctx, tenant, persistence.SnapshotKey(KindName, id))
		if err != nil {
			return all, err
		}
		if values[0] == nil {
			continue
		}
		var state hostState
		if err := json.Unmarshal(values[0], &state); err != nil {
			return all, fmt.Errorf("read channel %s: %w", id, err)
		}
		all.Requests = append(all.Requests, unexpired(state.Requests, time.Now())...)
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
	for _, id := range hs.idsOf(tenant) {
		if err := hs.group.Offer(ctx, tenant, id, request{decision: d}); !errors.Is(err, ErrNoPairing) {
			return err
		}
	}
	return fmt.Errorf("%w: no request has that code; a code lasts an hour, and the sender gets a new one by writing again", ErrNoPairing)
}

// Revoke makes a paired sender a stranger again.
func (hs *Hosts) Revoke(ctx context.Context, tenant persistence.Tenant, channel, sender string) error {
	err := ErrNoPairing
	if hs.accounts.find(tenant, channel) != nil {
		err = hs.group.Offer(ctx, tenant, channel, request{decision: &decision{verdict: revoke, subject: sender}})
	}
	if errors.Is(err, ErrNoPairing) {
		return fmt.Errorf("%w: %q is not paired on channel %q", err, sender, channel)
	}
	return err
}
