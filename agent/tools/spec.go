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
)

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
