package service

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

type systemd struct {
	Host
	system bool
}

func (systemd) name() string { return "systemd" }

func (m systemd) scope() string {
	if m.system {
		return "system"
	}
	return "user"
}

func unitOf(s Spec) string { return s.Name + ".service" }

func (m systemd) file(name string) string {
	if m.system {
		return filepath.Join(m.root, "/etc/systemd/system", name+".service")
	}
	return filepath.Join(cmp.Or(m.ConfigHome, filepath.Join(m.Home, ".config")), "systemd/user", name+".service")
}

func (m systemd) logs(s Spec) string {
	if m.system {
		return "journalctl --unit " + s.Name
	}
	return "journalctl --user-unit " + s.Name
}

func (m systemd) control(ctx context.Context, args ...string) (string, error) {
	output, err := run(ctx, "systemctl", append([]string{"--" + m.scope(), "--no-ask-password"}, args...)...)
	switch {
	case err == nil:
	case !m.system && strings.Contains(err.Error(), "Failed to connect"):
		err = fmt.Errorf("%w; this user has no systemd session, so log in as them directly, or use `sudo holdfast service install --system`", err)
	case m.system && m.UID != 0 && args[0] != "show":
		err = fmt.Errorf("%w; a system service needs sudo", err)
	}
	return output, err
}

func (m systemd) enable(ctx context.Context, s Spec) error {
	_, err := m.control(ctx, "daemon-reload")
	if err == nil {
		_, err = m.control(ctx, "enable", unitOf(s))
	}
	if err == nil && !m.system {
		// A machine may keep this to its admins. The check then says so.
		_, _ = run(ctx, "loginctl", "--no-ask-password", "enable-linger", s.User)
	}
	return err
}

func (m systemd) disable(ctx context.Context, s Spec) error {
	_, err := m.control(ctx, "disable", unitOf(s))
	if err == nil {
		err = os.Remove(m.file(s.Name))
	}
	if err == nil {
		_, err = m.control(ctx, "daemon-reload")
	}
	return err
}

func (m systemd) start(ctx context.Context, s Spec) error {
	_, err := m.control(ctx, "start", unitOf(s))
	return err
}

func (m systemd) stop(ctx context.Context, s Spec) error {
	_, err := m.control(ctx, "stop", unitOf(s))
	return err
}

// show returns the properties of a unit that are in effect, with its drop-ins.
func (m systemd) show(ctx context.Context, unit string, names ...string) (map[string]string, error) {
	output, err := m.control(ctx, "show", "--property="+strings.Join(names, ","), "--", unit)
	properties := map[string]string{}
	for line := range strings.Lines(output) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		properties[name] = value
	}
	return properties, err
}

func (m systemd) state(ctx context.Context, s Spec) (State, error) {
	unit, err := m.show(ctx, unitOf(s), "ActiveState", "SubState", "MainPID", "ExecMainStatus")
	state := State{Detail: fmt.Sprintf("%s (%s)", unit["ActiveState"], unit["SubState"])}
	state.PID, _ = strconv.Atoi(unit["MainPID"])
	state.LastExit, _ = strconv.Atoi(unit["ExecMainStatus"])
	state.Exited = state.PID == 0 && state.LastExit != 0
	return state, err
}

func (m systemd) check(ctx context.Context, s Spec) ([]Finding, error) {
	unit, err := m.show(ctx, unitOf(s), "KillMode", "TimeoutStopUSec", "Restart", "RestartPreventExitStatus", "UnitFileState", "NeedDaemonReload", "DropInPaths")
	if err != nil {
		return nil, err
	}
	findings := unitFindings(unit, s.Drain)
	if !m.system {
		if linger, _ := run(ctx, "loginctl", "show-user", "--property=Linger", s.User); strings.TrimSpace(linger) != "Linger=yes" {
			findings = append(findings, Finding{
				Problem: "the gateway runs only while " + s.User + " is logged in",
				Cure:    "run `sudo loginctl enable-linger " + s.User + "`",
			})
		}
	}
	return findings, nil
}

func unitFindings(unit map[string]string, drain time.Duration) (findings []Finding) {
	const reinstall = "run `holdfast service install` again"
	add := func(format string, args ...any) {
		finding := Finding{Problem: fmt.Sprintf(format, args...), Cure: reinstall, Repairable: true}
		if dropIns := unit["DropInPaths"]; dropIns != "" {
			finding.Cure += ", and take the setting out of any drop-in that has it: " + dropIns
		}
		findings = append(findings, finding)
	}

	if mode := unit["KillMode"]; mode != "mixed" {
		add("KillMode is %s and not mixed, so tools are killed as a drain begins, or outlive the gateway", mode)
	}
	limit, _ := parseTimespan(unit["TimeoutStopUSec"]) // One that cannot be read is warned of by the gateway.
	if left := (Deadline{Limit: limit}).Budget(drain).Drain.Duration(); left < drain.Round(time.Millisecond) {
		add("TimeoutStopSec is %s, which leaves a drain %s of its %s", limit, left, drain)
	}
	if unit["Restart"] == "no" {
		add("Restart is no, so the gateway stays down after a crash")
	}
	for _, status := range []int{ExitFormatTooNew, ExitUpdateFailed} {
		if !slices.Contains(strings.Fields(unit["RestartPreventExitStatus"]), strconv.Itoa(status)) {
			add("RestartPreventExitStatus lacks %d, so a start that cannot work is tried for ever", status)
		}
	}
	if state := unit["UnitFileState"]; state != "enabled" {
		findings = append(findings, Finding{Problem: "the unit is " + state + ", so it does not start by itself", Cure: reinstall, Repairable: true})
	}
	if unit["NeedDaemonReload"] == "yes" {
		findings = append(findings, Finding{Problem: "the unit has changed since systemd read it", Cure: "run `systemctl daemon-reload`, with --user for a user's"})
	}
	return findings
}

// parseTimespan reads a time as systemctl prints it, such as "5min 30s". It returns zero for infinity,
// and for centuries, which would overflow.
func parseTimespan(text string) (total time.Duration, _ error) {
	const day = 24 * time.Hour
	units := map[string]time.Duration{
		"us": time.Microsecond, "ms": time.Millisecond, "s": time.Second, "min": time.Minute, "h": time.Hour,
		"d": day, "w": 7 * day, "month": 2629800 * time.Second, "y": 31557600 * time.Second,
	}
	if text == "infinity" || text == "0" {
		return 0, nil
	}
	term := regexp.MustCompile(`^(\d+(?:\.\d+)?)([a-z]+)$`)
	for word := range strings.SplitSeq(text, " ") {
		parts := term.FindStringSubmatch(word)
		if parts == nil || units[parts[2]] == 0 {
			return 0, fmt.Errorf("%q is not a time span", text)
		}
		count, _ := strconv.ParseFloat(parts[1], 64) // It has matched.
		span := count * float64(units[parts[2]])
		if float64(total)+span >= 1<<62 {
			return 0, nil
		}
		total += time.Duration(span)
	}
	return total, nil
}
