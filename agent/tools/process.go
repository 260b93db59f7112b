package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/paths"
	"github.com/holdfast-gateway/holdfast/internal/process"
)

const (
	pollWaitMax        = 2 * time.Minute
	listedEndedMax     = 20
	listedLineBytesMax = 80
)

func processSpec() spec {
	return spec{
		name:        "process",
		description: "Background commands. action: list, poll (wait: seconds), write (raw text to stdin; eof), kill.",
		required:    []parameter{{"action", "string"}},
		optional:    []parameter{{"id", "string"}, {"wait", "number"}, {"text", "string"}, {"eof", "boolean"}},
	}
}

type processArgs struct {
	Action string  `json:"action"`
	ID     string  `json:"id"`
	Wait   float64 `json:"wait"`
	Text   string  `json:"text"`
	EOF    bool    `json:"eof"`
}

func processReplay(arguments json.RawMessage) agent.Replay {
	var args processArgs
	if json.Unmarshal(arguments, &args) == nil && (args.Action == "list" || args.Action == "poll") {
		return agent.Safe
	}
	return agent.Unsafe
}

func (sh shell) process(ctx context.Context, scope agent.Scope, args processArgs) (string, error) {
	entries := sh.Table.Of(ownerOf(scope))
	if scope.Role != config.RoleOwner && scope.Access != config.AccessFull {
		// In a group, one session has the commands of several people.
		entries = slices.DeleteFunc(entries, func(e process.Entry) bool { return e.Dir != scope.Workspace })
	}
	i := slices.IndexFunc(entries, func(e process.Entry) bool { return e.ID == args.ID })

	switch {
	case args.Action == "list":
		return listCommands(scope, entries), nil
	case !slices.Contains([]string{"poll", "write", "kill"}, args.Action):
		return "", errors.New("action is one of list, poll, write and kill")
	case args.ID == "":
		return "", errors.New(`argument "id" is missing; list shows the ids`)
	case i < 0:
		return "", fmt.Errorf("this session has no command with the id %q; background commands do not outlive a restart, "+
			"and are forgotten some time after they end; list shows those there are", agent.Clip(args.ID, 100))
	case args.Action == "write" && args.Text != "" && entries[i].Cell == nil && scope.Access != config.AccessFull:
		return "", errors.New("the command runs outside the sandbox, where input could do what nobody approved; " +
			"run it again with the input in the command")
	case args.Action == "write":
		return writeInput(ctx, entries[i], args)
	case args.Action == "kill":
		entries[i].Kill()
		return poll(ctx, scope, entries[i], pollWaitMax)
	}
	return poll(ctx, scope, entries[i], time.Duration(min(max(args.Wait, 0), pollWaitMax.Seconds())*float64(time.Second)))
}

func poll(ctx context.Context, scope agent.Scope, e process.Entry, wait time.Duration) (string, error) {
	if !outlasts(ctx, e.Job, wait) && ctx.Err() != nil {
		return "", ctx.Err() // The output stays unread.
	}
	state := showState(scope, e) // This comes first, so that no output can follow a reported end.
	return withNote(e.Read(pageBytes(scope)), state), nil
}

// showState returns a command's state for the model, which then needs no other word of its end.
func showState(scope agent.Scope, e process.Entry) string {
	exit, ended := e.Exit()
	if !ended {
		return "running for " + time.Since(e.Began).Round(time.Second).String()
	}
	if scope.Tasks != nil {
		scope.Tasks.Collected(e.ID)
	}
	return "ended: " + exit.Status
}

// listCommands shows the newest first, and of those that have ended only a few. Those
// that are running come before them, in case there is no room for all.
func listCommands(scope agent.Scope, entries []process.Entry) string {
	if len(entries) == 0 {
		return withNote("", "no background commands")
	}

	var running, ended []process.Entry
	for _, e := range slices.Backward(entries) {
		if _, over := e.Exit(); over {
			ended = append(ended, e)
		} else {
			running = append(running, e)
		}
	}

	var lines strings.Builder
	for i, e := range slices.Concat(running, ended) {
		// A state is shown only if it is sure to fit, since showing an end takes the place of a waking.
		if i == len(running)+listedEndedMax || lines.Len() > pageBytes(scope)-listedLineBytesMax {
			return withNote(lines.String(), fmt.Sprintf("%d more are not shown", len(entries)-i))
		}
		fmt.Fprintf(&lines, "%s\t%s\t%s\n", e.ID, showState(scope, e), agent.Clip(paths.OneLine(e.Line), listedLineBytesMax))
	}
	return lines.String()
}

func writeInput(ctx context.Context, e process.Entry, args processArgs) (string, error) {
	if _, ended := e.Exit(); ended {
		return "", errors.New("the command has ended; poll shows how")
	}
	if args.Text == "" && !args.EOF {
		return "", errors.New("there is nothing to write; give text or eof")
	}
	if err := e.Write(ctx, args.Text, args.EOF); err != nil {
		return "", err
	}
	return withNote("", fmt.Sprintf("wrote %d bytes; poll for its answer", len(args.Text))), nil
}
