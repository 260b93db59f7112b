package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/api/client"
)

const passphraseVariable = "HOLDFAST_EXPORT_PASSPHRASE"

// exportReport is what `holdfast tenants export` prints.
type exportReport struct {
	Name    string `json:"name"`
	File    string `json:"file"`
	Bytes   int64  `json:"bytes"`
	Secrets bool   `json:"secrets"`
}

func (r exportReport) print(w io.Writer) {
	fmt.Fprintf(w, "Exported %s to %s (%s). Its transcripts and files are not encrypted.\n", r.Name, oneLine(r.File), byteSize(r.Bytes))
	if r.Secrets {
		fmt.Fprintln(w, "Its secrets are in it, locked with the passphrase.")
	} else {
		fmt.Fprintf(w, "Its secrets were left out. To include them, give --passphrase-file or set %s.\n", passphraseVariable)
	}
}

func (a *app) exportTenantCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{Use: "export NAME FILE", Short: "Write all that a suspended one has to a tar.gz"}
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	readPassphrase := withPassphrase(cmd, "the secrets are", passphraseVariable)
	return a.onTenant(cmd, func(ctx context.Context, gateway *client.Client, args []string) error {
		if args[1] == "-" {
			return misuse(cmd, "an export goes to a file, so that it is whole or absent; name one")
		}
		passphrase, err := readPassphrase()
		if err != nil {
			return err
		}
		ctx, done := untilSignal(ctx) // So that no part is left behind.
		defer done()

		report := exportReport{Name: args[0], File: args[1], Secrets: passphrase != ""}
		report.Bytes, err = writePrivate(report.File, force, func(to io.Writer) error { return gateway.ExportTenant(ctx, report.Name, passphrase, to) })
		if errors.Is(err, context.Canceled) {
			return errors.New("the export was interrupted; nothing was written")
		} else if err != nil {
			return err
		}
		return a.print(report, report.print)
	})
}

func (a *app) importTenantCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "import NAME FILE", Short: "Make a suspended one from an export; a FILE of - is standard input"}
	readPassphrase := withPassphrase(cmd, "the secrets are", passphraseVariable)
	return a.onTenant(cmd, func(ctx context.Context, gateway *client.Client, args []string) error {
		passphrase, err := readPassphrase()
		if err != nil {
			return err
		}
		file, err := openInput(args[1])
		if err != nil {
			return err
		}
		defer file.Close()

		tenant, err := gateway.ImportTenant(ctx, args[0], passphrase, file)
		if err != nil {
			return err
		}
		return a.print(tenant, func(w io.Writer) {
			fmt.Fprintf(w, "Tenant %s is imported with %d key(s), and suspended.\n", args[0], tenant.Keys)
			if tenant.Problem != "" {
				fmt.Fprintf(w, "It cannot run yet: %s\nMend what `%s` prints, and apply that.\n", plain(tenant.Problem), a.suggestion("tenants", "show", args[0], "--settings"))
			}
			fmt.Fprintf(w, "Check its grants with `%s`, and start it with `%s`.\n", a.suggestion("tenants", "show", args[0]), a.suggestion("tenants", "resume", args[0]))
		})
	})
}
