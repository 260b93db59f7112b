// Package service is what the gateway needs to run unattended under systemd or launchd.
//
// From outside the gateway, a [Host] installs and finds a [Service]. From within, a
// [Supervisor] reads the manager's deadline for a stop, and tells it that the gateway lives.
// Either side can put a write in custody, which holds off a maintenance stop.
package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/renameio/v2"
)

// Exit statuses after which a manager does not start the gateway again.
const (
	ExitFormatTooNew = 78
	ExitUpdateFailed = 79
)

// Spec is all that a service's file is made from.
type Spec struct {
	Name    string `json:"name"`   // holdfast, or holdfast-SOMETHING
	System  bool   `json:"system"` // it starts at boot, and not with its user's session
	User    string `json:"user"`
	Home    string `json:"home"`
	Program string `json:"program"`
	Config  string `json:"config"`
	// StateDir is where the state was at the install.
	StateDir string `json:"state_dir"`
	// Env is NAME=value pairs. Anyone can read them, so none is a secret.
	Env []string `json:"-"`
	// Drain is recovery.drain, which the stop timeout makes room for.
	Drain time.Duration `json:"-"`
}

// check refuses what no service's file can hold.
func (s Spec) check() error {
	if !regexp.MustCompile(`^holdfast(-[A-Za-z0-9_-]{1,64})?$`).MatchString(s.Name) {
		return errors.New("a service's name is 1 to 64 ASCII letters, digits, - and _")
	}
	for _, text := range slices.Concat(s.Env, []string{s.Program, s.Config, s.StateDir, s.Home, s.User}) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return fmt.Errorf("%q has a control character or is not UTF-8, which no service manager takes; rename it", text)
		}
	}
	return nil
}

// stopTimeout leaves room for the drain, and for what follows it.
func (s Spec) stopTimeout() int { return int(max(s.Drain, 5*time.Minute).Seconds()) + 30 }

// Service is an installed unit or job.
type Service struct {
	Spec
	Manager string `json:"manager"` // systemd or launchd
	File    string `json:"file"`

	manager manager
}

// State is how a service stands with its manager.
type State struct {
	// Detail is in the manager's own words.
	Detail string `json:"state"`
	// PID is zero unless it is running.
	PID int `json:"pid,omitempty"`
	// Exited says that it has ended unasked, and LastExit with what status.
	Exited   bool `json:"exited,omitempty"`
	LastExit int  `json:"last_exit,omitempty"`
}

// Finding is a setting that would cost work or uptime.
type Finding struct {
	Problem string `json:"problem"`
	Cure    string `json:"cure"`
	// Repairable says that [Service.Repair] cures it.
	Repairable bool `json:"repairable"`
}

// manager is systemd or launchd, for either a user's services or the system's.
type manager interface {
	name() string
	// file returns the path of a service's file. The name may be a pattern.
	file(name string) string
	render(Spec) (string, error)
	logs(Spec) string

	// enable has a file that was just written count from now on, and disable undoes that.
	enable(context.Context, Spec) error
	disable(context.Context, Spec) error
	start(context.Context, Spec) error
	stop(context.Context, Spec) error
	state(context.Context, Spec) (State, error)
	check(context.Context, Spec) ([]Finding, error)
}

// Start has the manager start the gateway, unless it runs. It may not answer yet when Start returns.
func (s *Service) Start(ctx context.Context) error { return s.manager.start(ctx, s.Spec) }

// Stop returns once the gateway has drained and ended. It stays down until [Service.Start], or the
// next boot or login. The manager then kills all that the gateway started, so call it from no such process.
// It does not look at custody: call [CheckCustody] first.
func (s *Service) Stop(ctx context.Context) error { return s.manager.stop(ctx, s.Spec) }

// State asks the manager.
func (s *Service) State(ctx context.Context) (State, error) { return s.manager.state(ctx, s.Spec) }

// Logs returns the command that shows the gateway's log.
func (s *Service) Logs() string { return s.manager.logs(s.Spec) }

// Check looks at the settings that the manager has loaded, for a gateway with that recovery.drain.
func (s *Service) Check(ctx context.Context, drain time.Duration) ([]Finding, error) {
	spec := s.Spec
	spec.Drain = drain
	findings, err := s.manager.check(ctx, spec)
	if _, err := os.Stat(s.Program); err != nil {
		findings = append(findings, Finding{
			Problem: fmt.Sprintf("the service's program cannot be run: %v", err),
			Cure:    "run `holdfast service install` again, from where the program is now",
		})
	}
	return findings, err
}

// Repair writes the service's file afresh, and enables it. It stops and starts nothing.
func (s *Service) Repair(ctx context.Context, drain time.Duration) error {
	s.Drain = drain
	return s.write(ctx)
}

// Uninstall stops the service and removes its file. The config and the state stay.
func (s *Service) Uninstall(ctx context.Context) error {
	if err := s.Stop(ctx); err != nil {
		return err
	}
	return needsRoot(s.manager.disable(ctx, s.Spec))
}

func needsRoot(err error) error {
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("%w; a system service needs sudo", err)
	}
	return err
}

// Install writes the service's file and enables it, without starting it. If the manager
// refuses a new one, no file stays.
func (s *Service) Install(ctx context.Context) error {
	_, absent := os.Lstat(s.File)
	err := s.write(ctx)
	if err != nil && absent != nil {
		_ = os.Remove(s.File) // It may not have been written.
	}
	return err
}

func (s *Service) write(ctx context.Context) error {
	text, err := s.manager.render(s.Spec)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(s.File), 0o755)
	}
	if err == nil {
		err = renameio.WriteFile(s.File, []byte(text), 0o644, renameio.WithTempDir(filepath.Dir(s.File)), renameio.WithStaticPermissions(0o644))
	}
	if err != nil {
		return needsRoot(err)
	}
	return s.manager.enable(ctx, s.Spec)
}
