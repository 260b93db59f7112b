package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/api/client"
)

// sessionExport is what `holdfast sessions export` prints.
type sessionExport struct {
	Name  session.Name `json:"name"`
	File  string       `json:"file"`
	Bytes int64        `json:"bytes"`
}

func (a *app) exportSessionCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{Use: "export NAME FILE", Short: "Write a transcript to a FILE that ends in .md or .json, and that only you can read", Args: namedArgs}
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	cmd.RunE = a.online(func(ctx context.Context, gateway *client.Client, args []string) error {
		format, known := map[string]string{".md": "markdown", ".json": "json"}[strings.ToLower(filepath.Ext(args[1]))]
		if !known {
			return misuse(cmd, "FILE must end in .md or .json, which sets the format")
		}
		summary, err := a.findSession(ctx, gateway, args[0])
		if err != nil {
			return err
		}
		ctx, done := untilSignal(ctx) // So that no part is left behind.
		defer done()

		report := sessionExport{Name: summary.Name, File: args[1]}
		report.Bytes, err = writePrivate(report.File, force, func(to io.Writer) error { return gateway.ExportSession(ctx, report.Name, format, to) })
		if err != nil {
			return err
		}
		return a.print(report, func(w io.Writer) {
			fmt.Fprintf(w, "Exported %s to %s (%s).\n", oneLine(string(report.Name)), oneLine(report.File), byteSize(report.Bytes))
		})
	})
	return cmd
}
