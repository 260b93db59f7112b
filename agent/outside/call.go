package outside

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/plainjson"
)

// toolCall is all that an agent has said of one call. An update holds only what has changed.
type toolCall struct {
	title  string
	kind   acp.ToolKind
	status acp.ToolCallStatus
	input  json.RawMessage
	diffs  []*acp.ToolCallContentDiff
	output string

	described Call
}

func changeOfStart(c *acp.SessionUpdateToolCall) acp.ToolCallUpdate {
	return acp.ToolCallUpdate{
		ToolCallId: c.ToolCallId, Title: acp.PatchSet(c.Title), Kind: acp.PatchSet(c.Kind), Status: acp.PatchSet(c.Status),
		Content: acp.PatchSet(c.Content), RawInput: acp.PatchSet(c.RawInput), RawOutput: acp.PatchSet(c.RawOutput),
	}
}

func changeOfUpdate(c *acp.SessionToolCallUpdate) acp.ToolCallUpdate {
	return acp.ToolCallUpdate{
		ToolCallId: c.ToolCallId, Title: c.Title, Kind: c.Kind, Status: c.Status,
		Content: c.Content, RawInput: c.RawInput, RawOutput: c.RawOutput,
	}
}

func patched[T any](was T, patch acp.Patch[T]) T {
	if value, set := patch.Value(); set {
		return value
	}
	return was
}

func (c *toolCall) take(news acp.ToolCallUpdate) {
	title, kind := c.title, c.kind
	c.title, c.kind, c.status = patched(c.title, news.Title), patched(c.kind, news.Kind), patched(c.status, news.Status)
	input, newInput := news.RawInput.Value()
	if newInput {
		c.input = plainjson.Respell(input)
	}

	var texts []string
	var diffs []*acp.ToolCallContentDiff
	for _, content := range patched(nil, news.Content) {
		switch {
		case content.Diff != nil:
			diffs = append(diffs, content.Diff)
		case content.Content != nil && content.Content.Content.Text != nil:
			texts = append(texts, content.Content.Content.Text.Text)
		}
	}
	if diffs != nil {
		c.diffs = diffs
	}
	c.output = cmp.Or(strings.Join(texts, "\n"), string(plainjson.Respell(patched(nil, news.RawOutput))), c.output)
	if c.described.Name != "" && c.title == title && c.kind == kind && !newInput && diffs == nil {
		return // Progress must not cost as much as the call's input each time.
	}

	looks := []acp.ToolKind{acp.ToolKindRead, acp.ToolKindSearch, acp.ToolKindFetch, acp.ToolKindThink}
	c.described.Name, c.described.Arguments, c.described.Acts = c.name(), c.arguments(), !slices.Contains(looks, c.kind)
}

// name is the call's kind. A command is `exec`, so that a doubt about it also binds the gateway's own agents.
func (c *toolCall) name() string {
	switch c.kind {
	case acp.ToolKindExecute:
		return "exec"
	case acp.ToolKindRead, acp.ToolKindEdit, acp.ToolKindDelete, acp.ToolKindMove, acp.ToolKindSearch, acp.ToolKindThink, acp.ToolKindFetch, acp.ToolKindSwitchMode:
		return string(c.kind)
	}
	return string(acp.ToolKindOther)
}

// arguments is the call's input with its title. Where an agent shows no input, its changes to files stand
// for that, and a command is its title.
func (c *toolCall) arguments() string {
	fields := map[string]json.RawMessage{}
	if json.Unmarshal(c.input, &fields) != nil || fields == nil {
		fields = map[string]json.RawMessage{}
		if len(c.input) > 0 && string(c.input) != "null" {
			fields["input"] = c.input
		}
	}
	switch {
	case len(fields) > 0:
	case c.diffs != nil:
		fields["changes"] = plainjson.Encode(c.diffs)
	case c.kind == acp.ToolKindExecute:
		fields["command"] = plainjson.Encode(c.title)
	}
	if fields["title"] == nil && !bytes.Equal(fields["command"], plainjson.Encode(c.title)) {
		fields["title"] = plainjson.Encode(c.title)
	}
	return string(plainjson.Encode(fields))
}

func (c *toolCall) outcome() (_ agent.CallOutcome, over bool) {
	if c.status == acp.ToolCallStatusFailed {
		return agent.CallFailed, true
	}
	return agent.CallDone, c.status == acp.ToolCallStatusCompleted
}
