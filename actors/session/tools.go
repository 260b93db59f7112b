package session

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

const (
	toolMessage = "message"
	toolRestart = "restart"
)

// Tools returns the transactional tools, which a session carries out within its step.
func Tools() []agent.Tool {
	tool := func(name, description, schema string, needs config.Access) agent.Tool {
		spec := agent.ToolSpec{Name: name, Description: description, Parameters: json.RawMessage(schema)}
		return agent.Tool{ToolSpec: spec, Replay: agent.Transactional, Needs: needs}
	}
	return []agent.Tool{
		tool(toolMessage, "Send Markdown to the user now, such as progress. With final, it is your answer and ends the turn. An owner may name another chat.",
			`{"type":"object","properties":{"text":{"type":"string"},"final":{"type":"boolean"},"channel":{"type":"string"},"chat":{"type":"string"},"thread":{"type":"string"}},"required":["text"]}`,
			config.AccessReadOnly),
		tool(toolRestart, "Restart the gateway, if an owner asks. You go on once it is back.",
			`{"type":"object","properties":{"reason":{"type":"string"}}}`,
			config.AccessWorkspace),
	}
}

// transact carries out the first open call. Its effect and its result are this step's commit.
func (m *machine) transact(tx *tx, scope agent.Scope) {
	call := m.Turn.Calls[0]
	var err error
	switch call.Name {
	case toolMessage:
		err = withArguments(call, func(args messageArguments) error { return m.sendMessage(tx, scope, args) })
	case toolRestart:
		err = withArguments(call, func(args restartArguments) error { return m.askRestart(tx, scope, args) })
	default:
		err = fmt.Errorf("%s is declared transactional, which only the gateway's own tools can be", call.Name)
	}
	if err != nil {
		m.closeCall(tx, agent.CallRefused, "Not run: "+err.Error()+".")
	}
}

func withArguments[A any](call agent.Call, use func(A) error) error {
	var args A
	decoder := json.NewDecoder(strings.NewReader(call.Arguments))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&args); err != nil {
		return fmt.Errorf("the arguments do not fit the schema of %s (%s)", call.Name, agent.Clip(err.Error(), 200))
	}
	return use(args)
}
