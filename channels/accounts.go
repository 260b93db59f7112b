package channels

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Accounts holds the adapter of every configured channel. It is the
// [delivery.Sender] that replies go out through.
type Accounts struct {
	byID map[string]*account
}

// account is one channel, as this process has it.
type account struct {
	id       string
	settings config.Channel
	adapter  Adapter
	log      logrus.FieldLogger
	pacer    pacer

	mu     sync.Mutex
	health Health
	ready  chan struct{} // closed while replies can go out
}

// NewAccounts makes an adapter for each channel, with the factory for its type.
func NewAccounts(channels map[string]config.Channel, factories map[string]Factory, log logrus.FieldLogger) (*Accounts, error) {
	accounts := &Accounts{byID: map[string]*account{}}
	for id, settings := range channels {
		log := log.WithFields(logrus.Fields{"subsystem": "channel", "channel": id})
		adapter, err := factories[settings.Type](settings, log)
		if err != nil {
			return nil, fmt.Errorf("channels.%s: %w", id, err)
		}
		accounts.byID[id] = &account{
			id: id, settings: settings, adapter: adapter, log: log,
			health: Health{State: Connecting}, ready: make(chan struct{}),
		}
	}
	return accounts, nil
}

// find returns a tenant's account, or nil. The config file defines only the default tenant's.
func (as *Accounts) find(tenant persistence.Tenant, id string) *account {
	if tenant != persistence.DefaultTenant {
		return nil
	}
	return as.byID[id]
}

func (as *Accounts) ids() []string { return slices.Sorted(maps.Keys(as.byID)) }

// Status is how one channel stands.
type Status struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	Health
}

// Statuses describes every channel, in the order of their ids.
func (as *Accounts) Statuses() []Status {
	statuses := []Status{}
	for _, id := range as.ids() {
		a := as.byID[id]
		a.mu.Lock()
		statuses = append(statuses, Status{ID: id, Type: a.settings.Type, Health: a.health})
		a.mu.Unlock()
	}
	return statuses
}

func (s State) sends() bool { return s == Up || s == Degraded }

func (a *account) report(health Health) {
	a.mu.Lock()
	defer a.mu.Unlock()
	was := a.health
	a.health = health

	switch {
	case health.State.sends() && !was.State.sends():
		close(a.ready)
	case !health.State.sends() && was.State.sends():
		a.ready = make(chan struct{})
	}
	switch {
	case health.State == was.State:
	case health.State == Up:
		a.log.Info("the channel is up")
	case health.State != Connecting:
		a.log.WithField("detail", health.Detail).Warn("the channel is " + string(health.State))
	}
}

// await waits until replies can go out, and reports false if ctx ends first. An
// account that is not configured is never ready, so its replies wait for it to return.
func (a *account) await(ctx context.Context) bool {
	var ready chan struct{}
	if a != nil {
		a.mu.Lock()
		ready = a.ready
		a.mu.Unlock()
	}
	select {
	case <-ready:
		return true
	case <-ctx.Done():
		return false
	}
}
