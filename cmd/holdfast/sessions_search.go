package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
)

func (a *app) searchSessionsCommand() *cobra.Command {
	var search api.SessionSearch
	var limit int
	cmd := &cobra.Command{
		Use:   "search [WORD...]",
		Short: "Find sessions by name or first words, the most recently active first",
		RunE: a.online(func(ctx context.Context, gateway *client.Client, args []string) error {
			search.Words = strings.Join(args, " ")
			page, err := gateway.SearchSessions(ctx, search, limit)
			if err != nil {
				return err
			}
			return a.print(page, func(w io.Writer) { printFound(w, page) })
		}),
	}
	cmd.Flags().StringVar(&search.Agent, "agent", "", "only those of the agent with this `ID`")
	cmd.Flags().StringVar(&search.Channel, "channel", "", "only those of the channel with this `ID`, or of api, once, subagent or cron")
	cmd.Flags().StringVar(&search.State, "state", "", "only those in this `STATE`: idle, working, asking, tombstoned or unreadable")
	cmd.Flags().IntVar(&limit, "limit", 50, "list `N`, up to 1000")
	return cmd
}

func printFound(w io.Writer, page api.SessionPage) {
	t := table{{"NAME", "STATE", "UPDATED", "TITLE"}}
	for _, s := range page.Sessions {
		t.add(string(s.Name), string(s.State), localTime(s.Updated), brief(s.Title))
	}
	printPage(w, t, "")
	if page.Next != "" {
		fmt.Fprintf(w, "These are %d of %d. Add a word, or raise --limit.\n", len(page.Sessions), page.Total)
	}
}
