package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/importer"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
	"github.com/holdfast-gateway/holdfast/internal/keyring"
	"github.com/holdfast-gateway/holdfast/internal/stores"
	"github.com/holdfast-gateway/holdfast/internal/stores/database"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

func (a *app) importCommand() *cobra.Command {
	var from string
	var dryRun bool
	verb := &cobra.Command{
		Use:   "openclaw",
		Short: "Bring over OpenClaw's config, files, senders, jobs and transcripts",
		Long: `Bring over OpenClaw's config, workspaces, skills, paired senders, jobs and transcripts.

It changes nothing of OpenClaw's, and replaces nothing of yours. It lists all that
it could not carry. Jobs arrive paused. Stop both gateways first; if the import is
cut short, run it again.`,
		Example: `  holdfast import openclaw --dry-run
  holdfast import openclaw --from ~/.openclaw-work`,
		Args: namedArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.importOpenClaw(cmd.Context(), from, dryRun) },
	}
	verb.Flags().StringVar(&from, "from", "", "OpenClaw's `FOLDER` (default $OPENCLAW_STATE_DIR, or ~/.openclaw)")
	verb.Flags().BoolVar(&dryRun, "dry-run", false, "check the source and say what would be done, and write nothing")

	cmd := &cobra.Command{
		Use:   "import",
		Short: "Move here from another gateway",
		RunE:  showHelp,
	}
	cmd.AddCommand(verb)
	return a.withJSON(cmd)
}

func (a *app) importOpenClaw(ctx context.Context, from string, dryRun bool) error {
	place, err := findOpenClaw(from)
	if err != nil {
		return err
	}
	path, err := config.Path(a.configPath)
	if err != nil {
		return err
	}
	report, err := importer.Run(ctx, importer.Options{
		From: place, Config: path, Known: known(), DryRun: dryRun, Now: time.Now(),
		OpenStore: func(cfg config.Config) (persistence.Store, error) { return openStoreForImport(ctx, cfg) },
	})
	if err != nil {
		return err
	}
	return a.print(report, func(w io.Writer) { a.printImport(w, report) })
}

// findOpenClaw follows OpenClaw's own variables, unless a folder is named.
func findOpenClaw(from string) (openclaw.Place, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return openclaw.Place{}, err
	}
	var file string
	if from == "" {
		from, file = cmp.Or(os.Getenv("OPENCLAW_STATE_DIR"), "~/.openclaw"), os.Getenv("OPENCLAW_CONFIG_PATH")
	}
	place := openclaw.Place{Dir: from, File: cmp.Or(file, filepath.Join(from, "openclaw.json")), Home: home, Getenv: os.Getenv}
	for _, path := range []*string{&place.Dir, &place.File} {
		if rest, ok := strings.CutPrefix(*path, "~/"); ok {
			*path = filepath.Join(home, rest)
		}
		if *path, err = filepath.Abs(*path); err != nil {
			return place, err
		}
	}
	return place, nil
}

// openStoreForImport opens it as a gateway that is alone does, even in a cluster.
func openStoreForImport(ctx context.Context, cfg config.Config) (persistence.Store, error) {
	keys, err := keyring.Open(cfg.StateDir, cfg.Encryption)
	if err != nil {
		return nil, err
	}
	return stores.Open(ctx, config.Config{StateDir: cfg.StateDir, Store: cfg.Store}, func() (persistence.Store, error) {
		if cfg.Store.URL != "" {
			return database.Own(ctx, cfg.Store, cfg.StateDir)
		}
		return badger.Open(cfg.StateDir, errorLog(), badger.WithEncryption(keys, cfg.Encryption.Store))
	})
}

func (a *app) printImport(w io.Writer, r *importer.Report) {
	if r.DryRun {
		fmt.Fprintln(w, "A dry run: nothing was written. The store was not opened, so what it has already counts as new.")
	}
	if r.Proposed {
		fmt.Fprintf(w, "Your own config stays as it is. Proposed settings: %s\n\n", oneLine(r.Config))
	} else {
		fmt.Fprintf(w, "Config: %s\n\n", oneLine(r.Config))
	}

	counts := table{{"", "NEW", "EARLIER"}}
	row := func(name string, t importer.Tally) { counts.add(name, strconv.Itoa(t.New), strconv.Itoa(t.Earlier)) }
	row("Files", r.Files)
	row("Paired senders", r.Paired)
	row("Jobs, paused", r.Jobs)
	row("Sessions", r.Sessions)
	counts.print(w)

	fmt.Fprintln(w, "\nNot carried, or not as it was:")
	var reasons []string
	things := map[string][]string{}
	for _, note := range r.Left {
		if things[note.Why] == nil {
			reasons = append(reasons, note.Why)
		}
		things[note.Why] = append(things[note.Why], oneLine(note.What))
	}
	for _, why := range reasons {
		fmt.Fprintf(w, "  %s\n      %s\n", strings.Join(things[why], "\n  "), oneLine(why))
	}

	if len(r.Variables) > 0 {
		fmt.Fprintf(w, "\nThe gateway needs in its environment: %s\n", strings.Join(r.Variables, ", "))
	}
	if !r.DryRun {
		fmt.Fprintf(w, "\nWith OpenClaw stopped, since two gateways cannot share a bot:\n  %s\nThen look over the jobs, and resume each:\n  %s\n",
			a.suggestion("serve"), a.suggestion("cron"))
	}
}
