package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/stretchr/testify/require"
)

// managerProgram hands a command line to the test through one named pipe, and gets its status and output through another.
const managerProgram = `#!/bin/sh
PATH=/usr/bin:/bin IFS='	'
cd "${0%/*}" && mkfifo "reply.$$" && printf '%s\n' "$$	$*" > requests || exit 1
{ read -r status; cat; } < "reply.$$"
exit "$status"
`

// manager is what the stand-ins for systemd and launchd share. Each runs the real binary, from
// the file that the binary has installed, and from nothing else.
type manager struct {
	g   *gateway
	bin string
	// group is the test's process group. It is taken once, since a test may change what g.Command reads.
	group *syscall.SysProcAttr

	mu      sync.Mutex
	cmd     *exec.Cmd // nil unless it runs
	ended   chan struct{}
	status  int // of the last exit
	timeout int // for a stop, in seconds; zero is the file's own
}

// newManager leaves the gateway's verbs no PATH but its own programs, so none reaches a real manager.
func newManager(g *gateway) *manager {
	m := &manager{g: g, bin: g.t.TempDir(), group: g.Command(g.ctx).SysProcAttr}
	require.NoError(g.t, os.Symlink("/bin/sh", filepath.Join(m.bin, "sh")))
	g.Env = append(g.Env, "PATH="+m.bin)
	g.t.Cleanup(func() {
		if m.signal(syscall.SIGKILL) {
			m.await()
		}
	})
	return m
}

// serve puts a program on the PATH, whose calls answer handles.
func (m *manager) serve(program string, answer func(args []string) (status int, output string)) {
	require.NoError(m.g.t, os.WriteFile(filepath.Join(m.bin, program), []byte(managerProgram), 0o700))
	require.NoError(m.g.t, syscall.Mkfifo(filepath.Join(m.bin, "requests"), 0o600))
	requests, err := os.OpenFile(filepath.Join(m.bin, "requests"), os.O_RDWR, 0)
	require.NoError(m.g.t, err)
	m.g.t.Cleanup(func() { _ = requests.Close() })

	go func() {
		for lines := bufio.NewScanner(requests); lines.Scan(); {
			args := strings.Split(lines.Text(), "\t")
			go func() {
				status, output := answer(args[1:])
				_ = os.WriteFile(filepath.Join(m.bin, "reply."+args[0]), fmt.Appendf(nil, "%d\n%s", status, output), 0o600) // The caller may have gone.
			}()
		}
	}()
}

func (m *manager) spawn(argv, env []string) error {
	log, err := os.OpenFile(m.g.Path("gateway.log"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = "/", append(env, "GORACE=atexit_sleep_ms=0"), log
	cmd.SysProcAttr = m.group

	m.mu.Lock()
	defer m.mu.Unlock()
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	m.cmd, m.ended, m.status = cmd, ended, 0
	go func() {
		_ = cmd.Wait() // Its status is kept.
		m.mu.Lock()
		defer m.mu.Unlock()
		m.cmd, m.status = nil, cmd.ProcessState.ExitCode()
		close(ended)
	}()
	return nil
}

// look returns a pid of zero unless the gateway runs.
func (m *manager) look() (pid, status, timeout int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.cmd != nil {
		pid = m.cmd.Process.Pid
	}
	return pid, m.status, m.timeout
}

func (m *manager) setTimeout(seconds int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.timeout = seconds
}

func (m *manager) signal(signal syscall.Signal) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.cmd != nil && m.cmd.Process.Signal(signal) == nil
}

func (m *manager) exit() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.ended
}

func (m *manager) await() { <-m.exit() }
