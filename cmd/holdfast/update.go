package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/internal/update"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

// errLeftStopped has an exit status of its own, which also tells a service manager not to try again.
var errLeftStopped = errors.New("an update has failed, and the gateway stays stopped; `holdfast update status` says why")

func (a *app) updateCommand() *cobra.Command {
	var plan update.Plan
	cmd := &cobra.Command{
		Use:   "update",
		Short: "Install a new build, and go back to the old one if it fails",
		Long: `Install a new build from a binary or a release archive.

It is first booted on a copy of the state, while the gateway serves. Then the
gateway drains and restarts as the new build, which is rolled back unless it
proves healthy. The update goes on if this command is interrupted.

The exit status is 1 if the old build still runs, and 79 if none does.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if plan.Timeout < 0 || plan.Timeout > 24*time.Hour {
				return misuse(cmd, "--timeout must be above zero, and at most 24h")
			}
			return a.update(cmd, plan)
		},
	}
	cmd.Flags().StringVar(&plan.Source.From, "from", "", "the `PATH` or URL of a binary or a release's .tar.gz (default update.from)")
	cmd.Flags().StringVar(&plan.Source.SHA256, "sha256", "", "its `CHECKSUM`, or the path or https URL of a checksums.txt; a URL needs one")
	cmd.Flags().DurationVar(&plan.Timeout, "timeout", 0, "the `TIME` that the new build has to prove healthy (default update.timeout)")
	cmd.AddCommand(a.updateStatusCommand(), a.updateRunCommand(), a.updateCanaryCommand())
	return a.withJSON(cmd)
}

// localConfig needs none of the config's secrets, which may be only in the gateway's environment.
func (a *app) localConfig() (config.Config, error) {
	if a.remoteAddress() != "" {
		return config.Config{}, errors.New("updates are made on the gateway's own machine; unset " + urlVariable + ", or pass --config")
	}
	return config.LoadForUpdate(a.configPath)
}

func (a *app) update(cmd *cobra.Command, plan update.Plan) error {
	cfg, err := a.localConfig()
	if err != nil {
		return err
	}
	switch source := &plan.Source; {
	case cfg.Clustered():
		return config.ErrRolling
	case source.From == "" && cfg.Update.From == "":
		return misuse(cmd, "name the new build with --from, or as update.from in the config")
	case source.From == "":
		source.From, source.SHA256 = cfg.Update.From, cmp.Or(source.SHA256, cfg.Update.SHA256)
	case !strings.Contains(source.From, "://"):
		if source.From, err = filepath.Abs(source.From); err != nil {
			return err
		}
	}

	cfg.UseKeptNetwork() // So that a download goes the way that the service's requests do.
	ctx := cmd.Context()
	plan.ID, plan.Folder, plan.Staged = actors.NewID(time.Now()), update.Folder{StateDir: cfg.StateDir}, true
	if err := plan.Folder.Stage(ctx, http.DefaultClient, plan.ID, plan.Source); err != nil {
		return err
	}
	if _, running := badger.Holder(cfg.StateDir); running {
		err = a.orderUpdate(ctx, plan)
	} else {
		err = updateHere(ctx, plan, cfg)
	}
	if err != nil {
		plan.Folder.Unstage(plan.ID)
		return err
	}
	return a.followUpdate(ctx, plan.Folder, plan.ID)
}

func (a *app) orderUpdate(ctx context.Context, plan update.Plan) error {
	gateway, err := a.findGateway()
	if err != nil {
		return err
	}
	return client.New(gateway).Update(ctx, api.UpdateOrder{ID: plan.ID, From: plan.Source.Label(), Timeout: plan.Timeout.Seconds()})
}

// updateHere replaces this program, since no gateway is running.
func updateHere(ctx context.Context, plan update.Plan, cfg config.Config) (err error) {
	plan.Timeout = cmp.Or(plan.Timeout, cfg.Update.Timeout)
	plan.Site.Config, plan.Site.Args = cfg.File, []string{"serve", "--config=" + cfg.File}
	if plan.Site.Program, err = ownFile(); err != nil {
		return err
	}
	host, err := updateHost(plan.Folder, plan.Site)
	if err == nil {
		_, err = update.Run(ctx, plan, host, func() {})
	}
	return err
}

// followUpdate takes over from an updater that dies, as one does that could not leave its gateway's unit.
func (a *app) followUpdate(ctx context.Context, folder update.Folder, id string) error {
	shown := 0
	show := func(r update.Record) {
		for ; !a.json && shown < len(r.Checks); shown++ {
			fmt.Fprintln(os.Stderr, checkLine(r.Checks[shown]))
		}
	}
	end, err := folder.Follow(ctx, id, show)
	if err == nil && end.Interrupted() {
		var host update.Host
		if host, err = updateHost(folder, end.Site); err == nil {
			end.Record, err = update.Mend(ctx, folder, id, host)
			show(end.Record)
		}
	}
	if errors.Is(err, update.ErrBusy) { // The next gateway was quicker.
		end, err = folder.Follow(ctx, id, show)
	}
	if err != nil {
		return fmt.Errorf("%w; `%s` says how the update stands", err, a.suggestion("doctor"))
	}

	switch err := a.print(describeUpdate(end), func(w io.Writer) { fmt.Fprintln(w, plain(end.Summary())) }); {
	case err != nil, end.Outcome.Good():
		return err
	case end.Outcome == update.Stopped:
		return errors.Join(errShown, errLeftStopped)
	}
	return errShown
}

// updateHost is for a verb, whose terminal is no place for a gateway's log.
func updateHost(folder update.Folder, site update.Site) (update.Host, error) {
	return update.NewLocal(folder, site, service.ThisHost(os.Getenv), nil)
}
