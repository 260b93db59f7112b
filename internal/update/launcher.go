package update

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/backup"
	"github.com/holdfast-gateway/holdfast/internal/disk"
	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

// recordTime is how long an updater may take to store its record.
const recordTime = 20 * time.Second

// Launcher is the gateway's side of updates: it starts `holdfast update run`, which reads a [Plan]
// and prints a [Greeting].
type Launcher struct {
	folder  Folder
	site    Site
	host    service.Host
	version string
	build   func() (string, error)
}

// Greeting says whether an update is on record.
type Greeting struct {
	Refusal string `json:"refusal,omitempty"`
}

// NewLauncher must be called before the site's program can have been replaced. It opens that now, and reads it when asked.
func NewLauncher(folder Folder, site Site, host service.Host, version string) *Launcher {
	image, err := os.Open(site.Program)
	return &Launcher{folder: folder, site: site, host: host, version: version, build: sync.OnceValues(func() (string, error) {
		if err != nil {
			return "", err
		}
		defer image.Close()
		return disk.Sum(image)
	})}
}

// Program implements [api.Updater].
func (l *Launcher) Program() (api.Program, error) {
	build, err := l.build()
	return api.Program{Version: l.version, Build: build}, err
}

// Begin implements [api.Updater].
func (l *Launcher) Begin(cfg config.Config, order api.UpdateOrder) error {
	if cfg.Clustered() {
		return config.ErrRolling
	}
	plan := Plan{ID: order.ID, Folder: l.folder, Site: l.site, Timeout: cmp.Or(seconds(order.Timeout), cfg.Update.Timeout)}
	plan.Source = Source{From: cfg.Update.From, SHA256: cfg.Update.SHA256}
	if plan.Staged = order.From != ""; plan.Staged {
		plan.Source = Source{From: order.From}
		if _, err := os.Stat(l.folder.candidate(order.ID)); err != nil {
			return fmt.Errorf("no such candidate is in %s; run `holdfast update` on the gateway's machine, with its --config", l.folder.StateDir)
		}
	}
	if err := service.CheckCustody(l.folder.StateDir); err != nil {
		return err
	}
	return l.start(plan, cfg.File)
}

// Verdict is what a gateway that is about to boot must do for an update.
type Verdict int

// The verdicts.
const (
	Boot    Verdict = iota
	RunFile         // the program's file is another build now
	Halt
)

// Revive starts a new updater if the last one has died with its gateway. It must be called before the
// state is opened. After an error the update is left for `holdfast doctor --fix`.
func (l *Launcher) Revive(configFile string) (Verdict, error) {
	left, err := l.folder.Unfinished()
	if left == nil || left.Running || left.Site.PID == os.Getpid() || left.Site.Program != l.site.Program {
		return Boot, err
	}
	if _, held := badger.Holder(l.folder.StateDir); held {
		return Boot, nil // The update's gateway lives, and this one will be refused the state.
	}
	running, err := l.build()
	if err == nil {
		err = l.start(Plan{ID: left.ID, Folder: l.folder, Site: l.site, Revive: true}, configFile)
	}
	if err != nil {
		return Boot, err
	}

	if now, err := l.folder.read(left.ID); err != nil {
		return Boot, err
	} else if now.Outcome == Stopped {
		return Halt, nil
	}
	if installed, err := SumOf(l.site.Program); err != nil || installed == running {
		return Boot, err
	}
	return RunFile, nil
}

// Copy implements [api.Updater].
func (l *Launcher) Copy(ctx context.Context, cfg config.Config, store persistence.Store) error {
	if now := l.folder.underWay(); now == nil || now.Phase != Canary {
		return errors.New("no update is waiting for a copy of the state; `holdfast backup create` makes one to keep")
	}
	return backup.Source{Config: cfg, Store: store}.Clone(ctx, l.folder.copy())
}

// Report waits for an update's end, or its updater's, and says how it went.
func (l *Launcher) Report(ctx context.Context, id string) string {
	// A gateway that was killed just as it started the updater may be back before that has begun.
	await(ctx, recordTime, func() bool {
		_, err := l.folder.read(id)
		return !errors.Is(err, fs.ErrNotExist)
	})
	switch end, err := l.folder.Follow(ctx, id, func(Record) {}); {
	case errors.Is(err, fs.ErrNotExist):
		return "The gateway stopped before the update had begun, and nothing has changed. Send /update again."
	case err != nil:
		return "I cannot tell how the update went: " + err.Error()
	default:
		return end.Summary()
	}
}

// Adopt collects the updater that this process started before it ran its program's file again.
// It must be called before any other child is started, which could have the same pid.
func (l *Launcher) Adopt() {
	if now := l.folder.underWay(); now != nil && now.Updater > 0 {
		if pid, err := syscall.Wait4(now.Updater, nil, syscall.WNOHANG, nil); pid == 0 && err == nil {
			go func() { _, _ = syscall.Wait4(now.Updater, nil, 0, nil) }()
		}
	}
}

// Halted reports whether a failed update is stopping the gateway, which must then not be started again.
func (l *Launcher) Halted() bool {
	now := l.folder.underWay()
	return now != nil && now.Phase == Stopping
}
