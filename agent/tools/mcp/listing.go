package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/plainjson"
)

const (
	listedMax           = 2000 // tools of one server, and pages of them
	toolNameBytesMax    = 256
	descriptionBytesMax = 4 << 10
)

// listed is a server's tool, made fit for a model. It owes nothing to the settings that
// say who may use it.
type listed struct {
	Name        string          `json:"name"` // the server's own
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"schema,omitempty"`
	// Aliases leads from an argument's name in Schema to the server's, where they differ.
	Aliases    map[string]string `json:"aliases,omitempty"`
	ReadOnly   bool              `json:"read_only,omitempty"`
	Idempotent bool              `json:"idempotent,omitempty"`
	Cut        bool              `json:"cut,omitempty"`     // its description was over the limit
	Problem    string            `json:"problem,omitempty"` // why it cannot be offered
}

// list returns the server's tools by name, as its own order may differ from run to run.
func (l *link) list(wait time.Duration, blank func(string) string) (listing []listed, _ error) {
	err := l.within(wait, func(ctx context.Context) error {
		cursor := ""
		for pages := 0; pages < listedMax; pages++ {
			page, err := l.session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
			if err != nil {
				return err
			}
			if len(listing)+len(page.Tools) > listedMax {
				break
			}
			for _, tool := range page.Tools {
				listing = append(listing, adapt(tool, blank))
			}
			if cursor = page.NextCursor; cursor == "" {
				return nil
			}
		}
		return fmt.Errorf("it has more than %d tools or pages; set the server up to list fewer", listedMax)
	})
	if isUnknownMethod(err) {
		return nil, nil // It serves only prompts or resources.
	}

	slices.SortStableFunc(listing, func(a, b listed) int { return cmp.Compare(a.Name, b.Name) })
	return listing, err
}

func adapt(tool *sdk.Tool, blank func(string) string) listed {
	if tool.Name == "" || len(tool.Name) > toolNameBytesMax {
		return listed{Name: agent.Clip(tool.Name, 40), Problem: "its name is empty or too long"}
	}
	schema, aliases, err := portableSchema(tool.InputSchema, blank)
	if err != nil {
		return listed{Name: tool.Name, Problem: err.Error()}
	}

	description := strings.TrimSpace(blank(cmp.Or(tool.Description, tool.Title, tool.Name)))
	t := listed{Name: tool.Name, Description: agent.Clip(description, descriptionBytesMax), Schema: schema, Aliases: aliases}
	t.Cut = len(description) > descriptionBytesMax
	if hints := tool.Annotations; hints != nil {
		t.ReadOnly, t.Idempotent = hints.ReadOnlyHint, hints.IdempotentHint
	}
	return t
}

// ownArguments gives a model's arguments the names that the server knows. Their values
// are not decoded, so a large number keeps its digits.
func (t listed) ownArguments(arguments json.RawMessage) (json.RawMessage, error) {
	if t.Aliases == nil && bytes.HasPrefix(arguments, []byte("{")) {
		return arguments, nil
	}

	var given map[string]json.RawMessage
	if err := json.Unmarshal(arguments, &given); err != nil {
		return nil, errors.New("the arguments are not a JSON object")
	}

	own := make(map[string]json.RawMessage, len(given))
	for name, value := range given {
		own[cmp.Or(t.Aliases[name], name)] = value
	}
	return plainjson.Encode(own), nil
}
