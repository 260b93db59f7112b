package main

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/api/acp"
	"github.com/holdfast-gateway/holdfast/api/client"
)

func (a *app) acpCommand() *cobra.Command {
	var agentID string
	cmd := &cobra.Command{
		Use:   "acp",
		Short: "Be an editor's agent, over the Agent Client Protocol",
		Long: `Be an editor's agent, over the Agent Client Protocol on stdin and stdout.

Give this command to your editor, which starts it. It needs a running gateway,
where the sessions are kept and the agent works.`,
		Example: `  holdfast acp
  holdfast acp --agent coder`,
		Args: namedArgs,
	}
	connect := func(ctx context.Context) (acp.Gateway, error) { return a.editorsGateway(ctx, strings.ToLower(agentID)) }

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		_, err := connect(cmd.Context())
		switch typed := term.IsTerminal(int(os.Stdin.Fd())); {
		case typed && err != nil:
			return err
		case typed:
			return misuse(cmd, "the gateway is ready, and this command is for an editor to start; to talk here, use `holdfast chat`")
		case err != nil:
			a.printError(err) // Editors hide the output of a command that exits. Each request gets the error too.
		}
		acp.Serve(cmd.Context(), os.Stdin, os.Stdout, acp.Setup{Connect: connect, Version: holdfast.Version(), Log: os.Stderr})
		return nil
	}
	cmd.Flags().StringVar(&agentID, "agent", "", "the `ID` of the agent that answers (default main, or else the first by name)")
	return cmd
}

func (a *app) editorsGateway(ctx context.Context, agentID string) (acp.Gateway, error) {
	address, err := a.findGateway()
	if err != nil {
		return acp.Gateway{}, err
	}
	gateway := acp.Gateway{Client: client.New(address).In(a.tenant), Agent: agentID}
	status, err := gateway.Status(ctx)
	if gateway.Confined = client.Forbidden(err); gateway.Confined {
		return gateway, nil // A member's key is told of no agents, so the gateway checks the name.
	} else if err != nil {
		return gateway, err
	}

	chosen, err := agentNamed(status.Agents, cmp.Or(agentID, status.DefaultAgent))
	gateway.Agent, gateway.Workspace = chosen.ID, chosen.Workspace
	return gateway, err
}
