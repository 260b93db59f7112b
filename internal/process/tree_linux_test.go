package process_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/internal/process"
)

func TestNothingOutlivesItsCall(t *testing.T) {
	need(t, "timeout", "bash")

	for name, line := range map[string]string{
		"a child":                      sleeper + " &",
		"a new session":                "setsid " + sleeper + " &",
		"timeout's group":              "timeout 30 " + sleeper + " &",
		"a daemon":                     "(setsid " + sleeper + " &);",
		"a daemon with no environment": "(setsid env -i " + sleeper + " &);",
		"a child that shed its mark":   `(setsid bash -c 'ulimit -x unlimited; echo $$; exec sleep 30'; :) &`,
	} {
		t.Run(name, func(t *testing.T) {
			call := start(t, t.TempDir(), line+" cat")
			left := call.watch()
			require.NoError(t, call.finish())
			require.False(t, left.alive(), "after its end")

			call = start(t, t.TempDir(), line+" cat")
			left = call.watch()
			require.Error(t, call.stop())
			require.False(t, left.alive(), "after a cancel")
		})
	}
}

func TestADaemonIsCaughtWhileItForks(t *testing.T) {
	need(t, "setsid")
	runner := newRunner(t.TempDir())
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer reader.Close()

	for i := range 200 {
		line := `setsid sh -c '( ( (sleep 30 &) &) &)' & ` + strings.Repeat("(:);", i%10)
		require.NoError(t, runner.Run(t.Context(), process.Command{Line: line, Stdout: writer}))
	}

	require.NoError(t, writer.Close())
	require.NoError(t, reader.SetReadDeadline(time.Now().Add(10*time.Second)))
	_, err = io.ReadAll(reader)
	require.NoError(t, err, "a survivor holds the pipe open")
}

func TestACancelledScriptTakesNoFurtherStep(t *testing.T) {
	next := filepath.Join(t.TempDir(), "next")

	for range 20 {
		call := start(t, t.TempDir(), "(setsid "+sleeper+"; : >"+next+"); : >"+next)
		call.watch()
		require.Error(t, call.stop())
		require.NoFileExists(t, next)
	}
}

func TestCallsOnOneStateLeaveEachOtherAlone(t *testing.T) {
	state, line := t.TempDir(), "(setsid "+sleeper+" &); cat"
	first, second := start(t, state, line), start(t, state, line)
	ofFirst, ofSecond := first.watch(), second.watch()

	require.Error(t, first.stop())
	require.False(t, ofFirst.alive())
	require.True(t, ofSecond.alive())
	require.NoError(t, second.finish())
}

func TestReapEndsOnlyWhatThisStateLeft(t *testing.T) {
	ours, theirs := t.TempDir(), t.TempDir()
	line := "(setsid env -i " + sleeper + " &); exec sleep 30"

	out, crash := gateway(t, ours, line)
	orphan := out.watch()
	crash()
	out, crash = gateway(t, theirs, line)
	defer crash()
	foreign := out.watch()
	require.True(t, orphan.alive())

	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(ours, link))
	ended, err := process.Reap(link)
	require.NoError(t, err)
	require.Positive(t, ended)
	require.False(t, orphan.alive())
	require.True(t, foreign.alive())

	ended, err = process.Reap(ours)
	require.NoError(t, err)
	require.Zero(t, ended)
}

func TestAGatewayThatAnAgentStartedSparesItselfAndItsAncestors(t *testing.T) {
	state := t.TempDir()
	call := start(t, state, fmt.Sprintf("(setsid %s &); read _; (%q reap %q; echo parent); echo grandparent", sleeper, os.Args[0], state))
	orphan := call.watch()

	require.NoError(t, call.finish())
	require.NoError(t, call.writer.Close())
	said, err := io.ReadAll(call)
	require.NoError(t, err)
	require.Regexp(t, `^[12] <nil>\nparent\ngrandparent\n$`, string(said))
	require.False(t, orphan.alive())
}

func BenchmarkAmongOthers(b *testing.B) {
	state, others := b.TempDir(), 0

	for _, crowd := range []int{0, 100, 1000} {
		for ; others < crowd; others++ {
			other := exec.Command("sleep", "300")
			require.NoError(b, other.Start())
			b.Cleanup(func() { _, _ = other.Process.Kill(), other.Wait() })
		}

		b.Run(fmt.Sprint(others, "/bare shell"), func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, exec.Command("/bin/sh", "-c", "echo ok").Run())
			}
		})
		b.Run(fmt.Sprint(others, "/run"), func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, newRunner(state).Run(b.Context(), process.Command{Line: "echo ok"}))
			}
		})
		b.Run(fmt.Sprint(others, "/reap"), func(b *testing.B) {
			for b.Loop() {
				_, err := process.Reap(state)
				require.NoError(b, err)
			}
		})
	}
}
