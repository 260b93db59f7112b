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
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "holdfast",
		Short:         "A gateway between chat channels and AI agents that never loses or repeats work",
		Version:       holdfast.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          showHelp,
	}
	root.PersistentFlags().StringVar(&a.configPath, "config", "", "the config `FILE` (default ~/.holdfast/holdfast.yaml)")
	root.PersistentFlags().StringVar(&a.tenant, "tenant", "", "act within the hosted tenant with this `NAME`")
	root.PersistentPreRunE = a.checkTenant
	addGroup(root, "Set up and talk",
		ofTheHost(a.initCommand()), ofTheHost(a.importCommand()), ofTheHost(a.serveCommand()),
		a.dashboardCommand(), a.chatCommand(), a.acpCommand(), ofTheHost(a.skillsCommand()), a.filesCommand())
	addGroup(root, "Watch and steer the work",
		a.statusCommand(), a.recoveryCommand(), a.sessionsCommand(), a.approvalsCommand(), a.cronCommand(), a.tasksCommand(),
		a.deliveriesCommand(), a.channelsCommand(), a.pairingCommand())
	addGroup(root, "Host tenants",
		a.tenantsCommand(), a.keysCommand(), a.usageCommand(), a.auditCommand())
	addGroup(root, "Operate",
		ofTheHost(a.serviceCommand()), ofTheHost(a.restartCommand()), ofTheHost(a.suspendCommand()), ofTheHost(a.resumeCommand()),
		ofTheHost(a.doctorCommand()), ofTheHost(a.triageCommand()), ofTheHost(a.backupCommand()), ofTheHost(a.updateCommand()),
		ofTheHost(a.storeCommand()), ofTheHost(a.clusterCommand()))
	addGroup(root, "Try this build",
		ofTheHost(a.drillCommand()), ofTheHost(a.benchCommand()), ofTheHost(a.versionCommand()))
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // It has just been added.
	completion.RunE = showHelp                            // Or a shell that it lacks would get the help for a script, and success.
	explainMisuse(root)
	return root
}

// addGroup adds verbs under a heading of the help.
func addGroup(root *cobra.Command, title string, verbs ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, verb := range verbs {
		verb.GroupID = title
	}
	root.AddCommand(verbs...)
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

// withJSON gives a verb, and those under it, the --json flag.
func (a *app) withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON, for errors too")
	return cmd
}
