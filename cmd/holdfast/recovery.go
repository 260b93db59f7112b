package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
)

func (a *app) recoveryCommand() *cobra.Command {
	var boot int
	cmd := &cobra.Command{
		Use:   "recovery",
		Short: "Show what the last restart interrupted, and what became of it",
		Args:  namedArgs,
		RunE: a.online(func(ctx context.Context, gateway *client.Client, _ []string) error {
			report, err := gateway.Recovery(ctx, boot)
			if err != nil {
				return err
			}
			return a.print(report, func(w io.Writer) { a.printRecovery(w, report) })
		}),
	}
	cmd.Flags().IntVar(&boot, "boot", 0, "show what an earlier boot found, by its `NUMBER`")
	return a.withJSON(cmd)
}

func (a *app) printRecovery(w io.Writer, report api.RecoveryPage) {
	known := false
	for _, number := range report.Shown {
		heading, found := describeBoot(number, report.Boots)
		fmt.Fprintln(w, heading)
		known = known || found
	}
	switch {
	case len(report.Cases) > 0:
		printCases(w, report.Cases)
		fmt.Fprintf(w, "`%s` and `%s` have the details.\n", a.suggestion("sessions", "show", "NAME"), a.suggestion("deliveries", "show", "ID"))
	case len(report.Shown) > 1:
		fmt.Fprintln(w, "They found nothing cut short.")
	case known:
		fmt.Fprintln(w, "It found nothing cut short.")
	}
}

func printCases(w io.Writer, cases []api.Recovered) {
	t := table{{"SESSION", "DURING", "ATTEMPTS", "IN DOUBT", "OUTCOME", "DELIVERY"}}
	if cases[0].Node != "" {
		t[0] = append(t[0], "NODE")
	}
	for _, c := range cases {
		cells := []string{
			c.Session, strings.TrimSpace(c.During + " " + c.Tool), strconv.Itoa(c.Attempts), cmp.Or(strings.Join(c.Doubts, ", "), "-"),
			cmp.Or(c.Outcome, "-"), cmp.Or(strings.TrimSpace(string(c.Delivered)+" "+c.Delivery), "-"), c.Node,
		}
		t.add(cells[:len(t[0])]...)
	}
	t.print(w)
}

func describeBoot(number int, boots []api.Boot) (_ string, known bool) {
	i := slices.IndexFunc(boots, func(b api.Boot) bool { return b.Number == number })
	if i < 0 {
		return fmt.Sprintf("Boot %d is not among the last %d.", number, len(boots)), false
	}
	text := fmt.Sprintf("Boot %d started at %s", number, localTime(boots[i].Started))
	if boots[i].Node != "" {
		text += " on " + oneLine(boots[i].Node)
	}
	switch boots[i].After {
	case "stop":
		text += ", after a requested stop"
	case "crash":
		text += ", after a crash"
	}
	return text + ".", true
}
