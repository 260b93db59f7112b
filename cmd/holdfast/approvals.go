package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/api/client"
)

func (a *app) approvalsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approvals",
		Short: "Decide on tool calls that wait for an owner",
		Long:  "Decide on tool calls that wait for an owner. Alone, it lists them. The first decision counts.",
		RunE:  a.online(a.listApprovals),
	}

	var always bool
	approve := a.approvalCommand("approve ID", "Let a call run", func(gateway *client.Client, ctx context.Context, id string) (session.Approval, error) {
		return gateway.Approve(ctx, id, always)
	})
	approve.Flags().BoolVar(&always, "always", false, "also approve this exact call from now on, in its session")

	cmd.AddCommand(
		listVerb(cmd, "List the calls that wait, oldest first"),
		a.approvalCommand("show ID", "Print a call in full, with why it needs approval", (*client.Client).Approval),
		approve,
		a.approvalCommand("deny ID", "Refuse a call; the turn goes on without it", (*client.Client).Deny),
	)
	return a.withJSON(cmd)
}

func (a *app) listApprovals(ctx context.Context, gateway *client.Client, _ []string) error {
	list, err := gateway.Approvals(ctx)
	if err != nil {
		return err
	}
	return a.print(list, func(w io.Writer) {
		if len(list.Approvals) == 0 {
			fmt.Fprintln(w, "No call waits for an approval.")
			return
		}
		t := table{{"ID", "SESSION", "EXPIRES", "CALL"}}
		for _, approval := range list.Approvals {
			t.add(approval.ID, string(approval.Session), localTime(approval.Expires), brief(approval.Tool+" "+escaped(approval.Arguments)))
		}
		t.print(w)
		fmt.Fprintf(w, "Read one in full with `%s`, then approve or deny it.\n", a.suggestion("approvals", "show", "ID"))
	})
}

// approvalCommand returns a verb that does something to one approval, and prints it.
func (a *app) approvalCommand(use, short string, do func(*client.Client, context.Context, string) (session.Approval, error)) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: namedArgs, RunE: a.online(func(ctx context.Context, gateway *client.Client, args []string) error {
		approval, err := do(gateway, ctx, args[0])
		if err != nil {
			return err
		}
		return a.print(approval, func(w io.Writer) {
			var t table
			t.add("Approval", approval.ID+": "+string(approval.State))
			t.add("Session", string(approval.Session))
			t.add("Sender", approval.Sender)
			t.add("Asked", localTime(approval.Asked)+", because "+approval.Reason)
			t.add("Tool", approval.Tool)
			t.print(w)
			fmt.Fprintln(w, escaped(approval.Arguments))
		})
	})}
}
