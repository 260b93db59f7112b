// Holdfast is a gateway between chat channels and AI agents that never loses or
// repeats work. Run it with --help for its verbs.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// exitFormatTooNew is EX_CONFIG, which tells a service manager not to try again.
const exitFormatTooNew = 78

func main() { os.Exit(run()) }

func run() int {
	err := newRoot().Execute()
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "holdfast:", err)
	if errors.Is(err, persistence.ErrFormatTooNew) {
		return exitFormatTooNew
	}
	return 1
}

// app is what every verb shares.
type app struct {
	configPath string
}

func newRoot() *cobra.Command {
	a := &app{}
	root := &cobra.Command{
		Use:           "holdfast",
		Short:         "A gateway between chat channels and AI agents that never loses or repeats work",
		Version:       holdfast.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&a.configPath, "config", "", "the config file (default ~/.holdfast/holdfast.yaml)")
	root.AddCommand(
		a.serveCommand(),
	)
	return root
}
