package process_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/holdfast-gateway/holdfast/internal/process"
)

// sleeper prints its pid, and lets go of the output.
const sleeper = `sh -c 'echo $$; exec sleep 30 >/dev/null 2>&1'`

// TestMain lets the test binary play a gateway: "run STATE LINE" or "reap STATE".
func TestMain(m *testing.M) {
	switch args := os.Args[1:]; {
	case len(args) == 3 && args[0] == "run":
		_ = newRunner(args[1]).Run(context.Background(), process.Command{Line: args[2], Stdout: os.Stdout})
	case len(args) == 2 && args[0] == "reap":
		fmt.Println(process.Reap(args[1]))
	default:
		m.Run()
	}
}

func need(t testing.TB, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			require.NotEqual(t, "true", os.Getenv("CI"), err)
			t.Skip(err)
		}
	}
}

// output is a pipe from the commands of a test.
type output struct {
	*bufio.Reader
	t      *testing.T
	writer *os.File
}

func newOutput(t *testing.T) output {
	need(t, "setsid")
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	return output{bufio.NewReader(reader), t, writer}
}

// watched is a process that a test started.
type watched struct{ fd int }

// watch waits for a process to print its pid.
func (o output) watch() watched {
	var pid int
	_, err := fmt.Fscanln(o, &pid)
	require.NoError(o.t, err)
	fd, err := unix.PidfdOpen(pid, 0)
	require.NoError(o.t, err)

	o.t.Cleanup(func() { _, _ = unix.PidfdSendSignal(fd, unix.SIGKILL, nil, 0), unix.Close(fd) })
	return watched{fd}
}

func (w watched) alive() bool {
	for {
		if ready, err := unix.Poll([]unix.PollFd{{Fd: int32(w.fd), Events: unix.POLLIN}}, 0); err == nil {
			return ready == 0
		}
	}
}

// running is a call, whose input stays open until finish.
type running struct {
	output
	input  *os.File
	cancel func()
	done   chan error
}

func start(t *testing.T, stateDir, line string) running {
	stdin, input, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = stdin.Close(), input.Close() })

	ctx, cancel := context.WithCancel(t.Context())
	r := running{newOutput(t), input, cancel, make(chan error, 1)}
	go func() {
		r.done <- newRunner(stateDir).Run(ctx, process.Command{Line: line, Stdin: stdin, Stdout: r.writer})
	}()
	return r
}

func (r running) finish() error {
	require.NoError(r.t, r.input.Close())
	return <-r.done
}

func (r running) stop() error {
	r.cancel()
	return <-r.done
}

// gateway runs a line in another process, until crash.
func gateway(t *testing.T, stateDir, line string) (out output, crash func()) {
	out = newOutput(t)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "run", stateDir, line)
	cmd.Stdout = out.writer
	require.NoError(t, cmd.Start())

	return out, func() {
		require.NoError(t, cmd.Process.Kill())
		require.ErrorContains(t, cmd.Wait(), "killed")
	}
}
