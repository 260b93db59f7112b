package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/actors/cron"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
)

// slotLayout shows a time in the job's own zone.
const slotLayout = "Mon 2006-01-02 15:04:05 -07:00"

func (a *app) listJobs(ctx context.Context, gateway *client.Client, _ []string) error {
	jobs, err := gateway.Jobs(ctx)
	if err != nil {
		return err
	}
	return a.print(api.JobPage{Jobs: jobs}, func(w io.Writer) {
		if len(jobs) == 0 {
			fmt.Fprintf(w, "No jobs yet. Ask the agent for one, or see `%s`.\n", a.suggestion("cron", "add", "--help"))
			return
		}
		t := table{{"ID", "STATE", "SCHEDULE", "NEXT", "LAST", "NAME"}}
		for _, job := range jobs {
			next, last := "-", "-"
			if len(job.Upcoming) > 0 {
				next = job.Upcoming[0].Format(slotLayout)
			}
			if job.Last != nil {
				last = string(job.Last.Outcome)
			}
			t.add(job.ID, job.State, job.Schedule, next, last, brief(job.Name))
		}
		t.print(w)
	})
}

func printJob(w io.Writer, job cron.Job) {
	var t table
	t.add("Job", job.ID+": "+job.Name)
	t.add("State", strings.TrimSpace(job.State+" "+job.Reason))
	t.add("Schedule", job.Schedule)
	label := "Next"
	for _, slot := range job.Upcoming {
		t.add(label, slot.Format(slotLayout))
		label = ""
	}
	if job.Command != "" {
		t.add("Command", job.Command)
	} else {
		t.add("Message", job.Message)
	}
	t.add("Policies", fmt.Sprintf("missed: %s, overlap: %s", job.Missed, job.Overlap))
	t.addIf("Model", job.Model)
	t.addIf("Timeout", job.Timeout)
	t.addIf("Max late", job.MaxLate)
	t.add("Results", "go to "+string(job.Session))
	t.add("Runs as", job.Creator)
	if job.Last != nil {
		t.add("Last run", fmt.Sprintf("%s, at %s", job.Last.Outcome, localTime(job.Last.Ended)))
	}
	t.print(w)
}

func (a *app) runsCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{Use: "runs ID", Short: "Print a job's history, newest first", Args: namedArgs}
	cmd.Flags().IntVar(&limit, "limit", 50, "list `N`; a job keeps 500")
	cmd.RunE = a.online(func(ctx context.Context, gateway *client.Client, args []string) error {
		page, err := gateway.Runs(ctx, args[0], limit)
		if err != nil {
			return err
		}
		return a.print(page, func(w io.Writer) {
			if len(page.Runs) == 0 {
				fmt.Fprintln(w, "It has not run yet.")
				return
			}
			t := table{{"RUN", "SLOT", "OUTCOME", "DELIVERY", "SUMMARY"}}
			for _, run := range page.Runs {
				outcome := string(run.Outcome)
				if run.Slots > 1 {
					outcome += fmt.Sprintf(" %d slots", run.Slots)
				}
				t.add(strconv.Itoa(run.Number), localTime(run.Slot), outcome, cmp.Or(run.Delivery, "-"), brief(run.Summary))
			}
			t.print(w)
		})
	})
	return cmd
}
