package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	cmap "github.com/orcaman/concurrent-map"
	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/service"
)

// trialTime is how long the program gets to print its version, before a restart.
const trialTime = 10 * time.Second

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long: `Run the gateway, and finish whatever the last one left unfinished.

Ctrl-C or SIGTERM lets the steps in flight finish first. A second one stops at
once. Either way, and after a crash, the work goes on at the next start.

The config is reloaded when its file changes, and on SIGHUP.`,
		Args: namedArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context()) },
	}
}

func (a *app) serve(ctx context.Context) error {
	// Proto.Actor shards its registry 1,024 ways, and this would shard each of those 32 ways more.
	cmap.SHARD_COUNT = 1

	// Caught from the start, since a signal's default action would pass for a crash.
	ctx, stops := catchStops(ctx)
	reloads := make(chan os.Signal, 1)
	signal.Notify(reloads, syscall.SIGHUP)
	// Watched from before it is read, so that an edit during a slow boot is not missed.
	go config.Watch(ctx, a.configPath, func() { reloads <- syscall.SIGHUP })

	self, err := executable() // Now, before an update can replace it.
	if err != nil {
		return err
	}
	cfg, rejected, err := config.LoadOrLastGood(a.configPath, known())
	if err != nil {
		return err
	}
	cfg.UseKeptNetwork()
	updates, err := newLauncher(cfg)
	if err != nil {
		return err
	}
	if boot, err := reviveUpdate(updates, cfg, stops, self); !boot {
		return err
	}
	manager := &supervisor{Supervisor: service.NewSupervisor(os.Getenv), nodeDir: cfg.NodeDir()}
	go manager.Watch(context.WithoutCancel(ctx), manager.pulse)
	gateway, err := manager.openGateway(ctx, cfg, append(builtIn(),
		holdfast.WithSupervisor(manager),
		holdfast.WithUpdater(updates),
		holdfast.WithHurry(stops.hurry),
		holdfast.WithRejectedConfig(rejected),
		holdfast.WithRestart(func() error { return startable(self) }),
	))
	if gateway == nil {
		return err
	}
	manager.gateway.Store(gateway)

	go func() {
		for range reloads {
			// The gateway logs a config that it refuses, and shows it in its status.
			_ = gateway.Reload(func() (config.Config, error) { return config.Load(a.configPath, known()) })
		}
	}()
	go giveBackMemory(ctx)
	if os.Getenv("GOGC") == "" {
		boundGarbage(100)
	}
	switch err := gateway.Run(ctx); {
	case updates.Halted():
		return errors.Join(err, errLeftStopped)
	case !errors.Is(err, holdfast.ErrRestart):
		return err
	}
	return runAgain(self, stops)
}

// runAgain runs the program's file as it is now, unless a stop has been asked for.
func runAgain(self string, stops stopSignals) error {
	if stops.release() {
		return nil
	}
	signal.Ignore(syscall.SIGHUP) // This lasts until the next program catches it, and that reads the config anyway.
	// In place, so that whatever supervises this process sees no exit.
	return fmt.Errorf("start %s again: %w", self, syscall.Exec(self, os.Args, os.Environ()))
}

// startable runs the program, since a file that is half copied or built for another
// system looks like any other.
func startable(program string) error {
	ctx, cancel := context.WithTimeout(context.Background(), trialTime)
	defer cancel()
	if err := exec.CommandContext(ctx, program, "--version").Run(); err != nil {
		return fmt.Errorf("the gateway does not stop, since it could not start again (%w); put a working program at %s first", err, program)
	}
	return nil
}
