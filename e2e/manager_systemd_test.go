package e2e

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/stretchr/testify/require"
)

// fakeSystemd stands in for a user's systemd.
type fakeSystemd struct {
	*manager
	unit, socket string

	ready           chan struct{}
	beats, stopping atomic.Int32
}

func underSystemd(g *gateway) *fakeSystemd {
	short, err := os.MkdirTemp("", "notify") // A socket's path must be.
	require.NoError(g.t, err)
	s := &fakeSystemd{
		manager: newManager(g), ready: make(chan struct{}, 8),
		unit: g.Path(".config/systemd/user/holdfast.service"), socket: filepath.Join(short, "socket"),
	}
	notifications, err := net.ListenPacket("unixgram", s.socket)
	require.NoError(g.t, err)
	g.t.Cleanup(func() { _, _ = notifications.Close(), os.RemoveAll(short) })
	go s.hear(notifications)

	require.NoError(g.t, os.WriteFile(filepath.Join(s.bin, "loginctl"), []byte("#!/bin/sh\necho Linger=yes"), 0o700))
	s.serve("systemctl", s.answer)
	return s
}

func (s *fakeSystemd) hear(notifications net.PacketConn) {
	for message := make([]byte, 100); ; {
		n, _, err := notifications.ReadFrom(message)
		if err != nil {
			return
		}
		switch string(message[:n]) {
		case "READY=1":
			s.ready <- struct{}{}
		case "WATCHDOG=1":
			s.beats.Add(1)
		case "STOPPING=1":
			s.stopping.Add(1)
		}
	}
}

// words returns those of every line of the unit that has a setting.
func (s *fakeSystemd) words(setting string) (words []string) {
	text, _ := os.ReadFile(s.unit) // With none, there are no settings.
	unescape := strings.NewReplacer(`\\`, `\`, `\"`, `"`, `"`, "", "%%", "%", "%n", "holdfast.service", "$$", "$")
	for line := range strings.Lines(string(text)) {
		if value, found := strings.CutPrefix(line, setting+"="); found {
			for _, word := range regexp.MustCompile(`"(\\.|[^"])*"|\S+`).FindAllString(value, -1) {
				words = append(words, unescape.Replace(word))
			}
		}
	}
	return words
}

func (s *fakeSystemd) answer(args []string) (int, string) {
	switch pid, _, _ := s.look(); {
	case args[0] != "--user":
		return 1, ""
	case args[2] == "show":
		return 0, s.show()
	case args[2] == "stop" && s.signal(syscall.SIGTERM):
		s.await()
	case args[2] == "start" && pid == 0:
		// The watchdog is quicker than the unit's, so that a test hears it.
		if s.spawn(s.words("ExecStart"), append(s.words("Environment"), "NOTIFY_SOCKET="+s.socket, "WATCHDOG_USEC=200000")) != nil {
			return 1, ""
		}
		select {
		case <-s.ready:
		case <-s.exit():
			return 1, ""
		}
	}
	return 0, ""
}

func (s *fakeSystemd) show() string {
	setting := func(name string) string { return strings.Join(s.words(name), " ") }
	pid, status, timeout := s.look()
	own, _ := strconv.Atoi(setting("TimeoutStopSec"))
	state := "active\nSubState=running"
	if pid == 0 {
		state = "inactive\nSubState=dead"
	}
	output := fmt.Sprintf("ActiveState=%s\nMainPID=%d\nExecMainStatus=%d\nTimeoutStopUSec=%ds\nUnitFileState=enabled\n", state, pid, status, cmp.Or(timeout, own))
	for _, name := range []string{"KillMode", "Restart", "RestartPreventExitStatus"} {
		output += name + "=" + setting(name) + "\n"
	}
	return output
}
