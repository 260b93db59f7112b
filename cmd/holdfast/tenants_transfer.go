package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/api/client"
)

const passphraseVariable = "HOLDFAST_EXPORT_PASSPHRASE"

// withPassphrase gives a verb its flag, and returns the way to read the passphrase. That is
// never an argument, which every user of the machine could see.
func withPassphrase(cmd *cobra.Command, what, variable string) (read func() (string, error)) {
	path := cmd.Flags().String("passphrase-file", "", "the `FILE` that holds what "+what+" locked with (default: $"+variable+")")
	return func() (passphrase string, _ error) {
		passphrase = os.Getenv(variable)
		if cmd.Flags().Changed("passphrase-file") {
			file, err := os.Open(*path)
			if err != nil {
				return "", fmt.Errorf("--passphrase-file: %w", err)
			}
			defer file.Close()
			if passphrase, err = readText(file, "the passphrase file"); err != nil {
				return "", err
			}
			if strings.TrimSpace(passphrase) == "" {
				return "", fmt.Errorf("%s is empty; write the passphrase in it", *path)
			}
		}
		if passphrase = strings.TrimSpace(passphrase); strings.ContainsFunc(passphrase, unicode.IsControl) {
			return "", errors.New("the passphrase must be one line of text")
		}
		return passphrase, nil
	}
}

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
		ctx, done := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP) // So that no part is left behind.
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

// writePrivate puts a file that only its owner can read in place, whole and on disk, or leaves nothing.
func writePrivate(path string, force bool, write func(io.Writer) error) (size int64, _ error) {
	if err := checkFree(path, force); err != nil {
		return 0, err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return 0, err
	}
	defer folder.Close()
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(folder.Name()), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Cleanup() }() // At worst, a private file is left behind.

	if err := write(file); err != nil {
		return 0, err
	}
	size, err = file.Seek(0, io.SeekCurrent)
	if err := errors.Join(err, file.Sync(), checkFree(path, force)); err != nil { // One may have come meanwhile.
		return 0, err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return 0, err
	}
	return size, folder.Sync() // The next step may be to erase the original.
}

func checkFree(path string, force bool) error {
	switch info, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a file; name one", path)
	case !force:
		return fmt.Errorf("%s already exists; name another file, or pass --force to replace it", path)
	}
	return nil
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
