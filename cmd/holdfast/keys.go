package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/tenants"
)

func (a *app) keysCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keys",
		Short: "List, make and revoke a tenant's API keys",
		Long:  "List, make and revoke a tenant's API keys. Alone, it lists them.",
		RunE:  a.online(a.listKeys),
	}
	cmd.AddCommand(
		listVerb(cmd, "List them, oldest first, without their tokens"),
		a.addKeyCommand(),
		&cobra.Command{Use: "revoke ID", Short: "End one, and the requests that it has open", Args: namedArgs, RunE: a.online(a.revokeKey)},
	)
	return a.withJSON(cmd)
}

func (a *app) listKeys(ctx context.Context, gateway *client.Client, _ []string) error {
	list, err := gateway.Keys(ctx)
	if err != nil {
		return err
	}
	return a.print(list, func(w io.Writer) {
		if len(list.Keys) == 0 {
			fmt.Fprintf(w, "There are no keys. Make one with `%s`.\n", a.suggestion("keys", "add", "NAME", "--role", "ROLE"))
			return
		}
		t := table{{"ID", "NAME", "ROLE", "CREATED"}}
		for _, key := range list.Keys {
			t.add(key.ID, key.Name, string(key.Role), localTime(key.Created))
		}
		t.print(w)
	})
}

func (a *app) addKeyCommand() *cobra.Command {
	var role string
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Make one, and show its token once",
		Long: `Make a key for the person or program NAME. Its token alone goes to standard
output, and cannot be shown again.

  admin    does all within the tenant, as an owner
  reader   reads all within the tenant, and changes nothing
  member   chats as a member, in sessions of its own
  guest    the same, as a guest`,
		Example: "  holdfast keys add ann --role admin --tenant acme",
		Args:    namedArgs,
	}
	cmd.RunE = a.online(func(ctx context.Context, gateway *client.Client, args []string) error {
		wanted := api.NewKey{Name: args[0], Role: tenants.Role(strings.ToLower(role))}
		if !slices.Contains([]tenants.Role{tenants.Admin, tenants.Reader, tenants.Member, tenants.Guest}, wanted.Role) {
			return misuse(cmd, "--role must be admin, reader, member or guest")
		}
		key, err := gateway.AddKey(ctx, wanted)
		if err != nil {
			return err
		}
		return a.print(key, func(w io.Writer) {
			fmt.Fprintf(os.Stderr, "Made the %s key %s for %s%s. Its token, for %s, is shown only this once.\n",
				key.Role, oneLine(key.ID), oneLine(key.Name), a.within(ctx, gateway), tokenVariable)
			fmt.Fprintln(w, oneLine(key.Token))
		})
	})
	cmd.Flags().StringVar(&role, "role", "", "its `ROLE`: admin, reader, member or guest")
	return cmd
}

// within says which tenant a call has acted in, since a --tenant that was forgotten makes it the operator's own.
func (a *app) within(ctx context.Context, gateway *client.Client) string {
	name := a.tenant
	if name == "" {
		status, err := gateway.Status(ctx)
		if name = string(status.Tenant); err != nil {
			return ""
		}
	}
	return ", in the tenant " + oneLine(name)
}

func (a *app) revokeKey(ctx context.Context, gateway *client.Client, args []string) error {
	revoked := struct {
		ID string `json:"revoked"`
	}{strings.ToLower(args[0])}
	err := gateway.RevokeKey(ctx, revoked.ID)
	if client.NotFound(err) {
		err = fmt.Errorf("%w; `%s` lists their ids", err, a.suggestion("keys"))
	}
	if err != nil {
		return err
	}
	return a.print(revoked, func(w io.Writer) { fmt.Fprintf(w, "Revoked %s.\n", oneLine(revoked.ID)) })
}
