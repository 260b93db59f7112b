package channels

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/quota"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// ErrNoChannel reports a channel that is not in the config.
var ErrNoChannel = errors.New("no such channel")

// gate is whether channels may start by themselves.
type gate int32

const (
	gateClosed gate = iota // the boot is not on disk yet
	gateHeld               // by the crash-loop breaker
	gateOpen
)

// Hosts is the way in to the actors that host the accounts.
type Hosts struct {
	runtime    *actors.Runtime
	accounts   *Accounts
	deliveries *delivery.Service
	quotas     *quota.Keeper
	group      *actors.Group[request, listen, fact, stopped]
	gate       atomic.Int32
	rolls      *actors.Topic[roll]
	fetches    *actors.Call[wanted, fetched]
	statuses   *actors.Call[persistence.Tenant, []Status]
}

// NewHosts registers channel hosts with a runtime.
func NewHosts(runtime *actors.Runtime, accounts *Accounts, deliveries *delivery.Service, quotas *quota.Keeper) *Hosts {
	hs := &Hosts{runtime: runtime, accounts: accounts, deliveries: deliveries, quotas: quotas}
	hs.group = actors.Register(runtime, actors.Kind[request, listen, fact, stopped]{
		Name:     KindName,
		Resident: true,
		Machine: func(address persistence.Address) actors.Machine[request, listen, fact, stopped] {
			return &host{hosts: hs, account: accounts.get(address.Tenant, address.Name)}
		},
		Worker: func(address persistence.Address) actors.Worker[listen, fact, stopped] {
			return listener{hosts: hs, account: accounts.get(address.Tenant, address.Name)}
		},
	})
	hs.listen()
	return hs
}

// Apply puts a plan into effect. Only channels whose connection has changed reconnect.
func (hs *Hosts) Apply(ctx context.Context, plan Plan) {
	for _, a := range hs.accounts.configured(plan.tenant) {
		if plan.wirings[a.id] == nil {
			a.wiring.Store(nil)
			hs.rouse(a)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(plan.wirings)) {
		a := hs.accounts.get(plan.tenant, id)
		if a.paired.Load() == nil {
			// Sessions may resume before the host has loaded. If this fails, so does the host, and says why.
			if state, err := hs.stateOf(ctx, a); err == nil {
				a.paired.Store(&state.Paired)
			}
		}
		a.wiring.Store(plan.wirings[id])
		hs.rouse(a)
	}
}

func (hs *Hosts) stateOf(ctx context.Context, a *account) (state hostState, err error) {
	_, err = actors.Read(ctx, hs.runtime.Store, a.tenant, persistence.SnapshotKey(KindName, a.id), &state)
	return state, err
}

func (hs *Hosts) rouse(a *account) {
	if gate(hs.gate.Load()) != gateClosed {
		hs.runtime.Rouse(persistence.Address{Tenant: a.tenant, Kind: KindName, Name: a.id})
	}
}

// Start has every channel listen, but those that the operator has stopped. While
// they are held, only those that the operator starts do.
func (hs *Hosts) Start(held bool) {
	state := gateOpen
	if held {
		state = gateHeld
	}
	hs.gate.Store(int32(state))
	for _, tenant := range hs.accounts.tenants() {
		hs.Rouse(tenant)
	}
}

// Rouse has the channels of a tenant that has just been let in listen.
func (hs *Hosts) Rouse(tenant persistence.Tenant) {
	for _, a := range hs.accounts.configured(tenant) {
		hs.rouse(a)
	}
}

// Switch starts a channel, in spite of the breaker too, or stops it until it is
// started again. A stop outlasts restarts, and replies wait through it.
func (hs *Hosts) Switch(ctx context.Context, tenant persistence.Tenant, id string, on bool) error {
	a := hs.find(tenant, id)
	if a == nil {
		return fmt.Errorf("%w as %q; `holdfast channels` lists them", ErrNoChannel, id)
	}
	a.forced.Store(on)
	return hs.group.Offer(ctx, tenant, a.id, request{switchOn: &on})
}

// find returns a configured channel, or nil. Unlike [Accounts.get] it adds none.
func (hs *Hosts) find(tenant persistence.Tenant, id string) *account {
	for _, a := range hs.accounts.configured(tenant) {
		if strings.EqualFold(a.id, id) {
			return a
		}
	}
	return nil
}
