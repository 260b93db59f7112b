package update

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/backup"
	"github.com/holdfast-gateway/holdfast/internal/stores"
	"github.com/holdfast-gateway/holdfast/internal/stores/database"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

// canaryTime covers the copy, and its migration.
const canaryTime = time.Hour

// Canary implements [Host].
func (l *Local) Canary(ctx context.Context, program string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, canaryTime)
	defer cancel()
	if err := os.RemoveAll(l.folder.copy()); err != nil {
		return "", err
	}
	running, err := l.copyState(ctx)
	if err != nil {
		return "", fmt.Errorf("copy the state: %w", err)
	}
	found, err := l.rehearse(ctx, program)
	if err == nil {
		// The canary has made a token of its own, which must not replace the operator's if the copy is put back.
		err = os.RemoveAll(filepath.Join(l.folder.copy(), "token"))
	}
	if err != nil {
		return "", err
	}

	for _, name := range slices.Sorted(maps.Keys(found.Troubled)) {
		if slices.Contains(running, name) {
			return "", fmt.Errorf("the tenant %s runs now, and could not then: %s", name, agent.Clip(found.Troubled[name], 300))
		}
	}
	return fmt.Sprintf("it takes the config, and boots on a copy of the state with %d actor(s) at work or asleep", found.Unfinished), nil
}

// copyState also returns the hosted tenants that the gateway can run.
func (l *Local) copyState(ctx context.Context) (running []persistence.Tenant, _ error) {
	if l.process() == 0 {
		return nil, l.copyStopped(ctx)
	}
	hosted, err := l.gateway.Tenants(ctx)
	if err != nil {
		return nil, err
	}
	for _, tenant := range hosted {
		if tenant.Problem == "" {
			running = append(running, tenant.Name)
		}
	}
	return running, l.gateway.CopyForCanary(ctx)
}

func (l *Local) copyStopped(ctx context.Context) error {
	cfg, err := config.LoadState(l.site.Config)
	if err != nil {
		return err
	}
	store, _, err := backup.OpenStopped(ctx, cfg, func() (persistence.Store, error) { return database.Read(ctx, cfg.Store) })
	switch {
	case errors.Is(err, badger.ErrNoStore):
		return nil
	case errors.Is(err, persistence.ErrFormatTooNew):
		return fmt.Errorf("this build cannot read it, so there is none to go back to; put the newer release at %s by hand", l.site.Program)
	case err != nil:
		return err
	}
	return errors.Join(backup.Source{Config: cfg, Store: store}.Clone(ctx, l.folder.copy()), store.Close())
}

func (l *Local) rehearse(ctx context.Context, program string) (api.Rehearsal, error) {
	var complaint strings.Builder
	cmd := l.command(ctx, program, "update", "canary", l.folder.copy())
	cmd.Stderr = &complaint
	if _, err := cmd.StdinPipe(); err != nil { // The canary ends when this closes, as it does with this process.
		return api.Rehearsal{}, err
	}
	output, err := cmd.Output()

	var answer struct {
		api.Rehearsal
		Error struct{ Message string }
	}
	switch unreadable := json.Unmarshal(output, &answer); {
	case answer.Error.Message != "":
		err = errors.New(brief(answer.Error.Message))
	case err != nil || unreadable != nil:
		err = fmt.Errorf("it gave no verdict (%w): %s", cmp.Or(err, unreadable), brief(complaint.String()))
	}
	return answer.Rehearsal, err
}

// brief makes a program's output fit for a record and a chat.
func brief(output string) string { return agent.Clip(strings.Join(strings.Fields(output), " "), 600) }

// Backup implements [Host]. The one that a migration took is the later, and so the better.
func (l *Local) Backup(before Footprint) string {
	if stores.InPostgres(l.folder.StateDir) {
		return l.folder.copy()
	}
	for _, dir := range []string{l.folder.StateDir, l.folder.copy()} {
		if format, err := badger.Format(dir); err == nil && format > before.Format {
			return badger.MigrationBackup(dir, before.Format)
		}
	}
	return l.folder.copy()
}
