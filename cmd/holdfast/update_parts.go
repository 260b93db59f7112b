package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/internal/update"
)

// ownFile follows a link, so that an update replaces the program and not the link to it.
func ownFile() (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", fmt.Errorf("find this program's own file: %w", err)
	}
	return self, nil
}

// newLauncher is called by a gateway before it has started any process.
func newLauncher(cfg config.Config) (*update.Launcher, error) {
	program, err := ownFile()
	if err != nil {
		return nil, err
	}
	dir, _ := os.Getwd() // Without it, a gateway that is started again runs where its updater does.
	site := update.Site{Program: program, Args: os.Args[1:], Dir: dir}
	launcher := update.NewLauncher(update.Folder{StateDir: cfg.NodeDir()}, site, service.ThisHost(os.Getenv), holdfast.Version())
	launcher.Adopt()
	return launcher, nil
}

// reviveUpdate sees to an update that the last gateway died in, and reports whether this build is to boot.
func reviveUpdate(updates *update.Launcher, cfg config.Config, stops stopSignals, self string) (boot bool, _ error) {
	switch verdict, err := updates.Revive(cfg.File); {
	case err != nil:
		fmt.Fprintf(os.Stderr, "holdfast: an update may be unfinished (%s); run `holdfast doctor`\n", oneLine(err.Error()))
	case verdict == update.Halt:
		return false, errLeftStopped
	case verdict == update.RunFile:
		return false, runAgain(self, stops)
	}
	return true, nil
}

// updateHost is for a verb, whose terminal is no place for a gateway's log.
func updateHost(folder update.Folder, site update.Site) (update.Host, error) {
	return update.NewLocal(folder, site, service.ThisHost(os.Getenv), nil)
}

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
	cfg, err := config.Load(a.configPath, holdfast.Known(builtIn()...))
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
