package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/holdfast-gateway/holdfast/agent"
)

const (
	shellPath         = "/bin/sh"
	commandBytesMax   = 100 << 10 // Linux takes 128 KiB in one argument
	timeoutDefault    = 10 * time.Minute
	timeoutMax        = 24 * time.Hour
	lastOutputWaitMax = time.Second // for the pipe to close, once the shell has gone
)

func execSpec() spec {
	return spec{
		name:        "exec",
		description: "Run a command with sh in the workspace, with no stdin. Background processes end with it. timeout: seconds, default 600.",
		required:    []parameter{{"command", "string"}},
		optional:    []parameter{{"timeout", "number"}},
	}
}

type execArgs struct {
	Command string  `json:"command"`
	Timeout float64 `json:"timeout"`
}

type shell struct {
	env []string
}

func (sh shell) exec(ctx context.Context, scope agent.Scope, args execArgs) (string, error) {
	switch {
	case strings.TrimSpace(args.Command) == "":
		return "", errors.New("command is empty")
	case len(args.Command) > commandBytesMax:
		return "", errors.New("command is longer than 100 KiB; write it to a file and run that")
	case args.Timeout < 0 || args.Timeout > timeoutMax.Seconds():
		return "", fmt.Errorf("timeout is in seconds, from 0 to %.0f", timeoutMax.Seconds())
	}
	if err := makeWorkspace(scope); err != nil {
		return "", err
	}

	timeout := cmp.Or(time.Duration(args.Timeout*float64(time.Second)), timeoutDefault)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var output clipped
	err := sh.run(limited, args.Command, scope.Workspace, &output)
	text := output.String()

	switch {
	case err == nil && text == "":
		return withNote("", "no output; exit status 0"), nil
	case err == nil:
		return text, nil
	case errors.Is(err, exec.ErrWaitDelay):
		return withNote(text, "exit status 0; it left processes in the background, and those in its group were ended"), nil
	case ctx.Err() != nil:
		return text, fmt.Errorf("the command was stopped: %w", ctx.Err())
	case limited.Err() != nil:
		return text, fmt.Errorf("the command timed out after %s and was killed; raise timeout if it needs longer", timeout)
	default:
		return text, err
	}
}

func (sh shell) run(ctx context.Context, command, dir string, output io.Writer) error {
	group, err := startGroup()
	if err != nil {
		return fmt.Errorf("start a shell: %w", err)
	}
	defer group.end()

	cmd := exec.CommandContext(ctx, shellPath, "-c", "--", command)
	cmd.Dir, cmd.Env = dir, sh.env
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group.id()}
	dieWithParent(cmd.SysProcAttr)
	cmd.WaitDelay = lastOutputWaitMax
	cmd.Cancel = func() error {
		group.kill()
		return cmd.Process.Kill() // It may have left the group.
	}

	// The parent-death signal is sent when the thread that started the child
	// exits, and Go ends a thread when a goroutine returns while locked to it.
	// Holding this thread keeps any such goroutine off it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return cmd.Run()
}
