package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/internal/shell"
)

const (
	labelPrefix = "io.github.holdfast-gateway."
	// exitNoSuchJob is launchctl's status for a job that is not loaded.
	exitNoSuchJob = 113
	// exitInProgress is its status for a bootout whose process has not ended yet.
	exitInProgress = 36
	// exitTimeoutDefault is what launchd.plist(5) used to give. Recent systems print their own.
	exitTimeoutDefault = 20 * time.Second
	// exitTimeoutMax is as much as launchd grants a user's job, whatever it asks for.
	exitTimeoutMax = time.Minute
	unloadPoll     = 20 * time.Millisecond
)

type launchd struct {
	Host
	system bool
}

// job is a loaded job, as `launchctl print` has it.
type job struct {
	State
	exitTimeout time.Duration // zero means for ever
}

// printJob returns nil for a job that is not loaded.
func printJob(ctx context.Context, target string) (*job, error) {
	output, err := run(ctx, "launchctl", "print", target)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == exitNoSuchJob {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	j := &job{exitTimeout: exitTimeoutDefault}
	for line := range strings.Lines(output) {
		// Lines that are indented further belong to its parts, which have states of their own.
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " = ")
		digits, _, _ := strings.Cut(value, ":")
		number, err := strconv.Atoi(digits)
		switch {
		case name == "\tstate":
			j.Detail = value
		case err != nil:
		case name == "\tpid":
			j.PID = number
		case name == "\tlast exit code":
			j.Exited, j.LastExit = j.PID == 0, number
		case name == "\texit timeout":
			j.exitTimeout = time.Duration(number) * time.Second
		}
	}
	return j, nil
}

func (launchd) name() string { return "launchd" }

func (m launchd) domain() string {
	if m.system {
		return "system"
	}
	return "gui/" + strconv.Itoa(m.UID)
}

func (m launchd) target(s Spec) string { return m.domain() + "/" + labelPrefix + s.Name }

func (m launchd) file(name string) string {
	if m.system {
		return filepath.Join(m.root, "/Library/LaunchDaemons", labelPrefix+name+".plist")
	}
	return filepath.Join(m.Home, "Library/LaunchAgents", labelPrefix+name+".plist")
}

func (launchd) logs(s Spec) string { return "tail " + shell.Quote(logFile(s)) }

func (m launchd) control(ctx context.Context, args ...string) error {
	_, err := run(ctx, "launchctl", args...)
	switch {
	case err == nil:
	case m.system && m.UID != 0:
		err = fmt.Errorf("%w; a system service needs sudo", err)
	case !m.system && args[0] != "bootout":
		err = fmt.Errorf("%w; a user's job needs them logged in at the screen, and `sudo holdfast service install --system` does not", err)
	}
	return err
}

func (m launchd) enable(ctx context.Context, s Spec) error {
	return m.control(ctx, "enable", m.target(s))
}

func (m launchd) disable(_ context.Context, s Spec) error { return os.Remove(m.file(s.Name)) }

func (m launchd) start(ctx context.Context, s Spec) error {
	loaded, err := printJob(ctx, m.target(s))
	if loaded != nil && loaded.PID != 0 {
		return nil
	}
	if loaded != nil {
		err = m.stop(ctx, s) // Only a load reads the file, which may have changed.
	}
	if err != nil {
		return err
	}
	return m.control(ctx, "bootstrap", m.domain(), m.file(s.Name))
}

// stop unloads the job, or launchd might start it again. A bootout can return before the
// process has ended, and until then a bootstrap fails.
func (m launchd) stop(ctx context.Context, s Spec) error {
	loaded, err := printJob(ctx, m.target(s))
	if loaded == nil {
		return err
	}
	err = m.control(ctx, "bootout", m.target(s))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == exitInProgress {
		err = nil
	}
	for pause := unloadPoll; loaded != nil && err == nil; pause = min(2*pause, time.Second) {
		time.Sleep(pause)
		loaded, err = printJob(ctx, m.target(s))
	}
	return err
}

func (m launchd) state(ctx context.Context, s Spec) (State, error) {
	loaded, err := printJob(ctx, m.target(s))
	if loaded == nil {
		return State{Detail: "not loaded"}, err
	}
	return loaded.State, nil
}

func (m launchd) check(ctx context.Context, s Spec) ([]Finding, error) {
	loaded, err := printJob(ctx, m.target(s))
	if loaded == nil {
		return nil, err
	}
	left := Deadline{Limit: loaded.exitTimeout}.Budget(s.Drain).Drain.Duration()
	if left >= s.Drain.Round(time.Millisecond) || loaded.exitTimeout >= exitTimeoutMax {
		return nil, nil
	}
	return []Finding{{
		Problem: fmt.Sprintf("the job's exit timeout is %s, which leaves a drain %s of its %s", loaded.exitTimeout, left, s.Drain),
		Cure:    "run `holdfast service install` again, and then `holdfast service stop` and `start`",
	}}, nil
}
