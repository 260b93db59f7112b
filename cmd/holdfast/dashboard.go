package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/api/client"
)

func (a *app) dashboardCommand() *cobra.Command {
	var noOpen bool
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Open the Control UI in a browser",
		Long: `Print a link to the Control UI, and open it in a browser. The link works once,
within two minutes, and signs the browser in with your own authority.

With --tenant it opens in that tenant, still as the operator. To let a tenant's
people in, give them keys.`,
		Args: namedArgs,
	}
	cmd.RunE = a.online(func(ctx context.Context, gateway *client.Client, _ []string) error {
		link, err := gateway.Dashboard(ctx)
		if err != nil {
			return err
		}
		return a.print(link, func(w io.Writer) {
			fmt.Fprintln(w, oneLine(link.URL))
			advice := "Open it in a browser."
			if !noOpen && openBrowser(link.URL) {
				advice = "It should open in your browser."
			}
			fmt.Fprintln(os.Stderr, "This link works once, within two minutes.", advice)
		})
	})
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the link, as --json does")
	return a.withJSON(cmd)
}

// openBrowser does not wait, since the opener may last as long as the browser.
func openBrowser(address string) (started bool) {
	opener := "open"
	if runtime.GOOS != "darwin" {
		if opener = "xdg-open"; os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
			return false // A browser for the terminal would be started, and cannot show the page.
		}
	}
	return exec.Command(opener, address).Start() == nil
}
