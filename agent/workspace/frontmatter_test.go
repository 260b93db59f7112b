package workspace

import (
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func parsed(front string) (candidate, *Problem) {
	c := candidate{Skill: Skill{Name: "folder", UserInvocable: true, ModelInvocable: true}}
	problem := c.parse("---\n" + front + "\n---\nname: body\n")
	return c, problem
}

func TestADescriptionIsReadAsItsWriterMeantIt(t *testing.T) {
	for front, want := range map[string]string{
		"description: Use when: a #tag is asked for":             "Use when: a #tag is asked for",
		"description: \"Say \\\"hi\\\": twice\" # why":           `Say "hi": twice`,
		"description: 'It''s here'":                              "It's here",
		"description: \"Fast\" notes":                            `"Fast" notes`,
		"description: >-\n  Two\n  lines: here\nlicense: MIT":    "Two lines: here",
		"description: |\n  One\n\n  ---\n  Two":                  "One --- Two",
		"description:\n  Starts\n  below\n# a comment":           "Starts below",
		"description: [beta] Notes # why":                        "[beta] Notes",
		"Description : Loose":                                    "Loose",
		"description：查询天气：今天":                                    "查询天气：今天",
		"argument-hint: [a] [b]\ntags:\n- a: b\ndescription: 12": "12",
		"description: \"a\\n- b (/etc): c\\e\"":                  "a - b (/etc): c",
	} {
		c, problem := parsed(front)
		require.Nil(t, problem, front)
		require.Equal(t, want, c.Description)
		require.Equal(t, "folder", c.Name)
	}
}

func TestGatesAreReadInEveryFormThatSkillsUse(t *testing.T) {
	for _, metadata := range []string{
		` {"openclaw":{"emoji":"\ud83d\udd10","always":true,"requires":{"bins":["a","b"]}}}`,
		"\n  {\n    \"openclaw\":\n      {\n        \"always\": true,\n        \"requires\": { \"bins\": [\"a\", \"b\"] },\n      },\n  }",
		" {\n\t// the gates: all\n\topenclaw:{always:true,requires:{bins:['a','b',]}} /* end */\n}",
		"\n  author: me\n  openclaw:\n    always: true\n    requires:\n      bins:\n      - a\n      - b",
		" {openclaw: {always: true, homepage: https://example.com, requires: {bins: [a, b]}}} # flow",
		"\n\u00a0openclaw:\n\u3000always:\u00a0true\n\u3000requires: {bins: [a, b]}",
		` '{"clawdbot": {"always": true, "requires": {"bins": "a, b"}}}'`,
		` {"clawdbot": {"os": ["win32"]}, "openclaw": {"always": true, "requires": {"bins": ["a", "b"]}}}`,
	} {
		c, problem := parsed("metadata:" + metadata + "\ndescription: d")
		require.Nil(t, problem, metadata)
		require.Equal(t, needs{always: true, bins: []string{"a", "b"}}, c.needs, metadata)
	}
}

func TestBadFrontMatterIsReportedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "the file is empty",
		"\n# Title\n":                "line 2: the file does not start with front matter",
		"---\ndescription: d\n":      "does not end",
		"---\nname: n\n---\n":        "has no description",
		"---\nname: a\nname: b\n---": "line 3: name is given twice",
		"---\nname: \xcc\xec\n---":   "line 2: the text is not UTF-8",

		"---\ndescription: d\n user-invocable: false\n---":           "line 3: a key is indented",
		"---\ndisable-model-invocation: ture\n---":                   "line 2: disable-model-invocation is neither true nor false",
		"---\nname: n\nmetadata:\n  {\n  \"a\": 1\n  \"b\": 2}\n---": "line 6: metadata is not valid",
		"---\nname: n\nmetadata:\n  openclaw:\n\tos: linux\n---":     "line 5",
		"---\nmetadata: {“openclaw”: {“os”: [“win32”]}}\n---":        "straight quotes",
	} {
		problem := new(candidate).parse(text)
		require.NotNil(t, problem, text)
		require.ErrorContains(t, problem, want)
	}
}

func FuzzFrontMatter(f *testing.F) {
	f.Add("name: n\ndescription: >\n  d\nuser-invocable: no")
	f.Add("description: 'd'\nmetadata: {openclaw:{os:['a',+1,.5,0x1F,NaN],/*c*/requires:{env:\"A,\\\nB\"}}} // e")
	f.Add("description: d\nmetadata:\n  a: &x [b]\n  openclaw: {os: *x}")

	f.Fuzz(func(t *testing.T, front string) {
		if c, problem := parsed(front); problem == nil {
			require.True(t, utf8.ValidString(c.Name+c.Description))
			require.False(t, strings.ContainsAny(c.Name+c.Description, "\n\r\x1b"))
		}
	})
}

// A description in quotes means what it says, and sets nothing else.
func FuzzQuotedDescription(f *testing.F) {
	f.Add("a: b # c\n---\nuser-invocable: no '中'")
	f.Fuzz(func(t *testing.T, description string) {
		want := oneLine(description, descriptionCharactersMax)
		if want == "" || !utf8.ValidString(description) {
			t.Skip()
		}
		c := candidate{Skill: Skill{UserInvocable: true}}
		require.Nil(t, c.parse("---\ndescription: "+strconv.Quote(description)+"\n---\n"))
		require.Equal(t, Skill{Description: want, UserInvocable: true}, c.Skill)
	})
}
