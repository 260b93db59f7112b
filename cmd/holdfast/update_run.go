package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/internal/update"
)

func (*app) updateRunCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "run",
		Short:  "Carry out the update that a gateway describes on standard input",
		Hidden: true,
		Args:   namedArgs,
		RunE:   func(cmd *cobra.Command, _ []string) error { return runUpdater(cmd.Context()) },
	}
}

// runUpdater prints one greeting, after which nobody reads its standard output.
func runUpdater(ctx context.Context) error {
	var plan update.Plan
	if err := json.NewDecoder(os.Stdin).Decode(&plan); err != nil {
		return fmt.Errorf("read the plan: %w", err)
	}
	greeted := false
	greet := func(refusal string) {
		greeted = true
		_ = json.NewEncoder(os.Stdout).Encode(update.Greeting{Refusal: refusal}) // The gateway may have ended.
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // That must not end this process too.

	host, err := update.NewLocal(plan.Folder, plan.Site, service.ThisHost(os.Getenv), os.Stderr)
	switch {
	case err != nil:
	case plan.Revive:
		host.Expect()
		_, err = update.Revive(ctx, plan, host, func() { greet("") })
	default:
		_, err = update.Run(ctx, plan, host, func() { greet("") })
	}
	if err != nil && !greeted {
		greet(err.Error())
		return errShown
	}
	return err
}
