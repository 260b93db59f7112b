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

	"github.com/holdfast-gateway/holdfast/actors/guardian"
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
	heading, known := describeBoot(report)
	fmt.Fprintln(w, heading)
	if len(report.Cases) == 0 {
		if known {
			fmt.Fprintln(w, "It found nothing cut short.")
		}
		return
	}

	t := table{{"SESSION", "DURING", "ATTEMPTS", "IN DOUBT", "OUTCOME", "DELIVERY"}}
	for _, c := range report.Cases {
		t.add(c.Session, strings.TrimSpace(c.During+" "+c.Tool), strconv.Itoa(c.Attempts), cmp.Or(strings.Join(c.Doubts, ", "), "-"),
			cmp.Or(c.Outcome, "-"), cmp.Or(strings.TrimSpace(string(c.Delivered)+" "+c.Delivery), "-"))
	}
	t.print(w)
	fmt.Fprintf(w, "`%s` and `%s` have the details.\n", a.suggestion("sessions", "show", "NAME"), a.suggestion("deliveries", "show", "ID"))
}

func describeBoot(report api.RecoveryPage) (_ string, known bool) {
	i := slices.IndexFunc(report.Boots, func(b guardian.Boot) bool { return b.Number == report.Boot })
	if i < 0 {
		return fmt.Sprintf("Boot %d is not among the last %d.", report.Boot, len(report.Boots)), false
	}
	text := fmt.Sprintf("Boot %d started at %s", report.Boot, localTime(report.Boots[i].Started))
	switch {
	case i == 0:
		return text + ".", true
	case report.Boots[i-1].Stopped:
		return text + ", after a requested stop.", true
	}
	return text + ", after a crash.", true
}
