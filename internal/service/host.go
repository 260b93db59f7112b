package service

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Why there is no service to act on.
var (
	ErrNotInstalled = errors.New("no service is installed")
	ErrNoManager    = errors.New("this machine has neither systemctl nor launchctl; have its own supervisor run `holdfast serve`")
)

// Host is this machine, as one user has it.
type Host struct {
	Home       string
	ConfigHome string // XDG_CONFIG_HOME, if that is set
	UID        int

	root string // where the system's files are, if not at /
}

// ThisHost reads the environment through getenv.
func ThisHost(getenv func(string) string) Host {
	return Host{Home: getenv("HOME"), ConfigHome: getenv("XDG_CONFIG_HOME"), UID: os.Getuid()}
}

func (h Host) manager(system bool) (manager, error) {
	if _, err := exec.LookPath("launchctl"); err == nil {
		return launchd{h, system}, nil
	}
	if _, err := exec.LookPath("systemctl"); err == nil {
		return systemd{h, system}, nil
	}
	return nil, ErrNoManager
}

// Find returns the user's or else the system's service that runs a config file, or [ErrNotInstalled].
// It only reads files.
func (h Host) Find(configFile string) (*Service, error) {
	var others []string
	for _, system := range []bool{false, true} {
		m, err := h.manager(system)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNotInstalled, err)
		}
		folder, pattern := filepath.Split(m.file("holdfast*"))
		names, _ := fs.Glob(os.DirFS(folder), pattern) // The pattern is sound.
		for _, name := range names {
			switch s := read(m, folder+name, system); {
			case s == nil:
			case sameFile(s.Config, configFile):
				return s, nil
			default:
				others = append(others, s.Config)
			}
		}
	}
	if len(others) > 0 {
		return nil, fmt.Errorf("%w for %s; run `holdfast service install`, or pass the --config of one that is: %s", ErrNotInstalled, configFile, strings.Join(others, ", "))
	}
	return nil, fmt.Errorf("%w for %s; run `holdfast service install`", ErrNotInstalled, configFile)
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a) // One that is gone is the same as no other.
	second, _ := os.Stat(b)
	return a == b || os.SameFile(first, second)
}

// Plan returns the service that [Service.Install] would make, or why it could not. It changes nothing.
func (h Host) Plan(spec Spec) (*Service, error) {
	m, err := h.manager(spec.System)
	if err != nil {
		return nil, err
	}
	if err := spec.check(); err != nil {
		return nil, err
	}

	s := &Service{Spec: spec, Manager: m.name(), File: m.file(spec.Name), manager: m}
	if installed, err := h.Find(spec.Config); err == nil && installed.File != s.File {
		return nil, fmt.Errorf("%s runs this config already; run `holdfast service uninstall` first", installed.File)
	}
	if _, err := os.Lstat(s.File); err == nil {
		if installed := read(m, s.File, spec.System); installed == nil || !sameFile(installed.Config, spec.Config) {
			return nil, fmt.Errorf("%s is there already, and was not installed for this config; remove it, or give this service a --name", s.File)
		}
	}
	_, err = m.render(spec)
	return s, err
}

// run returns what a manager's program prints.
func run(ctx context.Context, program string, args ...string) (string, error) {
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stderr, cmd.WaitDelay = &complaint, 100*time.Millisecond
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("`%s %s` failed (%w): %s", program, strings.Join(args, " "), cmp.Or(ctx.Err(), err), cmp.Or(strings.TrimSpace(complaint.String()), "it gave no reason"))
	}
	return string(output), nil
}
