package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/api/client"
)

func (a *app) channelsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "channels",
		Short: "List, start and stop channels",
		Long:  "List, start and stop channels. Alone, it lists them.",
		RunE:  a.online(a.listChannels),
	}
	cmd.AddCommand(
		listVerb(cmd, "Show how each stands, and the cure for one that is not up", "status"),
		a.switchCommand("start", "Start one that is stopped, or that the crash-loop breaker holds", "started", (*client.Client).StartChannel),
		a.switchCommand("stop", "Stop one, across restarts too; its replies wait", "stopped", (*client.Client).StopChannel),
	)
	return a.withJSON(cmd)
}

func (a *app) listChannels(ctx context.Context, gateway *client.Client, _ []string) error {
	list, err := gateway.Channels(ctx)
	if err != nil {
		return err
	}
	return a.print(list, func(w io.Writer) {
		if len(list.Channels) == 0 {
			fmt.Fprintln(w, "The config has no channels.")
			return
		}
		t := table{{"ID", "TYPE", "STATE", "DETAIL"}}
		for _, channel := range list.Channels {
			t.add(channel.ID, channel.Type, string(channel.State), channel.Detail)
		}
		t.print(w)
	})
}

func (a *app) switchCommand(verb, short, done string, do func(*client.Client, context.Context, string) error) *cobra.Command {
	return &cobra.Command{Use: verb + " ID", Short: short, Args: namedArgs, RunE: a.online(func(ctx context.Context, gateway *client.Client, args []string) error {
		if err := do(gateway, ctx, args[0]); err != nil {
			return err
		}
		result := struct {
			Channel string `json:"channel"`
			Result  string `json:"result"`
		}{args[0], done}
		return a.print(result, func(w io.Writer) { fmt.Fprintf(w, "Channel %s is %s.\n", oneLine(result.Channel), done) })
	})}
}
