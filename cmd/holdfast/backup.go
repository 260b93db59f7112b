package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/backup"
	"github.com/holdfast-gateway/holdfast/internal/stores"
	"github.com/holdfast-gateway/holdfast/internal/stores/database"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

const backupPassphraseVariable = "HOLDFAST_BACKUP_PASSPHRASE"

func (a *app) backupCommand() *cobra.Command {
	cmd := a.withJSON(&cobra.Command{
		Use:   "backup",
		Short: "Back up all of the state, check a backup, or restore one",
		RunE:  showHelp,
	})
	cmd.AddCommand(a.createBackupCommand(), a.verifyBackupCommand(), a.restoreBackupCommand(), &cobra.Command{
		Use:   "resume",
		Short: "Let a restored gateway work, once the one that it replaces has stopped",
		Args:  namedArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.resumeRestored(cmd.Context()) },
	})
	return cmd
}

// onBackup gives a verb its keys and a progress bar, and a context that signals end, so that it can clear up.
func onBackup(cmd *cobra.Command, verb func(context.Context, []string, backup.Keys, *progressBar) error) *cobra.Command {
	var keys backup.Keys
	var identity string
	readPassphrase := withPassphrase(cmd, "the backup is", backupPassphraseVariable)
	if cmd.Name() == "create" {
		cmd.Flags().StringArrayVar(&keys.Recipients, "recipient", nil, "encrypt to this public `KEY` of age, and not with a passphrase; may be repeated")
	} else {
		cmd.Flags().StringVar(&identity, "identity", "", "the `FILE` with the private key of a recipient")
	}

	cmd.Args = namedArgs
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(keys.Recipients) > 0 && cmd.Flags().Changed("passphrase-file") {
			return misuse(cmd, "a backup is locked with a passphrase or to recipients, and not both")
		}
		if keys.Passphrase, err = readPassphrase(); err != nil {
			return err
		}
		if identity != "" {
			if keys.Identities, err = readInput(identity, "the identity file"); err != nil {
				return err
			}
		}
		ctx, done := untilSignal(cmd.Context())
		defer done()

		bar := newProgressBar()
		defer bar.clear()
		if err = verb(ctx, args, keys, bar); err != nil && ctx.Err() != nil {
			return errors.New("interrupted; nothing was made")
		}
		return err
	}
	return cmd
}

func (a *app) createBackupCommand() *cobra.Command {
	var request backup.Request
	cmd := &cobra.Command{
		Use:   "create [PATH]",
		Short: "Write the store, keyring, workspaces and config to one file",
		Long: `Write the store, keyring, workspaces and config to one file, whether or not the gateway runs.

PATH is a new file, or a folder in which one is named for the time. The default is the current folder.`,
	}
	cmd.Flags().BoolVar(&request.SkipWorkspaces, "skip-workspaces", false, "leave out the files of agents, members and hosted tenants")
	cmd.Flags().BoolVar(&request.Plaintext, "plaintext", false, "allow an unencrypted backup of an encrypted store")
	return onBackup(cmd, func(ctx context.Context, args []string, keys backup.Keys, bar *progressBar) error {
		path := append(args, ".")[0]
		if path == "-" {
			return misuse(cmd, "a backup goes to a file, so that it is whole or absent; name one")
		}
		if !keys.Locks() {
			if err := a.requireUnexposed(path); err != nil {
				return fmt.Errorf("%w, or encrypt the backup", err)
			}
		}
		request.Plaintext = request.Plaintext || keys.Locks()
		summary, err := backup.Save(ctx, path, keys, bar.show, func(ctx context.Context, to io.Writer) error { return a.writeBackup(ctx, to, request) })
		if bar.clear(); err != nil {
			return err
		}
		return a.print(summary, func(w io.Writer) { printBackup(w, "Backed up to", summary) })
	})
}

// requireUnexposed keeps a copy of the state from the agents of this machine's gateway, if it has one.
func (a *app) requireUnexposed(path string) error {
	path, err := filepath.Abs(path)
	if cfg, unread := config.LoadState(a.configPath); unread == nil && err == nil {
		if folder := cfg.Exposure(path); folder != "" {
			return fmt.Errorf("agents can read %s, and would get every chat and secret; name a place outside it", folder)
		}
	}
	return err
}

// writeBackup asks the gateway, or reads the state itself if none runs on it.
func (a *app) writeBackup(ctx context.Context, to io.Writer, request backup.Request) error {
	gateway, _, unanswered := a.ownGateway(ctx)
	if unanswered == nil {
		return gateway.Backup(ctx, to, request)
	} else if a.remoteAddress() != "" {
		return unanswered
	}

	cfg, err := config.LoadState(a.configPath)
	if err != nil {
		return err
	}
	store, _, err := backup.OpenStopped(ctx, cfg, func() (persistence.Store, error) { return database.Read(ctx, cfg.Store) })
	if errors.Is(err, persistence.ErrLocked) {
		return errors.Join(errors.New("the state is in use, and its gateway does not answer"), unanswered)
	} else if err != nil {
		return err
	}
	defer store.Close()

	if local, ok := store.(*badger.Store); ok && local.Encrypted() {
		cfg.Encryption.Store = true
	}
	return backup.Source{Config: cfg, Store: store, Version: holdfast.Version()}.Write(ctx, to, request)
}

func (a *app) verifyBackupCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "verify FILE", Short: "Read all of a backup, check its checksum, paths and entries, and say what it holds"}
	return onBackup(cmd, func(ctx context.Context, args []string, keys backup.Keys, bar *progressBar) error {
		summary, err := backup.Verify(ctx, args[0], keys, bar.show)
		if bar.clear(); err != nil {
			return err
		}
		return a.print(summary, func(w io.Writer) { printBackup(w, "Verified", summary) })
	})
}

func (a *app) restoreBackupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE DIR",
		Short: "Verify a backup, and make the state directory DIR from it",
		Long: `Make a new state directory from a backup. DIR must be absent or empty, and nothing else is written.

A backup of PostgreSQL also needs an empty database: the one that HOLDFAST_STORE_URL names,
or else the one in the backup's config.

The gateway boots paused on it, until ` + "`holdfast backup resume`.",
	}
	var to engineFlag
	cmd.Flags().Var(&to, "to", "the `STORE` to fill: postgres or badger (default the one that was backed up)")
	return onBackup(cmd, func(ctx context.Context, args []string, keys backup.Keys, bar *progressBar) error {
		if err := a.requireUnexposed(args[1]); err != nil {
			return err
		}
		target := backup.Target{Engine: stores.Engine(to), URL: strings.TrimSpace(os.Getenv("HOLDFAST_STORE_URL"))}
		target.Own = func(ctx context.Context, settings config.Store) (persistence.Store, error) {
			return database.Own(ctx, settings, "")
		}
		restored, err := target.Restore(ctx, args[0], args[1], keys, bar.show)
		if bar.clear(); err != nil {
			return err
		}
		return a.print(restored, func(w io.Writer) { printRestored(w, restored) })
	})
}

func (a *app) resumeRestored(ctx context.Context) error {
	gateway, _, err := a.ownGateway(ctx)
	if err != nil {
		return err
	}
	record, err := gateway.ResumeRestored(ctx)
	if err != nil {
		return err
	}
	return a.print(record, func(w io.Writer) { printResumed(w, record) })
}
