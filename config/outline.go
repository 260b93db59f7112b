package config

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const withheld = "(withheld)"

// Outline returns a config file's keys, for someone who must not have its secrets. Since any
// value may be one, it keeps only those that cannot: choices, limits, the hosts of URLs and
// bare references to variables. It has no comments, and is "" if the file is not YAML.
func Outline(path string) string {
	file, _ := readSource(path, readEnvironment()) // One that cannot be read has no text.
	top, _ := parse([]byte(file.text))
	if top == nil {
		return ""
	}
	o := outliner{reference: regexp.MustCompile(`^\$\{\w+\}$`), plain: regexp.MustCompile(`^[\pL\pN_./<-]{1,64}$`)}
	text, _ := yaml.Marshal(o.outline(top, []string{""})) // It holds nothing but strings.
	return string(text)
}

type outliner struct{ reference, plain *regexp.Regexp }

func (o outliner) outline(node *yaml.Node, at []string) *yaml.Node {
	node = unalias(node)
	out := &yaml.Node{Kind: node.Kind}
	switch node.Kind {
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			name := pair[0].Value
			if !o.plain.MatchString(name) || isNull(pair[1]) && !slices.Contains([]string{"agents", "providers"}, at[len(at)-1]) { // A value may have been run into its key.
				name = withheld
			}
			out.Content = append(out.Content, outlineText(name), o.outline(pair[1], append(slices.Clip(at), strings.ToLower(name))))
		}
	case yaml.SequenceNode:
		for _, item := range node.Content {
			out.Content = append(out.Content, o.outline(item, at))
		}
	default:
		out = outlineText(o.shown(at, node.Value))
	}
	return out
}

func (o outliner) shown(at []string, value string) string {
	harmless := []string{
		"access", "agent", "api", "ask", "code_mode", "event", "fallbacks", "format", "level", "listen", "model", "network",
		"pace", "queue", "require_mention", "role", "skill_dirs", "state_dir", "timeout", "timezone", "type", "workspace",
	}
	switch name := at[len(at)-1]; {
	case value == "", o.reference.MatchString(value):
		return value
	case len(at) > 1 && slices.Contains([]string{"env", "headers", "secrets"}, at[len(at)-2]): // The name is the user's own.
	case slices.Contains(harmless, name):
		return value
	case len(at) == 3 && at[1] == "encryption" && name == "store", len(at) == 3 && at[1] == "cluster" && slices.Contains([]string{"advertise", "lease", "name", "node"}, name):
		return value
	case slices.Contains(at, "store"): // In a URL that is mistyped, some of the password may pass for the host.
	case len(at) == 3 && (at[1] == "limits" || at[1] == "recovery"):
		return value
	case strings.HasSuffix(name, "url"):
		if u, err := url.Parse(value); err == nil && u.Host != "" {
			return u.Scheme + "://" + u.Host
		}
	}
	return withheld
}

func outlineText(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}
