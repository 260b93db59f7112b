package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
)

// fileVerbs are the verbs that share a --workspace.
type fileVerbs struct {
	*app
	workspace string
	after     string
}

func (a *app) filesCommand() *cobra.Command {
	f := &fileVerbs{app: a}
	cmd := &cobra.Command{
		Use:   "files",
		Short: "List, fetch, put and remove files in a workspace",
		Long: `List, fetch, put and remove files in a workspace, through the gateway. Alone, it
lists the default agent's. PATH is within the workspace.`,
		Example: `  holdfast files put SOUL.md
  holdfast files put invoices skills/
  holdfast files workspaces
  holdfast files rm -r downloads --workspace main:telegram:42`,
		RunE: f.inWorkspace(f.list),
	}
	cmd.PersistentFlags().StringVar(&f.workspace, "workspace", "", "an agent's id, or a `NAME` from \"holdfast files workspaces\" (default: the default agent's)")
	list := &cobra.Command{Use: "ls [PATH]", Aliases: []string{"list"}, Short: "List 1,000 entries of a folder, with the disk that each takes", Args: namedArgs, RunE: cmd.RunE}
	for _, verb := range []*cobra.Command{cmd, list} {
		verb.Flags().StringVar(&f.after, "after", "", "go on after the entry with this `NAME`")
	}
	cmd.AddCommand(
		list,
		&cobra.Command{Use: "get PATH", Short: "Copy a file to standard output", Args: namedArgs, RunE: f.inWorkspace(f.get)},
		f.putCommand(),
		f.removeCommand(),
		&cobra.Command{Use: "workspaces", Short: "List agents' and members' workspaces, with sizes", Args: namedArgs, RunE: a.online(a.listWorkspaces)},
	)
	return a.withJSON(cmd)
}

func (f *fileVerbs) inWorkspace(verb func(context.Context, *client.Client, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if f.workspace == "" && cmd.Flags().Changed("workspace") {
			return misuse(cmd, "--workspace is empty; name one, or leave it out")
		}
		return f.online(func(ctx context.Context, gateway *client.Client, args []string) error {
			if f.workspace == "" {
				status, err := gateway.Status(ctx)
				if err != nil {
					return err
				}
				f.workspace = status.DefaultAgent
			}
			return verb(ctx, gateway, args)
		})(cmd, args)
	}
}

func (a *app) listWorkspaces(ctx context.Context, gateway *client.Client, _ []string) error {
	list, err := gateway.Workspaces(ctx)
	if err != nil {
		return err
	}
	return a.print(api.WorkspacePage{Workspaces: list}, func(w io.Writer) {
		t := table{{"NAME", "SIZE"}}
		for _, workspace := range list {
			t.add(workspace.Name, byteSize(workspace.DiskBytes))
		}
		printPage(w, t, "")
	})
}

func (f *fileVerbs) list(ctx context.Context, gateway *client.Client, args []string) error {
	page, err := gateway.Files(ctx, f.workspace, strings.Join(args, ""), f.after)
	if err != nil {
		return err
	}
	return f.print(page, func(w io.Writer) {
		if len(page.Files) == 0 && page.Next == "" {
			fmt.Fprintln(w, "The folder is empty.")
			return
		}
		t := table{{"KIND", "SIZE", "MODIFIED", "NAME"}}
		for _, file := range page.Files {
			t.add(file.Kind, byteSize(file.Bytes), localTime(file.Modified), escaped(file.Name))
		}
		printPage(w, t, shellWord(page.Next))
	})
}

func (f *fileVerbs) get(ctx context.Context, gateway *client.Client, args []string) error {
	if !f.json && !term.IsTerminal(int(os.Stdout.Fd())) {
		return gateway.ReadFile(ctx, f.workspace, args[0], os.Stdout)
	}
	var file shownFile
	if err := gateway.ReadFile(ctx, f.workspace, args[0], &file); file.tooLarge {
		return fmt.Errorf("the file is over %s, which is too much to show; redirect it to a file, without --json", byteSize(api.FileBytesMax))
	} else if err != nil {
		return err
	}
	return f.print(api.FileContent{Data: file.data.Bytes()}, func(w io.Writer) { fmt.Fprintln(w, strings.TrimSuffix(plain(file.data.String()), "\n")) })
}

// shownFile is a file that is held in memory, and so is bounded.
type shownFile struct {
	data     bytes.Buffer
	tooLarge bool
}

func (s *shownFile) Write(p []byte) (int, error) {
	if s.tooLarge = s.data.Len()+len(p) > api.FileBytesMax; s.tooLarge {
		return 0, io.ErrShortWrite
	}
	return s.data.Write(p)
}

func (f *fileVerbs) removeCommand() *cobra.Command {
	var recursive bool
	cmd := &cobra.Command{
		Use:     "rm PATH",
		Aliases: []string{"remove"},
		Short:   "Remove a file or a link or, with -r, a folder",
		Args:    namedArgs,
		RunE: f.inWorkspace(func(ctx context.Context, gateway *client.Client, args []string) error {
			removed, err := gateway.RemoveFile(ctx, f.workspace, args[0], recursive)
			if err != nil {
				return err
			}
			return f.print(removed, func(w io.Writer) {
				fmt.Fprintf(w, "Removed %s from %s, which frees %s.\n", oneLine(args[0]), oneLine(f.workspace), byteSize(removed.DiskBytes))
			})
		}),
	}
	cmd.Flags().BoolVarP(&recursive, "recursive", "r", false, "remove a folder and all in it")
	return cmd
}
