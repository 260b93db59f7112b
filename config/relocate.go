package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Relocation is how the paths in a config file change when its state is restored elsewhere.
type Relocation struct {
	From       string            // the folder that the file was in
	StateDir   string            // absolute
	Workspaces map[string]string // absolute, by agent
}

// Apply returns the text of a file that means the same wherever it lies, but for the
// state and the workspaces. Comments and references to variables stay.
func (r Relocation) Apply(text string) ([]byte, error) {
	top, problem := parse([]byte(text))
	switch {
	case problem != nil:
		return nil, &Error{Problems: []Problem{*problem}}
	case top == nil:
		top = &yaml.Node{Kind: yaml.MappingNode}
	}

	r.anchorPaths(top)
	setPath(top, "state_dir", r.StateDir)
	usual := Config{StateDir: r.StateDir}
	for _, id := range slices.Sorted(maps.Keys(r.Workspaces)) {
		if r.Workspaces[id] != usual.Folder("workspaces", id) || hasKey(top, "workspace") {
			setPath(ownSection(ownSection(top, "agents"), id), "workspace", r.Workspaces[id])
		}
	}

	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(top), encoder.Close())
	return out.Bytes(), err
}

// anchorPaths makes the lists of folders absolute.
func (r Relocation) anchorPaths(node *yaml.Node) {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 && slices.Contains([]string{"skill_dirs", "readable"}, strings.ToLower(node.Content[i-1].Value)) {
			for _, path := range append([]*yaml.Node{unalias(child)}, unalias(child).Content...) {
				if path.Kind == yaml.ScalarNode && !isNull(path) && path.Value != "" && !strings.ContainsAny(path.Value[:1], "/~$") {
					path.SetString(filepath.Join(r.From, path.Value))
				}
			}
		}
		r.anchorPaths(child)
	}
}

// hasKey looks at every depth, since an agent may have its settings from another's.
func hasKey(node *yaml.Node, name string) bool {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && strings.EqualFold(child.Value, name) || hasKey(child, name) {
			return true
		}
	}
	return false
}

// slot returns where a mapping has a key's value, and adds the key if it is not its own.
func slot(mapping *yaml.Node, name string) **yaml.Node {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if strings.EqualFold(mapping.Content[i].Value, name) {
			return &mapping.Content[i+1]
		}
	}
	mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: name}, &yaml.Node{})
	return &mapping.Content[len(mapping.Content)-1]
}

// ownSection returns the mapping under a key. An alias becomes one that merges what it named.
func ownSection(mapping *yaml.Node, name string) *yaml.Node {
	at := slot(mapping, name)
	switch was := *at; was.Kind {
	case yaml.MappingNode:
	case yaml.AliasNode:
		*at = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "<<"}, was}}
	default:
		*at = &yaml.Node{Kind: yaml.MappingNode}
	}
	return *at
}

func setPath(mapping *yaml.Node, name, path string) {
	at := slot(mapping, name)
	was := *at
	*at = &yaml.Node{Anchor: was.Anchor, LineComment: was.LineComment}
	(*at).SetString(path)
}

// PortableVariables returns the text of the variables that are kept beside c's file, but for
// those that would lead a restored gateway back to this one's state or workspaces.
func (c Config) PortableVariables() (text []byte, _ error) {
	if c.File == "" {
		return nil, nil
	}
	kept, err := readKept(c.File)
	for _, name := range slices.Sorted(maps.Keys(kept)) {
		if name == stateDirVariable || strings.HasPrefix(name, variablePrefix+"AGENTS_") && strings.HasSuffix(name, "_WORKSPACE") {
			continue
		}
		line, ok := keptLine(name, kept[name])
		if !ok {
			return nil, fmt.Errorf("the value of %s in %s cannot be copied; write it in the config instead", name, c.File+KeptSuffix)
		}
		text = append(text, line...)
	}
	return text, err
}
