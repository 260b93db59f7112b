package config

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// setting is a value as it was written, before it is expanded or given a type.
// Keeping the text is what keeps a long numeric id, or 1.10, exact.
type setting struct {
	key   key
	field field
	text  string
	items []string // for a YAML list
}

// document is a file's contents, matched against the schema.
//
// viper does not read the file itself because it would merge keys that differ
// in case, split ids at dots and drop empty entries, all in silence.
type document struct {
	settings []setting
	entries  []key // the providers, agents, channels and hooks, with or without a body
	empty    bool
	report   *report
}

func (d *document) read(node *yaml.Node, at key, f field) {
	node = unalias(node)

	switch kind := f.typ.Kind(); {
	case !strings.HasPrefix(node.Tag, "!!"):
		d.report.add(at, "YAML tags are not supported", "quote a value that starts with !, and write ${NAME} for a variable")
	case kind != reflect.Struct && kind != reflect.Map:
		d.readValue(node, at, f)
	case isNull(node):
	case node.Kind != yaml.MappingNode:
		d.report.add(at, "expected keys and values", `write "key: value" lines, with a space after each colon and no leading dash`)
	case kind == reflect.Map:
		d.readEntries(node, at, f.typ.Elem())
	default:
		d.readSection(node, at, fieldsOf(f.typ))
	}
}

func (d *document) readEntries(node *yaml.Node, at key, entry reflect.Type) {
	for _, p := range d.pairs(node, at) {
		d.entries = append(d.entries, p.key)
		d.read(p.value, p.key, field{typ: entry})
	}
}

func (d *document) readSection(node *yaml.Node, at key, fields []field) {
	names := namesOf(fields)
	for _, p := range d.pairs(node, at) {
		name := p.key[len(at)]
		switch i := slices.Index(names, name); {
		case i >= 0:
			d.read(p.value, p.key, fields[i])
		case at == nil && isTopKey(name):
			d.report.note(p.key, p.source, "only the gateway's own config can set this", "remove it; a tenant's keys are "+strings.Join(names, ", "))
		case strings.Contains(name, "."):
			d.report.note(p.key, p.source, "a key cannot hold a dot", "put each part on its own, further indented line")
		case strings.ContainsAny(name, ":=：?"):
			d.report.note(p.key, p.source, "unknown key", `write "key: value" with a plain colon, and indent with plain spaces`)
		default:
			d.report.note(p.key, p.source, "unknown key", suggest(name, names))
		}
	}
}

func (d *document) readValue(node *yaml.Node, at key, f field) {
	s := setting{key: at, field: f}

	switch {
	case isNull(node) && node.Value == "~" && f.holds == holdsPath:
		d.report.add(at, "a lone ~ means nothing in YAML", `write "~" for the home folder, or leave the key out`)
		return
	case isNull(node):
	case node.Kind == yaml.ScalarNode:
		s.text = node.Value
	case node.Kind == yaml.SequenceNode && f.typ.Kind() == reflect.Slice:
		for _, item := range node.Content {
			if item = unalias(item); item.Kind != yaml.ScalarNode || isNull(item) {
				d.report.add(at, "an item is empty or nested", `write a flat list, such as [123, "*"]`)
				return
			}
			s.items = append(s.items, item.Value)
		}
	default:
		d.report.add(at, "found a list or keys", "write "+describe(f.typ))
		return
	}
	d.settings = append(d.settings, s)
}

type pair struct {
	key    key
	source string
	value  *yaml.Node
}

// pairs returns a mapping's own keys, then those that it merges in with "<<"
// and does not set itself.
func (d *document) pairs(node *yaml.Node, at key) []pair {
	var own, merged []pair
	seen := map[string]string{}

	for kv := range slices.Chunk(node.Content, 2) {
		name := printable(strings.ToLower(unalias(kv[0]).Value))
		p := pair{at.child(name), lineOf(kv[0]), kv[1]}
		switch {
		case kv[0].Tag == "!!merge":
			merged = append(merged, d.merge(unalias(kv[1]), at)...)
		case seen[name] != "":
			d.report.note(p.key, p.source, "already set on "+seen[name]+", and letter case is ignored", "keep one")
		default:
			seen[name] = p.source
			own = append(own, p)
		}
	}

	for _, p := range merged {
		if name := p.key[len(at)]; seen[name] == "" {
			seen[name] = p.source
			own = append(own, p)
		}
	}
	for _, p := range own {
		d.report.sources[p.key.String()] = p.source
	}
	return own
}

func (d *document) merge(node *yaml.Node, at key) []pair {
	switch node.Kind {
	case yaml.MappingNode:
		return d.pairs(node, at)
	case yaml.SequenceNode:
		var pairs []pair
		for _, item := range node.Content {
			pairs = append(pairs, d.merge(unalias(item), at)...)
		}
		return pairs
	default:
		d.report.note(at, lineOf(node), "<< merges only keys and values", "give it an alias, such as *base")
		return nil
	}
}

func unalias(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}
