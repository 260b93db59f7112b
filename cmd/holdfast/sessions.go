package main

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
)

func (a *app) sessionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sessions",
		Short: "List, read and steer sessions",
		Long: `List, read and steer sessions. Alone, it lists them.

NAME is a name from the list, or the key that was given to chat --session.`,
		RunE: a.online(a.listSessions),
	}
	cmd.AddCommand(
		listVerb(cmd, "List the sessions"),
		&cobra.Command{Use: "show NAME", Short: "Print a session's transcript", Args: namedArgs, RunE: a.online(a.showSession)},
		&cobra.Command{Use: "delete NAME", Aliases: []string{"rm"}, Short: "Delete a session and its transcript, unless it has work going or waiting", Args: namedArgs, RunE: a.online(a.deleteSession)},
		a.searchSessionsCommand(),
		a.exportSessionCommand(),
		a.steerCommand(session.CommandStop, "Stop a session's turn, and what waits behind it"),
		a.steerCommand(session.CommandReset, "Start a new conversation in a session; its transcript stays"),
		a.steerCommand(session.CommandRecover, "Take up the work of a tombstoned session"),
		a.steerCommand(session.CommandRetry, "Take up the last request that got no answer"),
	)
	return a.withJSON(cmd)
}

func (a *app) listSessions(ctx context.Context, gateway *client.Client, _ []string) error {
	sessions, err := gateway.Sessions(ctx)
	if err != nil {
		return err
	}
	return a.print(api.SessionPage{Sessions: sessions}, func(w io.Writer) {
		if len(sessions) == 0 {
			fmt.Fprintf(w, "No sessions yet. Start one with `%s`.\n", a.suggestion("chat"))
			return
		}
		t := table{{"NAME", "STATE", "TURNS", "TOKENS", "UPDATED"}}
		for _, s := range sessions {
			t.add(string(s.Name), string(s.State), strconv.Itoa(s.Turns), strconv.Itoa(s.Usage.Input+s.Usage.Output), localTime(s.Updated))
		}
		t.print(w)
	})
}

func (a *app) findSession(ctx context.Context, gateway *client.Client, name string) (session.Summary, error) {
	summary, err := gateway.Session(ctx, session.Name(name))
	if client.NotFound(err) {
		err = fmt.Errorf("%w; `%s` lists them", err, a.suggestion("sessions"))
	}
	return summary, err
}

func (a *app) showSession(ctx context.Context, gateway *client.Client, args []string) error {
	summary, err := a.findSession(ctx, gateway, args[0])
	if err != nil {
		return err
	}
	entries, err := gateway.Entries(ctx, summary.Name)
	if err != nil {
		return err
	}
	shown := transcript{Session: summary, Entries: entries}
	return a.print(shown, shown.print)
}

func (a *app) deleteSession(ctx context.Context, gateway *client.Client, args []string) error {
	summary, err := a.findSession(ctx, gateway, args[0])
	if err == nil {
		err = gateway.DeleteSession(ctx, summary.Name)
	}
	if err != nil {
		return err
	}
	deleted := struct {
		Name session.Name `json:"deleted"`
	}{summary.Name}
	return a.print(deleted, func(w io.Writer) { fmt.Fprintf(w, "Deleted %s.\n", oneLine(string(deleted.Name))) })
}

func (a *app) steerCommand(command session.Command, short string) *cobra.Command {
	return &cobra.Command{
		Use:   string(command) + " NAME",
		Short: short,
		Args:  namedArgs,
		RunE: a.online(func(ctx context.Context, gateway *client.Client, args []string) error {
			return a.steer(ctx, gateway, args[0], command)
		}),
	}
}

func (a *app) steer(ctx context.Context, gateway *client.Client, name string, command session.Command) error {
	// Sending to a session creates it, and a slip in typing must not.
	summary, err := a.findSession(ctx, gateway, name)
	if err != nil {
		return err
	}

	message := client.Message{Text: "/" + string(command), Wait: 10 * time.Second}
	if command == session.CommandRecover || command == session.CommandRetry {
		message.Wait = time.Second // It may start a turn, which may be long.
	}
	turn, err := gateway.Send(ctx, summary.Name, message)
	if err != nil {
		return err
	}
	return a.print(turn, func(w io.Writer) {
		if turn.Status == agent.TurnPending {
			fmt.Fprintf(w, "The session is at work again. Follow it with `%s`.\n", a.suggestion("chat", "--session", string(turn.Session)))
			return
		}
		fmt.Fprintln(w, plain(turn.Text))
	})
}
