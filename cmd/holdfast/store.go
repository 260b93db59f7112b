package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/stores"
	"github.com/holdfast-gateway/holdfast/internal/stores/database"
	"github.com/holdfast-gateway/holdfast/persistence"
)

func (a *app) storeCommand() *cobra.Command {
	cmd := a.withJSON(&cobra.Command{
		Use:   "store",
		Short: "Move the state between Badger and PostgreSQL",
		RunE:  showHelp,
	})
	cmd.AddCommand(a.migrateCommand())
	return cmd
}

func (a *app) migrateCommand() *cobra.Command {
	var to engineFlag
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Copy all of the state to the other store, verify it, and make that the one in use",
		Long: `Copy all of the state to the other store, verify it, and make that the one in use.

Badger is in state_dir, and PostgreSQL is what store.url or HOLDFAST_STORE_URL names.
Stop the gateway, or every node, first. The source's data is not changed. If this is
interrupted, the source stays in use, and running it again starts over.`,
		Args: namedArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if to == "" {
				return misuse(cmd, "say where the state is to go, with --to postgres or --to badger")
			}
			return a.migrate(cmd.Context(), stores.Engine(to))
		},
	}
	cmd.Flags().Var(&to, "to", "the `STORE` that is to have the state: postgres or badger")
	return cmd
}

// engineFlag is a sort of store, or empty.
type engineFlag stores.Engine

func (f *engineFlag) String() string { return string(*f) }

func (*engineFlag) Type() string { return "store" }

func (f *engineFlag) Set(text string) error {
	switch strings.ToLower(text) {
	case "postgres", "postgresql":
		*f = engineFlag(stores.Postgres)
	case "badger":
		*f = engineFlag(stores.Badger)
	default:
		return errors.New("write postgres or badger")
	}
	return nil
}

func (a *app) migrate(ctx context.Context, to stores.Engine) error {
	cfg, err := config.LoadState(a.configPath)
	if err != nil {
		return err
	}
	ctx, done := untilSignal(ctx)
	defer done()

	move, bar := stores.Move{Config: cfg, Log: errorLog()}, newProgressBar()
	move.Own = func(ctx context.Context, dir string) (persistence.Store, error) {
		return database.Own(ctx, cfg.Store, dir)
	}
	if bar.to != nil {
		move.Progress = bar.show
	}
	moved, err := move.To(ctx, to)
	if bar.clear(); err != nil && ctx.Err() != nil {
		return errors.New("interrupted; the state is where it was, and running this again starts over")
	} else if err != nil {
		return err
	}
	return a.print(moved, func(w io.Writer) { printMoved(w, moved) })
}

func errorLog() logrus.FieldLogger {
	log := logrus.New()
	log.SetLevel(logrus.ErrorLevel)
	return log
}

func printMoved(w io.Writer, m stores.Moved) {
	name, next := "PostgreSQL", "Start the gateway with store.url set. The Badger store is as it was, and no longer used."
	if m.To == stores.Badger {
		name, next = "Badger", "Remove store.url and cluster from the config, and start the gateway. The database is as it was, and no longer used."
	}
	fmt.Fprintf(w, "Moved the state to %s (%s), and read both sides back.\n", name, byteSize(m.Bytes))
	var t table
	t.add("Holds", fmt.Sprintf("%d tenant(s), %d record(s), %d inbox item(s), %d agenda(s), %d blob(s)", m.Tenants, m.Records, m.Items, m.Agendas, m.Blobs))
	t.add("Digest", m.Digest)
	if m.SetAside != "" {
		t.add("Set aside", "the earlier Badger store, in "+m.SetAside+", which you may delete")
	}
	t.print(w)
	fmt.Fprintln(w, next)
}
