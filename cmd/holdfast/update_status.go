package main

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/internal/update"
)

type updateReport struct {
	update.Standing
	Summary string `json:"summary"`
}

func describeUpdate(s update.Standing) updateReport {
	if s.Running {
		return updateReport{Standing: s, Summary: fmt.Sprintf("It is under way, in the phase %q.", s.Phase)}
	}
	return updateReport{Standing: s, Summary: s.Summary()}
}

func checkLine(c update.Check) string {
	verdict := "ok"
	if !c.Passed {
		verdict = "FAILED"
	}
	return fmt.Sprintf("%-12s %-6s %7s  %s", oneLine(c.Name), verdict, time.Duration(c.Millis)*time.Millisecond, oneLine(c.Detail))
}

func (a *app) updateStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the last update with its checks, and list those before it",
		Args:  namedArgs,
		RunE:  func(*cobra.Command, []string) error { return a.updateStatus() },
	}
}

func (a *app) updateStatus() error {
	cfg, err := a.localConfig()
	if err != nil {
		return err
	}
	list, err := update.Folder{StateDir: cfg.StateDir}.List()
	if err != nil {
		return err
	}
	report := struct {
		Updates []updateReport `json:"updates"`
	}{Updates: []updateReport{}}
	for _, standing := range list {
		report.Updates = append(report.Updates, describeUpdate(standing))
	}
	return a.print(report, func(w io.Writer) { printUpdates(w, report.Updates) })
}

func printUpdates(w io.Writer, updates []updateReport) {
	if len(updates) == 0 {
		fmt.Fprintln(w, "No update is on record.")
		return
	}
	fmt.Fprintf(w, "%s\n\n", plain(updates[0].Summary))
	for _, check := range updates[0].Checks {
		fmt.Fprintln(w, checkLine(check))
	}

	var t table
	t.add("STARTED", "OUTCOME", "OLD", "NEW", "DOWNTIME", "FROM")
	for _, u := range updates {
		outcome, downtime := string(u.Outcome), fmt.Sprintf("%.3f s", u.Downtime)
		switch {
		case u.Running:
			outcome = string(u.Phase)
		case !u.Done():
			outcome, downtime = "interrupted", "unknown"
		case u.Mended, u.Outcome == update.Stopped:
			downtime = "unknown"
		}
		t.add(localTime(u.Started), outcome, cmp.Or(u.Old.Version, "-"), cmp.Or(u.New.Version, "-"), downtime, u.From)
	}
	fmt.Fprintln(w)
	t.print(w)
}
