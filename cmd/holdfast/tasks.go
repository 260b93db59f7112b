package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/api/client"
)

func (a *app) tasksCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tasks",
		Short: "List and cancel subagent runs, job runs and background commands",
		Long:  "List and cancel subagent runs, job runs and background commands. Alone, it lists the newest.",
	}
	a.withListing(cmd, "open", "only those that are queued or running", a.listTasks)
	cmd.AddCommand(
		&cobra.Command{Use: "show ID", Short: "Describe a task, with the start of its result", Args: namedArgs, RunE: a.online(a.showTask)},
		&cobra.Command{Use: "cancel ID", Short: "End a task; the agent or job that it is for is told", Args: namedArgs, RunE: a.online(a.cancelTask)},
	)
	return a.withJSON(cmd)
}

func (a *app) listTasks(ctx context.Context, gateway *client.Client, l listing) error {
	page, err := gateway.Tasks(ctx, l.filtered, l.after, l.limit)
	if err != nil {
		return err
	}
	return a.print(page, func(w io.Writer) {
		t := table{{"ID", "TYPE", "STATE", "CREATED", "FOR", "LABEL"}}
		for _, task := range page.Tasks {
			t.add(task.ID, string(task.Type), string(task.State), localTime(task.Created), task.Owner.Name, brief(task.Label))
		}
		printPage(w, t, page.Next)
	})
}

func (a *app) showTask(ctx context.Context, gateway *client.Client, args []string) error {
	task, err := gateway.Task(ctx, args[0])
	if err != nil {
		return err
	}
	return a.print(task, func(w io.Writer) {
		var t table
		t.add("Task", fmt.Sprintf("%s, %s: %s", task.ID, task.Type, task.Label))
		t.add("State", string(task.State))
		t.add("For", task.Owner.Kind+" "+task.Owner.Name)
		t.add("Run by", task.Runner.Kind+" "+task.Runner.Name)
		t.add("Created", localTime(task.Created))
		if !task.Ended.IsZero() {
			t.add("Ended", localTime(task.Ended))
		}
		t.print(w)
		if task.Summary != "" {
			fmt.Fprintf(w, "\n%s\n", plain(task.Summary))
		}
	})
}

func (a *app) cancelTask(ctx context.Context, gateway *client.Client, args []string) error {
	cancelled := struct {
		ID string `json:"cancelled"`
	}{args[0]}
	if err := gateway.CancelTask(ctx, cancelled.ID); err != nil {
		return err
	}
	return a.print(cancelled, func(w io.Writer) { fmt.Fprintf(w, "Told %s to end.\n", oneLine(cancelled.ID)) })
}
