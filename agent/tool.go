package agent

import (
	"context"
	"encoding/json"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// ToolSpec is what a model is told about a tool.
type ToolSpec struct {
	Name        string
	Description string
	Parameters  json.RawMessage // a compact JSON Schema
}

// Tool is something that a model can call.
type Tool struct {
	ToolSpec
	Replay Replay
	Needs  config.Access // the least access under which it runs

	// Run returns the text that the model reads. With an error, the model reads
	// both. It must return soon after ctx ends.
	Run func(ctx context.Context, scope Scope, arguments json.RawMessage) (string, error)
}

// Replay says what happens to a call that a crash interrupted.
type Replay int

// The replay classes.
const (
	// Unsafe calls are closed as "outcome unknown". It is the default.
	Unsafe Replay = iota
	// Safe calls change nothing, and run again.
	Safe
	// Transactional calls cannot be interrupted: the session makes their effect and
	// their result one commit. They have no Run.
	Transactional
)

// Scope is on whose behalf a tool runs. It is rebuilt from the stored turn for
// every call, never taken from the surroundings.
type Scope struct {
	Tenant  persistence.Tenant
	Session string
	Sender  string
	Role    config.Role

	// Access is what both the agent's access and the sender's role allow.
	Access config.Access
	// Workspace is an absolute path. The folder may not exist yet.
	Workspace string
}

// ToolOutputBytesMax is how much of a tool's output enters the transcript.
const ToolOutputBytesMax = 48 << 10
