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
	From         string            // the folder that the file was in
	FromStateDir string            // where the state was
	StateDir     string            // absolute
	Workspaces   map[string]string // absolute, by agent
	StoreURL     string            // if set, the new database's
	ToBadger     bool              // drops the database and the cluster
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
	if r.StoreURL != "" {
		setPath(ownSection(top, "store"), "url", r.StoreURL)
	}
	if r.ToBadger {
		*slot(top, "store"), *slot(top, "cluster") = &yaml.Node{Kind: yaml.MappingNode}, &yaml.Node{Kind: yaml.MappingNode}
	}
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

// Variables returns those of [Config.PortableVariables] but for any that would lead back to the old database.
func (r Relocation) Variables(text []byte) (kept []byte) {
	for line := range bytes.Lines(text) {
		ofStore, ofCluster := bytes.HasPrefix(line, []byte(variablePrefix+"STORE_")), bytes.HasPrefix(line, []byte(variablePrefix+"CLUSTER_"))
		if stale := ofStore && r.StoreURL != "" || (ofStore || ofCluster) && r.ToBadger; !stale {
			kept = append(kept, line...)
		}
	}
	return kept
}

// pathsIn returns the values that name files, but for the state and the workspaces. An alias repeats one.
func pathsIn(node *yaml.Node, section string) (paths []*yaml.Node) {
	for i, child := range node.Content {
		name := section
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			name = strings.ToLower(node.Content[i-1].Value)
			switch value := unalias(child); {
			case name == "skill_dirs", name == "readable":
				paths = append(append(paths, value), value.Content...)
			case section == "cluster" && slices.Contains([]string{"ca", "cert", "key"}, strings.TrimPrefix(name, "etcd_")):
				paths = append(paths, value)
			case section == "update" && (name == "from" || name == "sha256") && isPath(value.Value):
				paths = append(paths, value)
			}
		}
		paths = append(paths, pathsIn(child, name)...)
	}
	return paths
}

// anchorPaths makes relative paths absolute, and has those within the state follow it.
func (r Relocation) anchorPaths(top *yaml.Node) {
	env, done := readEnvironment(), map[*yaml.Node]bool{}
	for _, node := range pathsIn(top, "") {
		if node.Kind != yaml.ScalarNode || isNull(node) || node.Value == "" || node.Value[0] == '$' || done[node] {
			continue
		}
		done[node] = true

		path, err := env.absolute(node.Value, r.From)
		if err != nil {
			continue
		}
		if rest, err := filepath.Rel(r.FromStateDir, path); err == nil && filepath.IsLocal(rest) {
			node.SetString(filepath.Join(r.StateDir, rest))
		} else if node.Value[0] != '~' {
			node.SetString(path)
		}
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
