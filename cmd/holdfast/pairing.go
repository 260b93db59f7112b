package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
)

func (a *app) pairingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pairing",
		Short: "Let strangers in, or keep them out",
		Long: `Let strangers in, or keep them out. Alone, it lists requests and paired senders.

A stranger who writes to a channel gets a code, and nothing else until you approve it.`,
		RunE: a.online(a.listPairings),
	}
	cmd.AddCommand(
		listVerb(cmd, "List requests and paired senders"),
		a.approvePairingCommand(),
		&cobra.Command{Use: "deny CODE", Short: "Drop a request", Args: namedArgs, RunE: a.online(a.denyPairing)},
		&cobra.Command{Use: "revoke CHANNEL SENDER", Short: "Make a paired sender a stranger again", Args: namedArgs, RunE: a.online(a.revokePairing)},
	)
	return a.withJSON(cmd)
}

func (a *app) listPairings(ctx context.Context, gateway *client.Client, _ []string) error {
	pairings, err := gateway.Pairings(ctx)
	if err != nil {
		return err
	}
	return a.print(pairings, func(w io.Writer) {
		a.printRequests(w, pairings.Requests)
		fmt.Fprintln(w)
		printPaired(w, pairings.Paired)
	})
}

func (a *app) printRequests(w io.Writer, requests []channels.PairingRequest) {
	if len(requests) == 0 {
		fmt.Fprintln(w, "Nobody waits to be let in.")
		return
	}
	t := table{{"CODE", "CHANNEL", "SENDER", "NAME", "EXPIRES"}}
	for _, r := range requests {
		t.add(r.Code, r.Channel, r.Sender, r.Name, localTime(r.Expires))
	}
	t.print(w)
	fmt.Fprintf(w, "Let one in with `%s`.\n", a.suggestion("pairing", "approve", "CODE"))
}

func printPaired(w io.Writer, paired []channels.Paired) {
	if len(paired) == 0 {
		fmt.Fprintln(w, "Nobody is paired.")
		return
	}
	t := table{{"CHANNEL", "SENDER", "NAME", "ROLE", "PAIRED"}}
	for _, p := range paired {
		t.add(p.Channel, p.Sender, p.Name, string(p.Role), localTime(p.Since))
	}
	t.print(w)
}

// roleFlag is a role, or none.
type roleFlag config.Role

func (r *roleFlag) String() string { return string(*r) }

func (*roleFlag) Type() string { return "ROLE" }

func (r *roleFlag) Set(text string) error {
	role := config.Role(strings.ToLower(text))
	if !slices.Contains([]config.Role{config.RoleOwner, config.RoleMember, config.RoleGuest}, role) {
		return fmt.Errorf("use %s, %s or %s", config.RoleOwner, config.RoleMember, config.RoleGuest)
	}
	*r = roleFlag(role)
	return nil
}

func (a *app) approvePairingCommand() *cobra.Command {
	var role roleFlag
	cmd := &cobra.Command{
		Use:   "approve CODE",
		Short: "Let in the stranger who has a code",
		Args:  namedArgs,
		RunE: a.online(func(ctx context.Context, gateway *client.Client, args []string) error {
			paired, err := gateway.ApprovePairing(ctx, args[0], config.Role(role))
			if client.NotFound(err) && a.tenant == "" && a.remoteAddress() == "" {
				return fmt.Errorf("%w; one from a hosted tenant's bot needs --tenant NAME", err)
			} else if err != nil {
				return err
			}
			return a.print(paired, func(w io.Writer) {
				fmt.Fprintf(w, "Paired %s (%s) on %s as %s.\n", oneLine(paired.Sender), oneLine(paired.Name), paired.Channel, paired.Role)
			})
		}),
	}
	cmd.Flags().Var(&role, "role", "owner, member or guest (default owner for the first on a channel with no owners, else member)")
	return cmd
}

func (a *app) denyPairing(ctx context.Context, gateway *client.Client, args []string) error {
	denied := struct {
		Code string `json:"denied"`
	}{args[0]}
	if err := gateway.DenyPairing(ctx, denied.Code); err != nil {
		return err
	}
	return a.print(denied, func(w io.Writer) { fmt.Fprintf(w, "Denied %s.\n", oneLine(denied.Code)) })
}

func (a *app) revokePairing(ctx context.Context, gateway *client.Client, args []string) error {
	revoked := struct {
		Channel string `json:"channel"`
		Sender  string `json:"revoked"`
	}{strings.ToLower(args[0]), args[1]}
	if err := gateway.RevokePairing(ctx, revoked.Channel, revoked.Sender); err != nil {
		return err
	}
	return a.print(revoked, func(w io.Writer) {
		fmt.Fprintf(w, "Revoked %s on %s.\n", oneLine(revoked.Sender), oneLine(revoked.Channel))
	})
}
