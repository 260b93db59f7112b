package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/api/client"
)

func (a *app) deliveriesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "deliveries",
		Short: "List, inspect and resend messages to chats",
		Long:  "List, inspect and resend messages to chats. Alone, it lists the newest.",
	}
	a.withListing(cmd, "held", "only those that failed, expired or are in doubt, and can be sent again", a.listDeliveries)
	cmd.AddCommand(
		&cobra.Command{Use: "show ID", Aliases: []string{"inspect"}, Short: "Print each part's receipt, and the text of what is held", Args: namedArgs, RunE: a.online(a.showDelivery)},
		&cobra.Command{Use: "resend ID", Short: "Queue what is held of it, once; a part in doubt may then be in the chat twice", Args: namedArgs, RunE: a.online(a.resendDelivery)},
	)
	return a.withJSON(cmd)
}

func chatOf(route delivery.Route) string {
	if route.Thread == "" {
		return route.Channel + ":" + route.Chat
	}
	return route.Channel + ":" + route.Chat + ":" + route.Thread
}

func (a *app) listDeliveries(ctx context.Context, gateway *client.Client, l listing) error {
	page, err := gateway.Deliveries(ctx, l.filtered, l.after, l.limit)
	if err != nil {
		return err
	}
	return a.print(page, func(w io.Writer) {
		t := table{{"ID", "CHAT", "CLASS", "QUEUED", "SENT", "RESULT", "REASON"}}
		for _, d := range page.Deliveries {
			t.add(d.ID, chatOf(d.Route), string(d.Class), localTime(d.Queued), fmt.Sprintf("%d/%d", d.Sent, d.Parts), string(d.Result), brief(d.Reason))
		}
		printPage(w, t, page.Next)
	})
}

func (a *app) showDelivery(ctx context.Context, gateway *client.Client, args []string) error {
	detail, err := gateway.Delivery(ctx, args[0])
	if err != nil {
		return err
	}
	return a.print(detail, func(w io.Writer) {
		fmt.Fprintf(w, "A %s to %s, queued %s: %s.\n", detail.Class, oneLine(chatOf(detail.Route)), localTime(detail.Queued), detail.Result)
		t := table{{"PART", "RESULT", "TIME", "MESSAGE", "REASON"}}
		for _, r := range detail.Receipts {
			t.add(r.Number, string(r.Result), localTime(r.Time), r.MessageID, r.Reason)
		}
		t.print(w)
		if len(detail.Held) > 0 {
			fmt.Fprintf(w, "\nHeld, for `%s`:\n", a.suggestion("deliveries", "resend", detail.ID))
		}
		for _, text := range detail.Held {
			fmt.Fprintf(w, "\n%s\n", plain(text))
		}
	})
}

func (a *app) resendDelivery(ctx context.Context, gateway *client.Client, args []string) error {
	queued := struct {
		ID string `json:"queued"`
	}{args[0]}
	if err := gateway.Resend(ctx, queued.ID); err != nil {
		return err
	}
	return a.print(queued, func(w io.Writer) {
		fmt.Fprintf(w, "Queued. `%s` shows how it goes.\n", a.suggestion("deliveries", "show", queued.ID))
	})
}
