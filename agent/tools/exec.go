package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/process"
)

const (
	commandBytesMax = 100 << 10 // Linux takes 128 KiB in one argument
	timeoutDefault  = 10 * time.Minute
	timeoutMax      = 24 * time.Hour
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
	runner *process.Runner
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
	err := sh.runner.Run(limited, process.Command{Line: args.Command, Dir: scope.Workspace, Stdout: &output, Stderr: &output})
	text := output.String()

	switch {
	case err == nil && text == "":
		return withNote("", "no output; exit status 0"), nil
	case err == nil:
		return text, nil
	case errors.Is(err, process.ErrLeftRunning):
		return withNote(text, "exit status 0; it left processes in the background, and they were ended"), nil
	case ctx.Err() != nil:
		return text, fmt.Errorf("the command was stopped: %w", ctx.Err())
	case limited.Err() != nil:
		return text, fmt.Errorf("the command timed out after %s and was killed; raise timeout if it needs longer", timeout)
	default:
		return text, err
	}
}
