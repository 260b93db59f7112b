package main

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/api/client"
)

func (a *app) auditCommand() *cobra.Command {
	var l listing
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Show tool calls, approvals and admins' actions, newest first",
		Args:  namedArgs,
		RunE: a.online(func(ctx context.Context, gateway *client.Client, _ []string) error {
			page, err := gateway.Audit(ctx, l.after, l.limit)
			if err != nil {
				return err
			}
			return a.print(page, func(w io.Writer) {
				t := table{{"TIME", "KIND", "WHO", "ACTION", "OUTCOME", "SESSION", "DETAIL"}}
				for _, e := range page.Events {
					t.add(localTime(e.Time), string(e.Kind), e.Who, e.Action, e.Outcome, cmp.Or(e.Session, "-"), brief(escaped(e.Detail)))
				}
				printPage(w, t, page.Next)
			})
		}),
	}
	cmd.Flags().StringVar(&l.after, "after", "", "go on from the `PLACE` at which the last page ended")
	cmd.Flags().IntVar(&l.limit, "limit", 50, "list about `N`, up to 1000")
	return a.withJSON(cmd)
}
