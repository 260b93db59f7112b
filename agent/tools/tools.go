// Package tools holds the tools that every agent has: files and a shell.
//
// Unless a call's access is full, its files are confined to its workspace. The
// caller checks each tool's Needs against that access; exec confines nothing.
// Every output is valid UTF-8, fits [agent.ToolOutputBytesMax], and says how to
// get what it left out.
package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/process"
)

// bodyBytesMax leaves room for the notes that follow an output.
const bodyBytesMax = agent.ToolOutputBytesMax - 1<<10

// Builtin returns read, write, edit, ls, grep, exec and process, in that order.
func Builtin(runner *process.Runner, table *process.Table) []agent.Tool {
	w := &writer{}
	sh := shell{runner: runner, table: table}

	manage := define(processSpec(), agent.Unsafe, config.AccessFull, sh.process)
	manage.ReplayOf = processReplay

	return []agent.Tool{
		define(readSpec(), agent.Safe, config.AccessReadOnly, read),
		define(writeSpec(), agent.Unsafe, config.AccessWorkspace, w.write),
		define(editSpec(), agent.Unsafe, config.AccessWorkspace, w.edit),
		define(lsSpec(), agent.Safe, config.AccessReadOnly, ls),
		define(grepSpec(), agent.Safe, config.AccessReadOnly, grep),
		define(execSpec(), agent.Unsafe, config.AccessFull, sh.exec),
		manage,
	}
}

// spec describes a tool. It goes with every model request, so each word costs.
type spec struct {
	name        string
	description string
	required    []parameter
	optional    []parameter
}

type parameter struct{ name, typ string }

func (s spec) schema() json.RawMessage {
	var properties, required []string
	for i, p := range append(s.required, s.optional...) {
		properties = append(properties, fmt.Sprintf(`%q:{"type":%q}`, p.name, p.typ))
		if i < len(s.required) {
			required = append(required, fmt.Sprintf("%q", p.name))
		}
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":[%s]}`,
		strings.Join(properties, ","), strings.Join(required, ","))
}

func define[A any](
	s spec, replay agent.Replay, needs config.Access,
	run func(context.Context, agent.Scope, A) (string, error),
) agent.Tool {
	schema := s.schema()
	return agent.Tool{
		ToolSpec: agent.ToolSpec{Name: s.name, Description: s.description, Parameters: schema},
		Replay:   replay,
		Needs:    needs,
		Run: func(ctx context.Context, scope agent.Scope, raw json.RawMessage) (string, error) {
			args, err := decode[A](raw, s.required)
			if err != nil {
				return "", fmt.Errorf("%w; %s takes %s", err, s.name, schema)
			}
			if err := ctx.Err(); err != nil {
				return "", err
			}
			return run(ctx, scope, args)
		},
	}
}

// decode refuses unknown arguments as well as missing ones: a write that
// ignored "append" would destroy the file.
func decode[A any](raw json.RawMessage, required []parameter) (A, error) {
	var args A

	var given map[string]json.RawMessage
	if err := json.Unmarshal(raw, &given); err != nil {
		return args, errors.New("the arguments are not a JSON object")
	}
	for _, p := range required {
		if value, ok := given[p.name]; !ok || string(value) == "null" {
			return args, fmt.Errorf("argument %q is missing", p.name)
		}
	}

	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&args)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return args, fmt.Errorf("argument %q has the wrong type", mistyped.Field)
	}
	return args, err
}
