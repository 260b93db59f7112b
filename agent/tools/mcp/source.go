package mcp

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast-gateway/holdfast/internal/plainjson"
)

// source is a schema as a server sent it: of any draft, and perhaps valid under none.
type source struct {
	root      any
	steps     int
	readBytes int
	exhausted bool // a limit was passed, so what was read is incomplete
}

// node is one level of a source. A keyword with a value of the wrong type is ignored.
type node map[string]any

// trail is the way to a node.
type trail struct {
	depth      int
	references []string
}

// flatten returns a node with its $ref and allOf merged in. A reference to something
// that contains it keeps only its type.
func (s *source) flatten(value any, at trail) (node, trail) {
	own, flat := asNode(value), node{}
	if at.depth++; !s.afford(own, at) {
		return node{}, at
	}

	parts := own.list("allOf")
	if reference, ok := own["$ref"].(string); ok {
		target := s.find(reference)
		if slices.Contains(at.references, reference) {
			target = node{"type": asNode(target)["type"]}
		}
		parts = append([]any{target}, parts...)
		at.references = append(slices.Clip(at.references), reference)
	}

	below := trail{at.depth, slices.Clip(at.references)}
	for _, part := range parts {
		merged, way := s.flatten(part, at)
		flat.merge(merged)
		below.references = append(below.references, way.references[len(at.references):]...)
	}
	flat.merge(own)
	delete(flat, "$ref")
	delete(flat, "allOf")
	return flat, below
}

// afford counts the reading of a node, and reports whether that is within the limits.
func (s *source) afford(n node, at trail) bool {
	if !s.exhausted {
		s.steps += 1 + len(n.list("enum"))
		s.readBytes += weight(n, 2) + len(at.references)
		s.exhausted = at.depth > schemaDepthMax || s.steps > schemaStepsMax || s.readBytes > schemaReadBytesMax
	}
	return !s.exhausted
}

// weight is about how many bytes so many levels of a value take.
func weight(value any, levels int) int {
	text, _ := value.(string)
	bytes := 8 + len(text)
	if levels == 0 {
		return bytes
	}

	list, _ := value.([]any)
	for _, item := range list {
		bytes += weight(item, levels-1)
	}
	for key, member := range asNode(value) {
		bytes += len(key) + weight(member, levels-1)
	}
	return bytes
}

// find follows a JSON pointer within the source. Nothing is ever fetched.
func (s *source) find(reference string) any {
	u, err := url.Parse(reference)
	if err != nil || !strings.HasPrefix(reference+"/", "#/") {
		return nil
	}

	value := s.root
	for _, step := range strings.Split(u.Fragment, "/")[1:] {
		list, _ := value.([]any)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list) {
			value = list[i]
		} else {
			value = asNode(value)[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
		}
	}
	return value
}

func asNode(value any) node {
	if n, ok := value.(node); ok {
		return n
	}
	n, _ := value.(map[string]any)
	return n
}

// merge adds another node's demands. Where they clash, the other's stand. It changes the
// lists that n has, so n must have started empty.
func (n node) merge(other node) {
	for keyword, value := range other {
		switch keyword {
		case "required":
			n[keyword] = append(n.list(keyword), other.list(keyword)...)
		case "properties":
			properties := asNode(n[keyword])
			if properties == nil {
				properties = node{}
			}
			for name, property := range asNode(value) {
				if earlier, has := properties[name]; has {
					property = node{"allOf": []any{earlier, property}}
				}
				properties[name] = property
			}
			n[keyword] = properties
		default:
			n[keyword] = value
		}
	}
}

func (n node) list(keyword string) []any {
	list, _ := n[keyword].([]any)
	return list
}

func (n node) strings(keyword string) (texts []string) {
	for _, item := range n.list(keyword) {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

func (n node) branches() []any { return slices.Concat(n.list("anyOf"), n.list("oneOf")) }

// narrowedTo returns one of n's branches, with the shape that n gives them all.
func (n node) narrowedTo(branch any) node {
	return node{"allOf": []any{node{"type": n["type"], "items": n["items"]}, branch}}
}

// values returns all that a node allows, if it lists them, but for null.
func (n node) values() []any {
	values := slices.Clone(n.list("enum"))
	if only, has := n["const"]; has {
		values = []any{only}
	}
	return slices.DeleteFunc(values, func(value any) bool { return value == nil })
}

func (n node) onlyNull() bool {
	_, constant := n["const"]
	return n["type"] == "null" || (constant || n["enum"] != nil) && len(n.values()) == 0
}

// enumerable reports whether Gemini takes the values as an enum.
func enumerable(values []any) bool {
	return !slices.ContainsFunc(values, func(value any) bool {
		text, _ := value.(string)
		return text == ""
	})
}

// types returns the types that a node states or implies. An empty one is any.
func (n node) types() []string {
	if name, ok := n["type"].(string); ok {
		return []string{strings.ToLower(name)}
	}
	switch names, values := n.strings("type"), n.values(); {
	case len(names) > 0:
		slices.Sort(names)
		return slices.Compact(names)
	case n["properties"] != nil:
		return []string{"object"}
	case n["items"] != nil, n["prefixItems"] != nil:
		return []string{"array"}
	case len(values) > 0 && enumerable(values):
		return []string{"string"}
	}
	return []string{""}
}

// constraints puts in words what a portable schema has no keyword for.
func (n node) constraints() (notes []string) {
	if values := n.values(); !enumerable(values) {
		notes = append(notes, fmt.Sprintf("one of %s", plainjson.Encode(values)))
	}
	for _, keyword := range []string{
		"default", "format", "pattern", "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum",
		"multipleOf", "minLength", "maxLength", "minItems", "maxItems",
	} {
		// Zod bounds every integer by what JavaScript can hold, which tells a model nothing.
		if number, _ := n[keyword].(float64); n[keyword] != nil && math.Abs(number) != 1<<53-1 {
			notes = append(notes, keyword+" "+words(n[keyword]))
		}
	}
	if name, ok := asNode(n["additionalProperties"])["type"].(string); ok {
		notes = append(notes, "any keys, each with a value of type "+name)
	}
	return notes
}

// words leaves a string unescaped, so that a secret in it can still be found.
func words(value any) string {
	if text, ok := value.(string); ok {
		return `"` + text + `"`
	}
	return string(plainjson.Encode(value))
}
