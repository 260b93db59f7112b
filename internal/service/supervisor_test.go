package service

import (
	"context"
	"fmt"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func supervised(env map[string]string) *Supervisor {
	return NewSupervisor(func(name string) string { return env[name] })
}

func TestTheDeadlineIsWhatTheManagerHasLoaded(t *testing.T) {
	unit := func(pid int, state, timeout string) string {
		return fmt.Sprintf(`test "$1" = --user && printf 'MainPID=%d\nActiveState=%s\nTimeoutStopUSec=%s\n'`, pid, state, timeout)
	}
	job := func(pid int, state, more string) string {
		return fmt.Sprintf(`case $2 in system/gate) printf '\tstate = %s\n\tpid = %d\n%s\tcoalition = {\n\t\tstate = active\n\t}\n';; *) exit 113; esac`, state, pid, more)
	}
	const failing, stranger = "exit 1", 1 << 22
	own := os.Getpid()

	for name, c := range map[string]struct {
		program, script string
		atStart, atStop time.Duration
	}{
		"systemd":                 {"systemctl", unit(own, "active", "15s"), 15 * time.Second, 15 * time.Second},
		"systemd, for ever":       {"systemctl", unit(own, "deactivating", "infinity"), 0, 0},
		"systemd, by a wrapper":   {"systemctl", unit(stranger, "deactivating", "15s"), 15 * time.Second, 15 * time.Second},
		"systemd, in a terminal":  {"systemctl", unit(stranger, "active", "15s"), 15 * time.Second, 0},
		"systemd, unreadable":     {"systemctl", failing, 90 * time.Second, 90 * time.Second},
		"launchd":                 {"launchctl", job(own, "SIGTERMed", `\texit timeout = 60\n`), time.Minute, time.Minute},
		"launchd, for ever":       {"launchctl", job(own, "SIGTERMed", `\texit timeout = 0\n`), 0, 0},
		"launchd, with none":      {"launchctl", job(own, "SIGTERMed", ""), 20 * time.Second, 20 * time.Second},
		"launchd, another's stop": {"launchctl", job(own, "running", `\texit timeout = 5\n`), 5 * time.Second, 0},
		"launchd, another's job":  {"launchctl", job(stranger, "running", `\texit timeout = 5\n`), 0, 0},
		"launchd, unreadable":     {"launchctl", failing, 20 * time.Second, 20 * time.Second},
	} {
		standIn(t, map[string]string{c.program: c.script})
		s := supervised(map[string]string{"XPC_SERVICE_NAME": "gate"})
		if c.program == "systemctl" {
			s = supervised(map[string]string{unitVariable: "user/gate.service"})
		}
		first := s.Deadline(t.Context(), false)
		require.Equal(t, c.atStart, first.Limit, name)
		require.Equal(t, c.script == failing, first.Problem != nil, name)
		require.Equal(t, c.atStop, s.Deadline(t.Context(), true).Limit, name)
	}
	require.Equal(t, Unsupervised(), supervised(map[string]string{"XPC_SERVICE_NAME": "0"}).Deadline(t.Context(), true))
}

func TestTheWatchdogHearsOnlyOfAGatewayThatLivesOrMigrates(t *testing.T) {
	t.Chdir(t.TempDir()) // A socket's path must be short.
	manager, err := net.ListenPacket("unixgram", "notify")
	require.NoError(t, err)
	defer manager.Close()
	require.NoError(t, manager.SetDeadline(time.Now().Add(time.Minute)))

	s := supervised(map[string]string{"NOTIFY_SOCKET": "notify", "WATCHDOG_USEC": "4000"})
	ctx, cancel := context.WithCancel(t.Context())
	pulses := []Pulse{Silent, Migrating, Silent, Alive}
	s.Watch(ctx, func(context.Context) (next Pulse) {
		if len(pulses) == 0 {
			cancel()
			return Silent
		}
		next, pulses = pulses[0], pulses[1:]
		return next
	})
	s.Stopping()

	for _, want := range []string{"WATCHDOG=1\nEXTEND_TIMEOUT_USEC=60000000", "WATCHDOG=1", "STOPPING=1"} {
		message := make([]byte, 100)
		n, _, err := manager.ReadFrom(message)
		require.NoError(t, err)
		require.Equal(t, want, string(message[:n]))
	}
}
