package mcp

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/plainjson"
)

const (
	schemaBytesMax = 32 << 10
	schemaDepthMax = 64 // a reference or a choice is a level too
	// schemaStepsMax stops references that multiply, well past what fits the size.
	schemaStepsMax = 50_000
	// schemaReadBytesMax does the same for a large part, which counts each time that it is used.
	schemaReadBytesMax = 4 << 20
)

// portableSchema rewrites a tool's input schema, and returns the arguments that it renamed.
func portableSchema(input any, blank func(string) string) (_ json.RawMessage, aliases map[string]string, _ error) {
	r := rewriter{source: source{root: input}, blank: blank}
	top := r.object(r.flatten(input, trail{}))

	for _, name := range slices.Sorted(maps.Keys(top.Properties)) {
		alias := argumentName(name)
		if alias == name {
			continue
		}
		if aliases == nil {
			aliases = map[string]string{}
		}
		aliases[alias], top.Properties[alias] = name, top.Properties[name].describe("["+name+"]")
		delete(top.Properties, name)
		if i := slices.Index(top.Required, name); i >= 0 {
			top.Required[i] = alias
		}
	}

	data := plainjson.Encode(top)
	if r.exhausted || len(data) > schemaBytesMax {
		return nil, nil, fmt.Errorf("its schema is over %d KiB or %d levels deep", schemaBytesMax>>10, schemaDepthMax)
	}
	return data, aliases, nil
}

type rewriter struct {
	source
	blank func(string) string
}

func (r *rewriter) rewrite(value any, at trail) *schema {
	n, at := r.flatten(value, at)

	var choices []*schema
	if branches := n.branches(); len(branches) > 0 && n["properties"] == nil {
		for _, branch := range branches {
			if asNode(branch).onlyNull() {
				choices = append(choices, &schema{Type: "null"})
			} else {
				choices = append(choices, r.rewrite(n.narrowedTo(branch), at))
			}
		}
	} else {
		for _, name := range n.types() {
			choices = append(choices, r.typed(name, n, at))
		}
	}

	// Gemini has no null. A null default already says that the argument can be left out.
	notes, all := n.constraints(), len(choices)
	choices = slices.DeleteFunc(choices, func(s *schema) bool { return s.Type == "null" })
	if fallback, has := n["default"]; len(choices) < all && (!has || fallback != nil) {
		notes = append(notes, "may be null")
	}

	description, _ := n["description"].(string)
	if len(notes) > 0 {
		words := " (" + strings.Join(notes, ", ") + ")"
		description, r.readBytes = description+words, r.readBytes+len(words)
	}
	return union(choices).describe(agent.Clip(r.blank(description), descriptionBytesMax))
}

func (r *rewriter) typed(name string, n node, at trail) *schema {
	switch name {
	case "object":
		return r.object(n, at)
	case "array":
		return &schema{Type: name, Items: r.items(n, at)}
	case "string":
		s := &schema{Type: name}
		if values := n.values(); enumerable(values) {
			for _, value := range values {
				s.Enum = append(s.Enum, r.blank(value.(string)))
			}
		}
		return s
	case "number", "integer", "boolean", "null":
		return &schema{Type: name}
	default:
		return &schema{}
	}
}

// object folds a choice of objects into one, which requires what all of them do.
func (r *rewriter) object(n node, at trail) *schema {
	s := &schema{Type: "object", Properties: map[string]*schema{}}
	required := n.strings("required")

	choices, votes := map[string][]*schema{}, map[string]int{}
	branches := n.branches()
	for _, branch := range branches {
		flat, below := r.flatten(branch, at)
		folded := r.object(flat, below)
		for name, property := range folded.Properties {
			choices[name] = append(choices[name], property)
		}
		for _, name := range folded.Required {
			votes[name]++
		}
	}
	for name, options := range choices {
		s.Properties[name] = union(options)
		if votes[name] == len(branches) {
			required = append(required, name)
		}
	}

	for name, property := range asNode(n["properties"]) {
		if own := r.rewrite(property, at); property != false && (own.Type != "" || choices[name] == nil) {
			s.Properties[name] = own
		}
	}
	slices.Sort(required)
	s.Required = slices.DeleteFunc(slices.Compact(required), func(name string) bool { return s.Properties[name] == nil })
	return s
}

// items gives a tuple the choice of its members, and spells out "anything".
func (r *rewriter) items(n node, at trail) *schema {
	members := slices.Concat(n.list("prefixItems"), n.list("items"))
	if len(members) == 0 {
		members = []any{n["items"]}
	}
	var choices []*schema
	for _, member := range members {
		choices = append(choices, r.rewrite(member, at))
	}

	s := union(choices)
	if s.Type != "" || s.AnyOf != nil {
		return s
	}
	anything := []*schema{{Type: "string"}, {Type: "number"}, {Type: "boolean"}, {Type: "object", Properties: map[string]*schema{}}}
	return union(anything).describe(s.Description)
}
