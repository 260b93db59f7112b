package catalog

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/agent"
)

// Whatever its schema and description, a tool can be found, and has one declaration, of bounded size, whose brackets match.
func FuzzDeclaration(f *testing.F) {
	f.Add("*/ Ends a comment. 查询", `{"properties":{"a b":{"$ref":"#/$defs/n"},"e":{"enum":["}",1,null],"default":"*/"}},"required":["e"],
		"$defs":{"n":{"anyOf":[{"$ref":"#/$defs/n"},{"type":["array","null"],"items":{"$ref":"#"}}],"allOf":[{"const":{"a":[]}}]}}}`)
	noCode := regexp.MustCompile(`/\*\*.*?\*/|"(?:[^"\\\n]|\\.)*"`)
	f.Fuzz(func(t *testing.T, description, schema string) {
		if !utf8.ValidString(schema) {
			t.Skip("it is not JSON")
		}
		found := New([]agent.ToolSpec{spec("tool", description, schema)}).Search("tool", 0)
		require.Len(t, found, 1)
		text := found[0].Declaration
		require.True(t, utf8.ValidString(text))
		require.Less(t, len(text), 3*declarationBytesMax)

		code := noCode.ReplaceAllString(text, "")
		require.Equal(t, 1, strings.Count(code, "declare function"), text)
		var open []int
		for _, r := range code {
			if i := strings.IndexRune("([{", r); i >= 0 {
				open = append(open, i)
			} else if i := strings.IndexRune(")]}", r); i >= 0 {
				require.True(t, len(open) > 0 && open[len(open)-1] == i, text)
				open = open[:len(open)-1]
			}
		}
		require.Empty(t, open, text)
	})
}
