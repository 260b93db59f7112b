package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/service"
)

func (a *app) serviceCommand() *cobra.Command {
	var force bool
	ending := func(use, short string, end func(*service.Service, context.Context) error, done string) *cobra.Command {
		cmd := a.serviceVerb(use, short, func(ctx context.Context, s *service.Service) error {
			if err := service.CheckCustody(s.StateDir); err != nil && !force {
				return fmt.Errorf("%w, or pass --force", err)
			}
			if err := end(s, ctx); err != nil {
				return err
			}
			return a.print(s, func(w io.Writer) { fmt.Fprintln(w, done) })
		})
		cmd.Flags().BoolVar(&force, "force", false, "go ahead even during a backup or a migration")
		return cmd
	}

	cmd := a.withJSON(&cobra.Command{
		Use:   "service",
		Short: "Run the gateway under systemd or launchd",
		RunE:  showHelp,
	})
	cmd.AddCommand(
		a.installCommand(),
		a.serviceVerb("start", "Start the service, and wait until its own process answers", func(ctx context.Context, s *service.Service) error {
			return a.startService(ctx, s, nil)
		}),
		ending("stop", "Drain the gateway and wait for its end; it starts again at the next boot or login", (*service.Service).Stop, "Stopped."),
		a.serviceVerb("status", "Show the manager's view and the gateway's, the command for the log, and any harmful setting", a.serviceStatus),
		ending("uninstall", "Stop the service and remove it; the config, its variables and the state stay", (*service.Service).Uninstall, "Removed the service. The config, its kept variables and the state stay."),
	)
	return cmd
}

// serviceVerb makes a verb that acts on the service of this run's config.
func (a *app) serviceVerb(use, short string, verb func(context.Context, *service.Service) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: namedArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		s, err := a.findService()
		if err != nil {
			return err
		}
		// The config means by ~ what it means to the service.
		if err := os.Setenv("HOME", s.Home); err != nil {
			return err
		}
		if cfg, err := config.LoadState(s.Config); err == nil {
			s.StateDir = cfg.NodeDir()
		} else if cfg, err := config.LoadAgents(s.Config); err == nil {
			s.StateDir = cfg.StateDir
		}
		return verb(cmd.Context(), s)
	}}
}

// findService also tries the default config of whoever ran sudo.
func (a *app) findService() (*service.Service, error) {
	host := service.ThisHost(os.Getenv)
	find := func() (*service.Service, error) {
		file, err := config.Path(a.configPath)
		if err != nil {
			return nil, err
		}
		return host.Find(file)
	}

	s, err := find()
	if err != nil && os.Geteuid() == 0 {
		if sudoer, _ := lookUpAccount(os.Getenv("SUDO_USER")); sudoer.moveIn() == nil {
			return find()
		}
	}
	return s, err
}
