package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	fileBytesMax     = 1 << 20
	expandedBytesMax = 8 << 20 // with every alias written out
	nestingMax       = 32
)

// parse returns the top node of a YAML file, or nil if it is empty.
func parse(data []byte) (*yaml.Node, *Problem) {
	if len(data) > fileBytesMax {
		return nil, &Problem{Cause: "the file is larger than 1 MiB", Remedy: "check that it is the config file"}
	}

	var top *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return top, nil
		case err != nil:
			return nil, syntaxProblem(err, data)
		case isNull(document.Content[0]):
			continue
		case top != nil:
			return nil, &Problem{Source: lineOf(&document), Cause: "a second YAML document starts", Remedy: "remove the ---"}
		}

		top = document.Content[0]
		if spend(top, expandedBytesMax, nestingMax) < 0 {
			return nil, &Problem{
				Cause:  "with its aliases written out, the file is over 8 MiB or 32 levels deep",
				Remedy: "use fewer aliases and less nesting",
			}
		}
	}
}

// spend returns what is left of budget after node, following aliases. It stops
// as soon as that is negative, so a bomb or a cycle costs no more than budget.
func spend(node *yaml.Node, budget, depth int) int {
	const nodeBytes = 8

	if depth == 0 {
		return -1
	}
	if node.Alias != nil {
		return spend(node.Alias, budget, depth-1)
	}
	budget -= nodeBytes + len(node.Value)
	for _, child := range node.Content {
		if budget < 0 {
			break
		}
		budget = spend(child, budget, depth-1)
	}
	return budget
}

// syntaxProblem adds the likely cause to the parser's error, which speaks of
// tokens and octets.
func syntaxProblem(err error, data []byte) *Problem {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	remedy := `check the indentation, and put quotes around a value with * @ [ { or ": " in it, as in ["*"]`

	switch {
	case strings.Contains(cause, "unknown anchor"):
		cause = "a value starts with * but names no anchor" // The parser would quote the value.
	case strings.Contains(cause, "UTF-"), strings.Contains(cause, "Unicode"), strings.Contains(cause, "control characters"):
		remedy = "save the file as UTF-8 text"
	case bytes.HasPrefix(data, []byte("```")):
		remedy = "remove the ``` lines around the settings"
	case bytes.Contains(data, []byte("\n\t")), strings.Contains(cause, "tab character"):
		remedy = "indent with spaces, not tabs"
	case strings.Contains(cause, "escape"), strings.Contains(cause, "hexdecimal"):
		remedy = "put a value with backslashes in single quotes"
	case bytes.ContainsAny(data, "：\u00a0\u3000"):
		remedy = "replace full-width colons and non-breaking or full-width spaces with plain ones, and " + remedy
	}
	return &Problem{Cause: "not valid YAML: " + cause, Remedy: remedy}
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }

func lineOf(node *yaml.Node) string { return fmt.Sprintf("line %d", node.Line) }
