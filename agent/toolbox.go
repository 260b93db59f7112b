package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/holdfast-gateway/holdfast/config"
)

// Toolbox holds an agent's tools and enforces who may call them. Every sender is
// offered the same list, so that the start of a request never changes.
type Toolbox struct {
	tools  []Tool
	offers func() map[string]offer // by agent; made at the first use, which an idle tenant never has
	redact func(string) string
}

// offer is the tools that an agent's model is told of, and those that its scripts can call.
type offer struct {
	specs, catalog []ToolSpec
	open           []ToolSpec // to guests
}

// NewToolbox returns a toolbox that keeps secrets out of what its tools return.
func NewToolbox(tools []Tool, agents map[string]config.Agent, secrets []string) *Toolbox {
	return &Toolbox{
		tools: tools, redact: Redactor(secrets),
		offers: sync.OnceValue(func() map[string]offer { return offersOf(tools, agents) }),
	}
}

func offersOf(tools []Tool, agents map[string]config.Agent) map[string]offer {
	offers := map[string]offer{}
	for id, agent := range agents {
		var o offer
		for _, tool := range tools {
			if tool.offeredTo(id) && (tool.Direct || agent.CodeMode != config.CodeOnly) {
				o.specs = append(o.specs, tool.ToolSpec)
			}
			if tool.offeredTo(id) && tool.Role == config.RoleGuest {
				o.open = append(o.open, tool.ToolSpec)
			}
			if tool.offeredTo(id) && !tool.Direct {
				o.catalog = append(o.catalog, tool.ToolSpec)
			}
		}
		offers[id] = o
	}
	return offers
}

// Specs returns what an agent's model is told about the tools.
func (b *Toolbox) Specs(agent string) []ToolSpec { return b.offers()[agent].specs }

// Open returns those of an agent's tools that guests can call.
func (b *Toolbox) Open(agent string) []ToolSpec { return b.offers()[agent].open }

// Catalog returns the tools that an agent's scripts can call.
func (b *Toolbox) Catalog(agent string) []ToolSpec { return b.offers()[agent].catalog }

func (t Tool) offeredTo(agent string) bool {
	return len(t.Agents) == 0 || slices.Contains(t.Agents, agent)
}

func (b *Toolbox) find(name string) (Tool, bool) {
	i := slices.IndexFunc(b.tools, func(tool Tool) bool { return tool.Name == name })
	if i < 0 {
		return Tool{}, false
	}
	return b.tools[i], true
}

// Replay returns a call's class. A tool that no longer exists is unsafe.
func (b *Toolbox) Replay(call Call) Replay {
	tool, _ := b.find(call.Name)
	if tool.ReplayOf != nil {
		return tool.ReplayOf(json.RawMessage(call.Arguments))
	}
	return tool.Replay
}

// Redact blanks the secrets out of text.
func (b *Toolbox) Redact(text string) string { return b.redact(text) }

// Check returns why a call may not run, in words for the model, or nil. It does no I/O.
func (b *Toolbox) Check(scope Scope, call Call) error {
	tool, ok := b.find(call.Name)
	switch {
	case !ok || !tool.offeredTo(scope.Agent):
		return fmt.Errorf("there is no tool named %q; use one of those listed", Clip(call.Name, 100))
	case scope.Script && tool.Direct:
		return fmt.Errorf("a script cannot call %s", tool.Name)
	case scope.Role != config.RoleOwner && scope.Role != config.RoleMember && tool.Role != config.RoleGuest:
		return fmt.Errorf("the sender is a guest, and guests cannot use %s; answer without it", tool.Name)
	case scope.Role == config.RoleMember && (tool.Role == config.RoleOwner || tool.Needs == config.AccessFull):
		return fmt.Errorf("%s runs only for an owner, and the sender is a member; answer without it", tool.Name)
	case !allows(scope.Access, tool.Needs):
		return fmt.Errorf("%s needs `access: %s`, and this agent has `access: %s`; the operator can change that in the config",
			tool.Name, tool.Needs, scope.Access)
	case !json.Valid([]byte(call.Arguments)):
		return fmt.Errorf("the arguments are not valid JSON; call %s again with a complete JSON object", tool.Name)
	}
	return nil
}

func allows(has, needs config.Access) bool {
	order := []config.Access{config.AccessReadOnly, config.AccessWorkspace, config.AccessFull}
	return slices.Index(order, has) >= slices.Index(order, needs)
}

// Unconfined reports whether a call would reach further than its access allows, for want of a sandbox.
func (b *Toolbox) Unconfined(scope Scope, call Call) bool {
	tool, _ := b.find(call.Name)
	return scope.Access != config.AccessFull && tool.Unconfined != nil && tool.Unconfined()
}

// Run runs a call that [Toolbox.Check] has let through, and returns what the model is to read.
func (b *Toolbox) Run(ctx context.Context, scope Scope, call Call) (string, CallOutcome) {
	tool, _ := b.find(call.Name)
	scope.Room = cmp.Or(scope.Room, ToolOutputBytesMax)
	output, err := tool.Run(ctx, scope, json.RawMessage(call.Arguments))

	safe := b.Replay(call) == Safe
	switch { // A program cannot tell that it has less than the whole, and may write that back.
	case !scope.Script:
	case len(output) > scope.Room:
		output, err = "", errors.Join(err, errors.New("its output is more than a script gets at once; "+keep(scope, b.Redact(output))))
	case safe && b.Redact(output) != output:
		output, err = "", errors.New("its output holds one of the gateway's secrets, so no script gets it; call it directly, and change such a file with edit")
	}

	output, outcome := b.Fit(scope, output), CallDone
	if err != nil {
		output = strings.TrimLeft(output+"\nError: "+Clip(b.redact(err.Error()), min(4<<10, scope.Room)), "\n")
		if outcome = CallFailed; errors.Is(err, ErrOutcomeUnknown) && !safe {
			outcome = CallUnknown
		}
	}
	return output, outcome
}

// Fit returns an output with no secret in it, and within the room that its caller has.
func (b *Toolbox) Fit(scope Scope, output string) string { return fit(scope, b.redact(output)) }

// Clip returns text as valid UTF-8, cut to about limit bytes with a mark if it is longer.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	return strings.ToValidUTF8(text[:limit], "") + "… [cut]"
}
