package tenants

import (
	"context"
	"errors"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// orders are the changes that any node can ask for, and that the one with the tenant's home makes.
type orders struct {
	applyOrder     order[application, Outcome]
	stateOrder     order[State, none]
	addKeyOrder    order[storedKey, none]
	revokeKeyOrder order[string, none]
	browserOrder   order[browserEdit, none]
}

type (
	none            struct{}
	order[Q, A any] func(context.Context, persistence.Tenant, Q) (A, error)
)

type request[Q any] struct {
	Tenant persistence.Tenant `json:"tenant"`
	Body   Q                  `json:"body"`
}

// response has settings' problems beside the error, which crosses as text.
type response[A any] struct {
	Body    A             `json:"body"`
	Invalid *config.Error `json:"invalid,omitempty"`
}

func (r *Registry) takeOrders() {
	r.applyOrder = newOrder(r, "apply", r.apply)
	r.stateOrder = newOrder(r, "state", answerless(r.bring))
	r.addKeyOrder = newOrder(r, "add key", answerless(r.addKey))
	r.revokeKeyOrder = newOrder(r, "revoke key", answerless(r.revokeKey))
	r.browserOrder = newOrder(r, "browser", answerless(r.editBrowsers))
}

func newOrder[Q, A any](r *Registry, name string, do order[Q, A]) order[Q, A] {
	if r.runtime.Cluster == nil {
		return do
	}
	call := actors.NewCall(r.runtime, "tenant "+name, func(ctx context.Context, q request[Q]) (a response[A], err error) {
		a.Body, err = do(ctx, q.Tenant, q.Body)
		a.Invalid, _ = errors.AsType[*config.Error](err)
		return a, err
	}, ErrNoTenant, ErrConflict, ErrOperatorOnly, ErrNoKey)

	return func(ctx context.Context, tenant persistence.Tenant, body Q) (A, error) {
		r.awaitCluster(ctx)
		a, err := call.At(ctx, actors.Home(persistence.Tenant(strings.ToLower(string(tenant)))), request[Q]{tenant, body})
		if a.Invalid != nil {
			err = a.Invalid
		}
		return a.Body, err
	}
}

func answerless[Q any](do func(context.Context, persistence.Tenant, Q) error) order[Q, none] {
	return func(ctx context.Context, tenant persistence.Tenant, q Q) (none, error) {
		return none{}, do(ctx, tenant, q)
	}
}

// application is an [Application] that can cross between nodes, its settings as the text that is stored.
type application struct {
	Settings         settingsText
	ByTenant, DryRun bool
}

type settingsText struct {
	settings config.Tenant
	invalid  error
}

func (s settingsText) MarshalText() ([]byte, error) { return s.settings.Text(), nil }

func (s *settingsText) UnmarshalText(text []byte) error {
	s.settings, s.invalid = config.ParseTenant(text)
	return nil
}
