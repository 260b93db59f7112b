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
	var (
		held  bool
		after string
		limit int
	)
	list := a.online(func(ctx context.Context, gateway *client.Client, _ []string) error {
		return a.listDeliveries(ctx, gateway, held, after, limit)
	})
	cmd := &cobra.Command{
		Use:   "deliveries",
		Short: "List, inspect and resend messages to chats",
		Long:  "List, inspect and resend messages to chats. Alone, it lists the newest.",
		RunE:  list,
	}
	listCommand := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List the newest", Args: namedArgs, RunE: list}
	for _, lister := range []*cobra.Command{cmd, listCommand} {
		lister.Flags().BoolVar(&held, "held", false, "only those that failed, expired or are in doubt, and can be sent again")
		lister.Flags().StringVar(&after, "after", "", "go on after the delivery with this `ID`")
		lister.Flags().IntVar(&limit, "limit", 50, "how many, up to 1000")
	}

	cmd.AddCommand(
		listCommand,
		&cobra.Command{Use: "show ID", Aliases: []string{"inspect"}, Short: "Print its receipts, and what is held", Args: namedArgs, RunE: a.online(a.showDelivery)},
		&cobra.Command{Use: "resend ID", Short: "Send again what is held of it", Args: namedArgs, RunE: a.online(a.resendDelivery)},
	)
	return a.withJSON(cmd)
}

func chatOf(route delivery.Route) string {
	if route.Thread == "" {
		return route.Channel + ":" + route.Chat
	}
	return route.Channel + ":" + route.Chat + ":" + route.Thread
}

func (a *app) listDeliveries(ctx context.Context, gateway *client.Client, held bool, after string, limit int) error {
	page, err := gateway.Deliveries(ctx, held, after, limit)
	if err != nil {
		return err
	}
	return a.print(page, func(w io.Writer) {
		if len(page.Deliveries) == 0 {
			fmt.Fprintln(w, "There are none.")
			return
		}
		t := table{{"ID", "CHAT", "CLASS", "QUEUED", "SENT", "RESULT", "REASON"}}
		for _, d := range page.Deliveries {
			t.add(d.ID, chatOf(d.Route), string(d.Class), localTime(d.Queued), fmt.Sprintf("%d/%d", d.Sent, d.Parts), string(d.Result), brief(d.Reason))
		}
		t.print(w)
		if page.Next != "" {
			fmt.Fprintf(w, "There are more: add --after %s.\n", page.Next)
		}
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
