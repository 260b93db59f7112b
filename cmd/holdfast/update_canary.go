package main

import (
	"context"
	"io"
	"os"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/config"
)

// updateCanaryCommand is run by the updaters of earlier releases, so its arguments and its JSON stay as they are.
func (a *app) updateCanaryCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "canary COPY",
		Short:  "Check the config, and boot on a copy of the state without starting any work",
		Hidden: true,
		Args:   namedArgs,
		RunE:   func(cmd *cobra.Command, args []string) error { return a.canary(cmd.Context(), args[0]) },
	}
}

func (a *app) canary(ctx context.Context, stateDir string) error {
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // It ends with the updater.
		os.Exit(1)
	}()
	a.json = true
	// Before the load, so that every default path lies in the copy too.
	if err := os.Setenv("HOLDFAST_STATE_DIR", stateDir); err != nil {
		return err
	}
	cfg, err := config.Load(a.configPath, known())
	if err != nil {
		return err
	}
	if cfg.Clustered() {
		return config.ErrRolling
	}
	cfg.Store = config.Store{} // The copy is in Badger, and the database is the running gateway's.
	quiet := logrus.New()
	quiet.SetOutput(io.Discard)
	gateway, err := holdfast.New(cfg, append(builtIn(), holdfast.WithLogger(quiet))...)
	if err != nil {
		return err
	}
	found, err := gateway.Rehearse(ctx)
	if err != nil {
		return err
	}
	return a.print(found, nil)
}
