package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/actors/meter"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// period is the days that a user asks about. Either may be empty.
type period struct{ since, until string }

func (p period) check() error {
	for _, flag := range [][2]string{{"since", p.since}, {"until", p.until}} {
		if _, err := time.Parse(time.DateOnly, flag[1]); err != nil && flag[1] != "" {
			return fmt.Errorf("--%s %q is not a day; write it like 2027-01-31", flag[0], flag[1])
		}
	}
	if p.until != "" && (p.since == "" || p.since > p.until) {
		return errors.New("--until needs a --since that is not after it")
	}
	return nil
}

func (a *app) usageCommand() *cobra.Command {
	var days period
	var byTenant, csv bool
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show tokens and cost by day, agent and model, and the caps on them",
		Long: `Show tokens and cost by day, agent and model, and the caps on them.

For the operator, --by-tenant and --csv cover all tenants, unless --tenant names a hosted one.`,
		Example: "  holdfast usage --by-tenant\n  holdfast usage --csv --since 2027-01-01 --until 2027-01-31 > january.csv",
		Args:    namedArgs,
	}
	cmd.RunE = a.online(func(ctx context.Context, gateway *client.Client, _ []string) error {
		switch err := days.check(); {
		case err != nil:
			return err
		case csv && a.json:
			return misuse(cmd, "give --csv or --json, and not both")
		case csv:
			return gateway.ReportCSV(ctx, days.since, days.until, os.Stdout)
		case byTenant:
			return a.usageByTenant(ctx, gateway, days)
		}
		return a.usageByDay(ctx, gateway, days)
	})
	cmd.Flags().StringVar(&days.since, "since", "", "the first `DAY`, as YYYY-MM-DD (default: the first of this month)")
	cmd.Flags().StringVar(&days.until, "until", "", "the last `DAY`; it needs --since (default: today)")
	cmd.Flags().BoolVar(&byTenant, "by-tenant", false, "show each tenant's total")
	cmd.Flags().BoolVar(&csv, "csv", false, "print a row of CSV for each tenant, day, agent and model")
	return a.withJSON(cmd)
}

func (a *app) usageByDay(ctx context.Context, gateway *client.Client, days period) error {
	usage, err := gateway.Usage(ctx, days.since)
	if err != nil {
		return err
	}
	usage.Lines = slices.DeleteFunc(usage.Lines, func(l meter.Line) bool { return days.until != "" && l.Day > days.until })
	return a.print(usage, func(w io.Writer) { printUsage(w, usage) })
}

func (a *app) usageByTenant(ctx context.Context, gateway *client.Client, days period) error {
	report, err := gateway.Report(ctx, days.since, days.until)
	if err != nil {
		return err
	}
	return a.print(report, func(w io.Writer) {
		sums, total := map[persistence.Tenant]meter.Line{}, meter.Line{}
		for _, row := range report.Rows {
			sums[row.Tenant], total = sums[row.Tenant].Plus(row.Line), total.Plus(row.Line)
		}
		t := table{{"TENANT", "CALLS", "INPUT", "CACHED", "OUTPUT", "COST"}}
		for _, name := range slices.Sorted(maps.Keys(sums)) {
			t.add(usageCells(sums[name], string(name))...)
		}
		printTotalled(w, t, total, "Total")
	})
}

func usageCells(l meter.Line, labels ...string) []string {
	cost := agent.Dollars(l.Cost)
	if l.Unpriced > 0 {
		cost += "*"
	}
	return append(labels, strconv.Itoa(l.Calls), strconv.Itoa(l.Input), strconv.Itoa(l.CacheRead), strconv.Itoa(l.Output), cost)
}

func printTotalled(w io.Writer, t table, total meter.Line, labels ...string) {
	t.add(usageCells(total, labels...)...)
	t.print(w)
	if total.Unpriced > 0 {
		fmt.Fprintln(w, "* Without calls whose price was not known. Give it under `models` in the config.")
	}
}

func printUsage(w io.Writer, usage api.Usage) {
	t, total := table{{"DAY", "AGENT", "MODEL", "CALLS", "INPUT", "CACHED", "OUTPUT", "COST"}}, meter.Line{}
	for _, line := range usage.Lines {
		t.add(usageCells(line, line.Day, line.Agent, line.Model)...)
		total = total.Plus(line)
	}
	printTotalled(w, t, total, "Total", "", "")

	summary := table{{"Today", usage.Today.String()}, {"This month", usage.Month.String()}}
	for _, c := range usage.Caps {
		summary.add("Cap", c.String())
	}
	fmt.Fprintln(w)
	summary.print(w)
}
