package service

import (
	"context"
	"os"
	"path"
	"strconv"
	"strings"
	"time"
)

// stopTimeoutDefault is systemd's.
const stopTimeoutDefault = 90 * time.Second

// Unsupervised is the deadline of a gateway that no manager runs.
func Unsupervised() Deadline { return Deadline{Source: "no service manager"} }

// Supervisor is the manager of this process, as the process sees it. With none, it does nothing.
type Supervisor struct {
	unit   string // systemd's
	system bool
	label  string // launchd's

	socket   string
	watchdog time.Duration
}

// NewSupervisor reads the environment through getenv. It runs nothing.
func NewSupervisor(getenv func(string) string) *Supervisor {
	s := &Supervisor{socket: getenv("NOTIFY_SOCKET")}
	if pid := getenv("WATCHDOG_PID"); pid == "" || pid == strconv.Itoa(os.Getpid()) {
		s.watchdog, _ = time.ParseDuration(getenv("WATCHDOG_USEC") + "us") // Unset means none.
	}
	if scope, unit, named := strings.Cut(getenv(unitVariable), "/"); named {
		s.unit, s.system = unit, scope == "system"
	} else if getenv("INVOCATION_ID") != "" {
		cgroups, _ := os.ReadFile("/proc/self/cgroup") // Without it there is no unit to ask about.
		s.unit, s.system = unitIn(string(cgroups))
	}
	if label := getenv("XPC_SERVICE_NAME"); label != "0" && !strings.HasPrefix(label, "application.") { // Those are a terminal's.
		s.label = label
	}
	return s
}

// unitIn returns the service that the text of /proc/self/cgroup puts a process in, if any.
func unitIn(cgroups string) (unit string, system bool) {
	for line := range strings.Lines(cgroups) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || fields[1] != "" && fields[1] != "name=systemd" {
			continue
		}
		system = true
		for name := range strings.SplitSeq(fields[2], "/") {
			switch kind := path.Ext(name); {
			case kind == ".service" && strings.HasPrefix(name, "user@"):
				system = false
			case kind == ".service":
				return strings.TrimPrefix(name, "_"), system // A cgroup's name may be escaped with one.
			case kind == ".scope":
				return "", false
			}
		}
	}
	return "", false
}

// Deadline asks the manager. Stopping says that a signal to stop has come, to which
// the deadline may not apply if someone else sent it.
func (s *Supervisor) Deadline(ctx context.Context, stopping bool) Deadline {
	switch {
	case s.unit != "":
		return s.systemdDeadline(ctx, stopping)
	case s.label != "":
		return s.launchdDeadline(ctx, stopping)
	}
	return Unsupervised()
}

func (s *Supervisor) systemdDeadline(ctx context.Context, stopping bool) Deadline {
	m := systemd{system: s.system}
	d := Deadline{Source: "TimeoutStopSec of the " + m.scope() + " unit " + s.unit}
	unit, err := m.show(ctx, s.unit, "TimeoutStopUSec", "MainPID", "ActiveState")
	if err == nil {
		d.Limit, err = parseTimespan(unit["TimeoutStopUSec"])
	}
	switch {
	case err != nil:
		return Deadline{Limit: stopTimeoutDefault, Source: "systemd's default, since the unit could not be read", Problem: err}
	case stopping && unit["ActiveState"] == "active" && unit["MainPID"] != strconv.Itoa(os.Getpid()):
		return Deadline{Source: "systemd is not stopping " + s.unit} // It may be a terminal's.
	}
	return d
}

func (s *Supervisor) launchdDeadline(ctx context.Context, stopping bool) Deadline {
	switch own, err := s.ownJob(ctx); {
	case err != nil:
		return Deadline{Limit: exitTimeoutDefault, Source: "launchd's default, since the job could not be read", Problem: err}
	case own == nil:
		return Unsupervised()
	case stopping && own.Detail == "running":
		return Deadline{Source: "launchd is not stopping " + s.label}
	default:
		return Deadline{Limit: own.exitTimeout, Source: "the exit timeout of the job " + s.label}
	}
}

// ownJob returns nil if this process has only inherited the label.
func (s *Supervisor) ownJob(ctx context.Context) (_ *job, problem error) {
	uid := strconv.Itoa(os.Getuid())
	for _, domain := range []string{"gui/" + uid, "user/" + uid, "system"} {
		switch loaded, err := printJob(ctx, domain+"/"+s.label); {
		case err != nil:
			problem = err // A user who is not at the screen has no gui domain.
		case loaded != nil && (loaded.PID == os.Getpid() || loaded.PID == os.Getppid()):
			return loaded, nil
		}
	}
	return nil, problem
}

// ExitStatus returns what to exit with in place of status. The one exit that launchd can be
// told not to try again after is a successful one.
func (s *Supervisor) ExitStatus(status int) int {
	if s.label == "" || status != ExitFormatTooNew && status != ExitUpdateFailed {
		return status
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if own, _ := s.ownJob(ctx); own != nil && own.PID == os.Getpid() {
		return 0
	}
	return status
}
