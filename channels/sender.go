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
	if a := as.find(tenant, channel); a != nil {
		return a.adapter.Split(markdown)
	}
	return nil
}

// Clear implements [delivery.Sender].
func (as *Accounts) Clear(ctx context.Context, tenant persistence.Tenant, route delivery.Route) bool {
	a := as.find(tenant, route.Channel)
	return a.await(ctx) && (!a.settings.Paced() || a.pacer.wait(ctx, route.Chat, a.adapter.Rates(route.Chat)))
}

// Send implements [delivery.Sender].
func (as *Accounts) Send(ctx context.Context, tenant persistence.Tenant, out delivery.Outbound) delivery.Outcome {
	a := as.find(tenant, out.Route.Channel)
	if a == nil {
		return delivery.Outcome{Status: delivery.Wait}
	}
	return a.adapter.Send(ctx, out)
}

// Settle implements [delivery.Sender].
func (as *Accounts) Settle(ctx context.Context, tenant persistence.Tenant, out delivery.Outbound) delivery.Outcome {
	a := as.find(tenant, out.Route.Channel)
	if a == nil {
		return delivery.Outcome{Status: delivery.Unknown}
	}
	settler, ok := a.adapter.(Settler)
	if !ok {
		return delivery.Outcome{Status: delivery.Unknown}
	}
	patience, cancel := context.WithTimeout(ctx, settlePatience)
	defer cancel()
	if !a.await(patience) {
		return delivery.Outcome{Status: delivery.Wait, After: settlePatience}
	}
	return settler.Settle(ctx, out)
}

// Gesture implements [delivery.Sender].
func (as *Accounts) Gesture(ctx context.Context, tenant persistence.Tenant, route delivery.Route, text string) delivery.Outcome {
	a := as.find(tenant, route.Channel)
	switch {
	case !a.await(ctx), a.settings.Paced() && !a.pacer.spare(route.Chat, a.adapter.Rates(route.Chat), text != ""):
		return delivery.Outcome{Status: delivery.Transient, Reason: "the account has no room for it now"}
	case text == "":
		return a.adapter.Typing(ctx, route)
	}
	return a.adapter.Send(ctx, delivery.Outbound{Route: route, Part: delivery.Part{Text: text}})
}
