// Holdfast is a gateway between chat channels and AI agents that never loses or
// repeats work. Run it with --help for its verbs.
package main

import (
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const exitUsage = 2

func main() { os.Exit(service.NewSupervisor(os.Getenv).ExitStatus(run())) }

func run() int {
	a := &app{}
	err := profiled(a.rootCommand().Execute)
	if err == nil {
		return 0
	}

	_, misused := errors.AsType[*usageError](err)
	if misused && slices.Contains(os.Args, "--json") {
		a.json = true // Parsing may have stopped short of the flag.
	}
	a.printError(err)

	switch {
	case misused:
		return exitUsage
	case errors.Is(err, persistence.ErrFormatTooNew):
		return service.ExitFormatTooNew
	case errors.Is(err, errLeftStopped):
		return service.ExitUpdateFailed
	}
	return 1
}

// app is what every verb shares.
type app struct {
	configPath string
	tenant     string
	json       bool
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "holdfast",
		Short:         "A gateway between chat channels and AI agents that never loses or repeats work",
		Version:       holdfast.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	root.PersistentFlags().StringVar(&a.configPath, "config", "", "the config file (default ~/.holdfast/holdfast.yaml)")
	root.PersistentFlags().StringVar(&a.tenant, "tenant", "", "act within the hosted tenant with this `NAME`")
	root.PersistentPreRunE = a.checkTenant
	root.AddCommand(
		ofTheHost(a.initCommand()),
		ofTheHost(a.serveCommand()),
		a.dashboardCommand(),
		a.chatCommand(),
		a.acpCommand(),
		a.statusCommand(),
		a.usageCommand(),
		ofTheHost(a.restartCommand()),
		ofTheHost(a.suspendCommand()),
		ofTheHost(a.resumeCommand()),
		ofTheHost(a.serviceCommand()),
		ofTheHost(a.clusterCommand()),
		a.recoveryCommand(),
		a.sessionsCommand(),
		a.approvalsCommand(),
		a.cronCommand(),
		a.tasksCommand(),
		ofTheHost(a.skillsCommand()),
		a.deliveriesCommand(),
		a.channelsCommand(),
		a.pairingCommand(),
		a.tenantsCommand(),
		a.keysCommand(),
		a.filesCommand(),
		a.auditCommand(),
		ofTheHost(a.backupCommand()),
		ofTheHost(a.storeCommand()),
		ofTheHost(a.doctorCommand()),
		ofTheHost(a.triageCommand()),
		ofTheHost(a.importCommand()),
		ofTheHost(a.drillCommand()),
		ofTheHost(a.benchCommand()),
		ofTheHost(a.updateCommand()),
		ofTheHost(a.versionCommand()),
	)
	explainMisuse(root)
	return root
}

// withJSON gives a verb, and those under it, the --json flag.
func (a *app) withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON, for errors too")
	return cmd
}
