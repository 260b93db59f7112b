// Package tools holds the tools that every agent has: files and a shell.
//
// Unless a call's access is full, it is confined to its workspace, and may read its
// skills. The caller checks each tool's Needs against that access, and has a call of
// exec approved where there is no sandbox; a hosted tenant's is then refused. Every output
// is valid UTF-8, fits the call's room, and says how to get what it left out.
package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/process"
	"github.com/holdfast-gateway/holdfast/internal/sandbox"
)

const (
	notesBytesMax = 320 // of the notes that go with an output
	roomBytesMin  = 1 << 10
)

// Setup is what the tools work with.
type Setup struct {
	Runner  *process.Runner
	Table   *process.Table
	Sandbox *sandbox.Box
	// LockDir, if set, is where processes that share workspaces take turns at changing a file.
	LockDir string
	// SkillEnv returns what a command that is run for a skill has in its environment, as
	// NAME=value. Its error is for the model. If it is nil, there are no skills.
	SkillEnv func(scope agent.Scope, skill string) (env []string, err error)
}

// Builtin returns read, write, edit, ls, grep, exec and process, in that order.
func Builtin(setup Setup) []agent.Tool {
	r, w, sh := reader{setup.Sandbox}, &writer{box: setup.Sandbox, locks: fileLocks{dir: setup.LockDir}}, shell{setup}

	run := define(execSpec(), agent.Unsafe, config.AccessWorkspace, sh.exec)
	run.Unconfined = func() bool { return !setup.Sandbox.Hosted() && !setup.Sandbox.Available() }

	// It is never unconfined: it gives no input to a command that nothing holds.
	manage := define(processSpec(), agent.Unsafe, config.AccessWorkspace, sh.process)
	manage.ReplayOf = processReplay

	return []agent.Tool{
		define(readSpec(), agent.Safe, config.AccessReadOnly, r.read),
		define(writeSpec(), agent.Unsafe, config.AccessWorkspace, w.write),
		define(editSpec(), agent.Unsafe, config.AccessWorkspace, w.edit),
		define(lsSpec(), agent.Safe, config.AccessReadOnly, r.ls),
		define(grepSpec(), agent.Safe, config.AccessReadOnly, r.grep),
		run,
		manage,
	}
}

// pageBytes is how much of an output fits in a call's room, beside its notes.
func pageBytes(scope agent.Scope) int {
	return max(cmp.Or(scope.Room, agent.ToolOutputBytesMax), roomBytesMin) - notesBytesMax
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
	schema := fmt.Appendf(nil, `{"type":"object","properties":{%s}`, strings.Join(properties, ","))
	if len(required) > 0 {
		schema = fmt.Appendf(schema, `,"required":[%s]`, strings.Join(required, ","))
	}
	return append(schema, '}')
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

// pageItems is how many lines or entries a page holds. For a script only its room counts.
func pageItems(scope agent.Scope, usual int) int {
	if scope.Script {
		return math.MaxInt
	}
	return usual
}

// partial returns a page that is not all there is. A script could take it for all, so it gets an error.
func partial(scope agent.Scope, page, note string) (string, error) {
	if scope.Script {
		return "", errors.New("it is more than the 4 MiB that a script gets at once; ask for less, or use a command")
	}
	return withNote(page, note), nil
}

// remark adds a note that only a model needs.
func remark(scope agent.Scope, output, note string) string {
	if scope.Script {
		return output
	}
	return withNote(output, note)
}
