package holdfast

import (
	"context"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/actors/updating"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Updater replaces the program that a gateway runs in.
type Updater interface {
	api.Updater
	// Report waits for the end of an update, which an earlier boot may have begun, and says how it went.
	Report(ctx context.Context, id string) string
}

// WithUpdater is what carries out `/update` and `holdfast update`. Without one they are refused.
func WithUpdater(updater Updater) Option { return func(o *options) { o.updater = updater } }

// registerUpdates returns how a session asks for an update, or nil if it cannot.
func (g *Gateway) registerUpdates(deliveries *delivery.Service) func(*actors.Writes, session.Name, *delivery.Route) {
	updater := g.options.updater
	if updater == nil {
		return nil
	}
	updating.Register(g.runtime, updating.Needs{
		Deliveries: deliveries, Report: updater.Report,
		Begin: func(id string) error {
			return updater.Begin(*g.configOf(persistence.DefaultTenant), api.UpdateOrder{ID: id})
		},
	})
	return updating.Ask
}
