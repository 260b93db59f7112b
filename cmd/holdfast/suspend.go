package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/api/client"
)

// suspension is what `suspend` reports.
type suspension struct {
	Until   time.Time `json:"until"`
	Working int       `json:"working"`
}

func (a *app) suspendCommand() *cobra.Command {
	var lease, wait time.Duration
	cmd := a.withJSON(&cobra.Command{
		Use:   "suspend",
		Short: "Hold new work for a while, as before a sleep or a snapshot",
		Long: `Hold new work and recovery until ` + "`holdfast resume`" + `, or until the lease runs out.

Turns finish the step that they are in, and go on afterwards. Chat messages are
still stored. The exit status is 1 if work is still in flight after --wait; the
lease stands all the same. Run it again to renew the lease.`,
		Args: namedArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if lease < time.Second || lease > time.Hour {
				return misuse(cmd, "--for must be from 1s to 1h; to keep the gateway off for longer, stop it")
			}
			return nil
		},
		RunE: a.online(func(ctx context.Context, gateway *client.Client, _ []string) error {
			return a.suspend(ctx, gateway, lease, wait)
		}),
	})
	cmd.Flags().DurationVar(&lease, "for", 2*time.Minute, "the `LENGTH` of the lease, up to 1h")
	cmd.Flags().DurationVar(&wait, "wait", 30*time.Second, "the `TIME` to wait for the steps in flight")
	return cmd
}

func (a *app) suspend(ctx context.Context, gateway *client.Client, length, wait time.Duration) error {
	lease, err := gateway.Suspend(ctx, length)
	if err != nil {
		return err
	}
	result := suspension{Until: lease.Until}
	for began := time.Now(); ; time.Sleep(restartPoll) {
		status, err := gateway.Status(ctx)
		if err != nil {
			return err
		}
		if status.Operation.SuspendedUntil.IsZero() {
			return fmt.Errorf("the suspension ended before the gateway was quiet; take a longer one, with `%s`", a.suggestion("suspend", "--for", "10m"))
		}
		if result.Working = status.Operation.Working; result.Working == 0 || time.Since(began) >= wait {
			break
		}
	}

	err = a.print(result, func(w io.Writer) {
		fmt.Fprintf(w, "Suspended until %s, or `%s`. ", localTime(result.Until), a.suggestion("resume"))
		if result.Working == 0 {
			fmt.Fprintln(w, "Nothing is in flight.")
		} else {
			fmt.Fprintf(w, "%d step(s) are still in flight.\n", result.Working)
		}
	})
	if err == nil && result.Working > 0 {
		return errShown
	}
	return err
}

func (a *app) resumeCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:   "resume",
		Short: "End a suspension",
		Args:  namedArgs,
		RunE: a.online(func(ctx context.Context, gateway *client.Client, _ []string) error {
			if err := gateway.Resume(ctx); err != nil {
				return err
			}
			return a.print(struct{}{}, func(w io.Writer) { fmt.Fprintln(w, "Resumed.") })
		}),
	})
}
