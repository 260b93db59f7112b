package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/service"
)

type installFlags struct {
	system, noStart bool
	user, name      string
}

func (a *app) installCommand() *cobra.Command {
	var flags installFlags
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Install the service for this config, and start it",
		Long: `Install the service for this config, and start it.

The variables that the config needs, such as a provider's key, are copied from
this shell to a file beside the config that only you can read. Run it again to
take up a new value, a new PATH or a program that has moved.`,
		Args: namedArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if flags.user != "" && !flags.system {
				return misuse(cmd, "--run-as needs --system; a user's service runs as that user")
			}
			return a.install(cmd.Context(), flags)
		},
	}
	cmd.Flags().BoolVar(&flags.system, "system", false, "install it for the whole machine, which needs sudo and no login")
	cmd.Flags().StringVar(&flags.user, "run-as", "", "the `USER` that a system service runs as, and whose default config it takes (default whoever ran sudo, or else root)")
	cmd.Flags().StringVar(&flags.name, "name", "", "call it holdfast-`NAME`, for a second gateway with its own config, state_dir and listen")
	cmd.Flags().BoolVar(&flags.noStart, "no-start", false, "leave it to the next boot or login to start it")
	return cmd
}

func (a *app) install(ctx context.Context, flags installFlags) error {
	host := service.ThisHost(os.Getenv)
	owner, err := flags.account()
	if err != nil {
		return err
	}

	var s *service.Service
	var kept []string
	err = owner.act(func() error {
		spec, cfg, err := a.serviceSpec(flags, owner)
		if err == nil {
			s, err = host.Plan(spec)
		}
		if err == nil {
			kept, err = cfg.KeepVariables()
		}
		if err == nil {
			err = os.MkdirAll(cfg.NodeDir(), 0o700) // launchd opens the log there.
		}
		return err
	})
	if err == nil {
		err = s.Install(ctx)
	}
	if err != nil {
		return err
	}

	report, err := describeService(ctx, s)
	switch {
	case err != nil:
		return err
	case report.PID != 0:
		report.Findings = append(report.Findings, service.Finding{Problem: "it was running, and keeps the settings that it started with", Cure: "stop and start it"})
	case !flags.noStart:
		if err := a.startService(ctx, s, kept); err != nil {
			return fmt.Errorf("installed %s, but: %w", s.File, err)
		}
		return nil
	}
	report.Kept, report.Findings = kept, append(report.Findings, checkService(ctx, s)...)
	return a.print(report, report.print)
}

func (f installFlags) account() (account, error) {
	switch sudoer := os.Getenv("SUDO_USER"); {
	case f.system && os.Geteuid() != 0:
		return account{}, errors.New("a system service needs sudo; pass the provider's key on, as in `sudo --preserve-env=ANTHROPIC_API_KEY`")
	case !f.system && os.Geteuid() == 0 && sudoer != "" && sudoer != "root":
		return account{}, errors.New("under sudo this would be a service of root's own; add --system, or leave sudo out")
	case f.system && cmp.Or(f.user, sudoer) != "":
		return lookUpAccount(cmp.Or(f.user, sudoer))
	}
	return ownAccount(), nil
}

func (a *app) serviceSpec(flags installFlags, owner account) (spec service.Spec, cfg config.Config, err error) {
	spec = service.Spec{Name: strings.TrimSuffix("holdfast-"+flags.name, "-"), System: flags.system, User: owner.name, Home: owner.home}
	if spec.Config, err = config.Path(a.configPath); err != nil {
		return spec, cfg, err
	}
	if cfg, err = config.Load(spec.Config, known()); err != nil {
		if _, invalid := errors.AsType[*config.Error](err); invalid && flags.system {
			err = fmt.Errorf("%w\nsudo drops your variables, unless it is given --preserve-env=NAME", err)
		}
		return spec, cfg, err
	}
	spec.StateDir, spec.Drain = cfg.NodeDir(), cfg.Recovery.Drain

	// A manager's own PATH would hide the programs that tools and MCP servers run.
	for _, name := range []string{"PATH", "LANG", "TZ"} {
		if value := os.Getenv(name); value != "" {
			spec.Env = append(spec.Env, name+"="+value)
		}
	}
	spec.Program, err = ownProgram()
	return spec, cfg, err
}
