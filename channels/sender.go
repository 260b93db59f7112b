package channels

import (
	"context"
	"fmt"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// settlePatience is how long one try to settle a send waits for its account.
const settlePatience = 2 * time.Second

var _ delivery.Sender = (*Accounts)(nil)

// Split implements [delivery.Sender].
func (as *Accounts) Split(tenant persistence.Tenant, channel, markdown string) []delivery.Part {
	a := as.get(tenant, channel)
	if wired := a.wiring.Load(); wired != nil {
		return a.split(wired.adapter, markdown)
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
	a := as.get(tenant, out.Route.Channel)
	wired := a.wiring.Load()
	if wired == nil {
		return delivery.Outcome{Status: delivery.Wait}
	}
	a.sending.Add(1)
	defer a.sending.Add(-1)
	if out.Part.File == nil {
		out.Part.Text = marked(wired.adapter, out.Part.Text) // A lane's own notices have not been split.
		return a.call("Send", func() delivery.Outcome { return wired.adapter.Send(ctx, out) })
	}
	if sender, ok := wired.adapter.(FileSender); ok {
		return a.call("SendFile", func() delivery.Outcome { return sender.SendFile(ctx, out) })
	}
	return inWords(wired.adapter, out.Part.File)
}

// inWords replaces a file, for an adapter that sends none.
func inWords(adapter Adapter, file *delivery.File) delivery.Outcome {
	return delivery.Outcome{
		Status:  delivery.Reshaped,
		Reason:  "this channel cannot send files",
		Instead: adapter.Split(fmt.Sprintf("I have a file for you, %q, but I cannot send files in this chat.", file.Name)),
	}
}

// Settle implements [delivery.Sender].
func (as *Accounts) Settle(ctx context.Context, tenant persistence.Tenant, out delivery.Outbound) delivery.Outcome {
	a := as.get(tenant, out.Route.Channel)
	var settler Settler
	wired := a.wiring.Load()
	if wired != nil {
		settler, _ = wired.adapter.(Settler)
		if _, sendsFiles := wired.adapter.(FileSender); out.Part.File != nil && !sendsFiles {
			return inWords(wired.adapter, out.Part.File)
		}
	}
	if settler == nil {
		return delivery.Outcome{Status: delivery.Unknown}
	}

	patience, cancel := context.WithTimeout(ctx, settlePatience)
	defer cancel()
	if a.await(patience) == nil {
		return delivery.Outcome{Status: delivery.Wait, After: settlePatience}
	}
	out.Part.Text = marked(wired.adapter, out.Part.Text)
	return a.call("Settle", func() delivery.Outcome { return settler.Settle(ctx, out) })
}

// Gesture implements [delivery.Sender].
func (as *Accounts) Gesture(ctx context.Context, tenant persistence.Tenant, route delivery.Route, text string) delivery.Outcome {
	a := as.get(tenant, route.Channel)
	if text == "" {
		defer a.pacer.typing.Add(-1)
		if a.pacer.typing.Add(1) > typingMax {
			return delivery.Outcome{Status: delivery.Transient, Reason: "the account has no room for it now"}
		}
	}
	switch wired := a.await(ctx); {
	case wired == nil, wired.settings.Paced() && !a.pacer.spare(route.Chat, wired.adapter.Rates(route.Chat), text != ""):
		return delivery.Outcome{Status: delivery.Transient, Reason: "the account has no room for it now"}
	case text == "":
		return a.call("Typing", func() delivery.Outcome { return wired.adapter.Typing(ctx, route) })
	default:
		out := delivery.Outbound{Route: route, Part: delivery.Part{Text: text}}
		return a.call("Send", func() delivery.Outcome { return wired.adapter.Send(ctx, out) })
	}
}

// Preview implements [delivery.Sender].
func (as *Accounts) Preview(ctx context.Context, tenant persistence.Tenant, draft delivery.Draft) delivery.Outcome {
	a := as.get(tenant, draft.Route.Channel)
	wired := a.wiring.Load()
	if wired == nil {
		return delivery.Outcome{Status: delivery.Permanent, Reason: "the channel is not in the config"}
	}

	chat := draft.Route.Chat
	switch previewer, ok := wired.adapter.(Previewer); {
	case !ok:
		return delivery.Outcome{Status: delivery.Permanent, Reason: "the channel shows no drafts"}
	case !a.currentHealth().State.sends(), wired.settings.Paced() && !a.pacer.plenty(chat, wired.adapter.Rates(chat)):
		return delivery.Outcome{Status: delivery.Transient, Reason: "the account has no room for it now"}
	default:
		return a.call("Preview", func() delivery.Outcome { return previewer.Preview(ctx, draft) })
	}
}
