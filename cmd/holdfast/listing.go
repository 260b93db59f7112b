package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/api/client"
)

// listing is which page of a long list, newest first, a user asks for.
type listing struct {
	filtered bool
	after    string
	limit    int
}

// listVerb returns "list", which does what its noun does alone.
func listVerb(noun *cobra.Command, short string, aliases ...string) *cobra.Command {
	return &cobra.Command{Use: "list", Aliases: append([]string{"ls"}, aliases...), Short: short, Args: namedArgs, RunE: noun.RunE}
}

// withListing has a noun list a page, alone and as its verb "list". It takes one filter.
func (a *app) withListing(noun *cobra.Command, filter, filterUsage string, list func(context.Context, *client.Client, listing) error) {
	var l listing
	noun.RunE = a.online(func(ctx context.Context, gateway *client.Client, _ []string) error { return list(ctx, gateway, l) })
	verb := listVerb(noun, "List the newest")
	for _, cmd := range []*cobra.Command{noun, verb} {
		cmd.Flags().BoolVar(&l.filtered, filter, false, filterUsage)
		cmd.Flags().StringVar(&l.after, "after", "", "go on after the one with this `ID`")
		cmd.Flags().IntVar(&l.limit, "limit", 50, "list `N`, up to 1000")
	}
	noun.AddCommand(verb)
}

// printPage prints a table that has a heading, and how to get the next page.
func printPage(w io.Writer, t table, next string) {
	if len(t) == 1 {
		fmt.Fprintln(w, "There are none.")
		return
	}
	t.print(w)
	if next != "" {
		fmt.Fprintf(w, "There are more: add --after %s.\n", next)
	}
}
