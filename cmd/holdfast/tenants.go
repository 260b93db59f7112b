package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/tenants"
)

func (a *app) tenantsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tenants",
		Short: "Create, change, move and erase hosted tenants",
		Long: `Create, change, move and erase hosted tenants. Alone, it lists them.

The config file is the tenant "default", which is not among them. Other verbs
act within a hosted tenant with --tenant NAME, or with one of its keys as
HOLDFAST_AUTH_TOKEN.`,
		RunE: a.online(a.listTenants),
	}
	cmd.AddCommand(
		listVerb(cmd, "List them, and why any cannot run"),
		a.showTenantCommand(),
		a.applyTenantCommand(),
		a.onTenant(&cobra.Command{Use: "suspend NAME", Short: "Stop one, and keep its work"}, a.suspendTenant),
		a.onTenant(&cobra.Command{Use: "resume NAME", Short: "Have a suspended one run again"}, a.resumeTenant),
		a.exportTenantCommand(),
		a.importTenantCommand(),
		a.eraseTenantCommand(),
	)
	return a.withJSON(cmd)
}

// onTenant completes a verb whose first argument names a tenant. The verb gets that name in its usual form.
func (a *app) onTenant(cmd *cobra.Command, verb func(context.Context, *client.Client, []string) error) *cobra.Command {
	cmd.Args = namedArgs
	cmd.RunE = a.online(func(ctx context.Context, gateway *client.Client, args []string) (err error) {
		if args[0], err = config.TenantName(args[0]); err != nil {
			return misuse(cmd, "NAME must be 1 to 64 bytes of letters, digits, - and _")
		}
		if a.tenant != "" && a.tenant != args[0] {
			return misuse(cmd, "NAME is %s and --tenant is %s; leave out --tenant", args[0], a.tenant)
		}
		return verb(ctx, gateway.In(""), args)
	})
	return cmd
}

func (a *app) listTenants(ctx context.Context, gateway *client.Client, _ []string) error {
	list, err := gateway.Tenants(ctx)
	if client.Forbidden(err) {
		return fmt.Errorf("%w; `holdfast status` names your own tenant, and `holdfast tenants show NAME` describes it", err)
	}
	if err != nil {
		return err
	}
	return a.print(api.TenantPage{Tenants: list}, func(w io.Writer) { a.printTenants(w, list) })
}

func (a *app) showTenantCommand() *cobra.Command {
	var onlySettings bool
	cmd := &cobra.Command{Use: "show NAME", Short: "Describe one, with its quotas, what it uses, and its settings"}
	cmd.Flags().BoolVar(&onlySettings, "settings", false, "print only its YAML, which can be applied again")
	return a.onTenant(cmd, func(ctx context.Context, gateway *client.Client, args []string) error {
		detail, err := gateway.Tenant(ctx, args[0])
		if err != nil {
			return err
		}
		return a.print(detail, func(w io.Writer) {
			if onlySettings {
				fmt.Fprint(w, detail.Settings) // YAML escapes control characters itself.
			} else {
				printTenant(w, detail)
			}
		})
	})
}

func (a *app) applyTenantCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "apply NAME FILE",
		Short: "Create one, or replace its settings, from YAML or JSON",
		Long: `Create a tenant, or replace all of its settings, from YAML or JSON. A FILE of - is
standard input. A secret that is written as (kept) stays as it is.`,
		Example: `  holdfast tenants show acme --settings > acme.yaml
  holdfast tenants apply acme acme.yaml`,
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check the settings, and change nothing")
	return a.onTenant(cmd, func(ctx context.Context, gateway *client.Client, args []string) error {
		settings, err := readSettings(args[1])
		if err != nil {
			return err
		}
		applied, err := gateway.ApplyTenant(ctx, args[0], []byte(settings), dryRun)
		if err != nil {
			return err
		}
		return a.print(applied, func(w io.Writer) { a.printApplied(w, applied, dryRun) })
	})
}

func readSettings(path string) (string, error) {
	settings, err := readInput(path, "the settings file")
	switch {
	case err != nil:
		return "", err
	case strings.TrimSpace(settings) == "":
		return "", errors.New("the settings file is empty; it needs at least an agent with a model")
	case !utf8.ValidString(settings):
		return "", errors.New("the settings file is not UTF-8; it may be in GBK or Latin-1, so save it as UTF-8")
	}
	return settings, nil
}

// tenantResult is what a verb has done to a tenant.
type tenantResult struct {
	Name   string `json:"name"`
	Result string `json:"result"`
}

func (a *app) printResult(name, result string) error {
	return a.print(tenantResult{name, result}, func(w io.Writer) { fmt.Fprintf(w, "Tenant %s is %s.\n", name, result) })
}

func (a *app) suspendTenant(ctx context.Context, gateway *client.Client, args []string) error {
	if err := gateway.SuspendTenant(ctx, args[0]); err != nil {
		return err
	}
	return a.printResult(args[0], string(tenants.Suspended))
}

func (a *app) resumeTenant(ctx context.Context, gateway *client.Client, args []string) error {
	if err := gateway.ResumeTenant(ctx, args[0]); err != nil {
		return err
	}
	return a.printResult(args[0], string(tenants.Active))
}

func (a *app) eraseTenantCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{Use: "erase NAME", Short: "Erase one for good, with its sessions, files and keys"}
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask for the name again; needed where there is no terminal")
	return a.onTenant(cmd, func(ctx context.Context, gateway *client.Client, args []string) error {
		if !yes {
			if err := confirmErasure(cmd, gateway, args[0]); err != nil {
				return err
			}
		}
		if err := gateway.EraseTenant(ctx, args[0]); err != nil {
			return err
		}
		return a.printResult(args[0], "erased")
	})
}

func confirmErasure(cmd *cobra.Command, gateway *client.Client, name string) error {
	person := newPrompter()
	if !person.terminal {
		return misuse(cmd, "an erasure cannot be undone, and there is no terminal to ask on; pass --yes")
	}
	detail, err := gateway.Tenant(cmd.Context(), name)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "This erases %s for good: %d session(s), %.1f MiB and %d key(s).\nType its name to go on: ", name, detail.Use.Sessions, detail.Use.StorageMB, detail.Keys)
	typed, err := person.read(false)
	if err == nil && !strings.EqualFold(strings.TrimSpace(typed), name) {
		err = errors.New("that is not its name; nothing was erased")
	}
	return err
}
