package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/holdfast-gateway/holdfast/actors/meter"
	"github.com/holdfast-gateway/holdfast/agent"
)

// Usage is what a tenant's model calls have used.
type Usage struct {
	Today agent.Usage  `json:"today"`
	Month agent.Usage  `json:"month"`
	Caps  []meter.Cap  `json:"caps"`
	Lines []meter.Line `json:"lines" doc:"One for each day, agent and model, oldest first."`
}

func (r routes) usageRoutes() {
	route(r, readers(), atHome, http.MethodGet, "/usage", "get-usage", "Report tokens and cost by day, agent and model", r.getUsage)
	route(r, readers(), atHome, http.MethodGet, "/usage/series", "get-series", "Report turns, their times and spending, by the hour or the day", r.getSeries)
}

type seriesInput struct {
	Span string `query:"span" enum:"day,month" default:"day" doc:"The last 24 hours, or the last 30 days."`
}

func (r routes) getSeries(ctx context.Context, who caller, in *seriesInput) (*body[meter.Series], error) {
	series, err := r.Meter.Series(ctx, who.tenant, meter.Span(in.Span))
	return &body[meter.Series]{series}, err
}

type usageInput struct {
	Since string `query:"since" format:"date" doc:"The first day to list. The default is the first of this month."`
}

func (r routes) getUsage(ctx context.Context, who caller, in *usageInput) (*body[Usage], error) {
	tally, err := r.Meter.Open(ctx, who.tenant)
	if err != nil {
		return nil, err
	}
	usage := Usage{Caps: append([]meter.Cap{}, tally.Caps()...)}
	usage.Today, usage.Month = tally.Used()
	lines, err := r.Meter.Since(ctx, who.tenant, cmp.Or(in.Since, r.Meter.MonthStart(who.tenant)))
	usage.Lines = append([]meter.Line{}, lines...)
	return &body[Usage]{usage}, err
}
