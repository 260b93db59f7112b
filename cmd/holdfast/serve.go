package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/agent/models/openai"
	"github.com/holdfast-gateway/holdfast/channels/telegram"
	"github.com/holdfast-gateway/holdfast/config"
)

// builtIn returns the providers and adapters that this binary links.
func builtIn() []holdfast.Option {
	return []holdfast.Option{
		holdfast.WithProvider("openai-chat", openai.New),
		holdfast.WithChannel("telegram", telegram.New),
	}
}

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long: `Run the gateway, and finish whatever the last one left unfinished.

Ctrl-C or SIGTERM lets the steps in flight finish first. A second one stops at
once. Either way, and after a crash, the work goes on at the next start.

The config is reloaded when its file changes, and on SIGHUP.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context()) },
	}
}

func (a *app) serve(ctx context.Context) error {
	// Caught from the start, since a signal's default action would pass for a crash.
	stops, reloads := make(chan os.Signal, 2), make(chan os.Signal, 1)
	signal.Notify(stops, os.Interrupt, syscall.SIGTERM)
	signal.Notify(reloads, syscall.SIGHUP)

	known := holdfast.Known(builtIn()...)
	cfg, rejected, err := config.LoadOrLastGood(a.configPath, known)
	if err != nil {
		return err
	}
	// Taken now: once the file has been replaced, the system names the old one.
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find this program's own file: %w", err)
	}
	hurry := make(chan struct{})
	gateway, err := holdfast.New(cfg, append(builtIn(),
		holdfast.WithHurry(hurry),
		holdfast.WithRejectedConfig(rejected),
		holdfast.WithRestart(func() error { return startable(self) }),
	)...)
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		<-stops
		stop()
		<-stops
		close(hurry)
	}()
	// The gateway logs a config that it refuses, and shows it in its status.
	reload := func() { _ = gateway.Reload(func() (config.Config, error) { return config.Load(a.configPath, known) }) }
	go config.Watch(ctx, a.configPath, reload)
	go func() {
		for range reloads {
			reload()
		}
	}()

	err = gateway.Run(ctx)
	if !errors.Is(err, holdfast.ErrRestart) {
		return err
	}
	// In place, so that whatever supervises this process sees no exit.
	return fmt.Errorf("start %s again: %w", self, syscall.Exec(self, os.Args, os.Environ()))
}

func startable(program string) error {
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("the gateway could not start again, so it does not stop: %w; put the program back first", err)
	}
	return nil
}
