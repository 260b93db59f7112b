package channels

import (
	"context"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// settlePatience is how long one try to settle a send waits for its account.
const settlePatience = 2 * time.Second

var _ delivery.Sender = (*Accounts)(nil)

// Split implements [delivery.Sender].
func (as *Accounts) Split(tenant persistence.Tenant, channel, markdown string) []delivery.Part {
	if wired := as.get(tenant, channel).wiring.Load(); wired != nil {
		return wired.adapter.Split(markdown)
	}
	return nil
}

// Clear implements [delivery.Sender].
func (as *Accounts) Clear(ctx context.Context, tenant persistence.Tenant, route delivery.Route) bool {
	a := as.get(tenant, route.Channel)
	wired := a.await(ctx)
	return wired != nil && (!wired.settings.Paced() || a.pacer.wait(ctx, route.Chat, wired.adapter.Rates(route.Chat)))
}

// Send implements [delivery.Sender].
func (as *Accounts) Send(ctx context.Context, tenant persistence.Tenant, out delivery.Outbound) delivery.Outcome {
	wired := as.get(tenant, out.Route.Channel).wiring.Load()
	if wired == nil {
		return delivery.Outcome{Status: delivery.Wait}
	}
	return wired.adapter.Send(ctx, out)
}

// Settle implements [delivery.Sender].
func (as *Accounts) Settle(ctx context.Context, tenant persistence.Tenant, out delivery.Outbound) delivery.Outcome {
	a := as.get(tenant, out.Route.Channel)
	var settler Settler
	if wired := a.wiring.Load(); wired != nil {
		settler, _ = wired.adapter.(Settler)
	}
	if settler == nil {
		return delivery.Outcome{Status: delivery.Unknown}
	}

	patience, cancel := context.WithTimeout(ctx, settlePatience)
	defer cancel()
	if a.await(patience) == nil {
		return delivery.Outcome{Status: delivery.Wait, After: settlePatience}
	}
	return settler.Settle(ctx, out)
}

// Gesture implements [delivery.Sender].
func (as *Accounts) Gesture(ctx context.Context, tenant persistence.Tenant, route delivery.Route, text string) delivery.Outcome {
	a := as.get(tenant, route.Channel)
	switch wired := a.await(ctx); {
	case wired == nil, wired.settings.Paced() && !a.pacer.spare(route.Chat, wired.adapter.Rates(route.Chat), text != ""):
		return delivery.Outcome{Status: delivery.Transient, Reason: "the account has no room for it now"}
	case text == "":
		return wired.adapter.Typing(ctx, route)
	default:
		return wired.adapter.Send(ctx, delivery.Outbound{Route: route, Part: delivery.Part{Text: text}})
	}
}
