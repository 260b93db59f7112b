package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
)

func TestControlSequencesAreStrippedWhereverTheTextIsSplit(t *testing.T) {
	for text, want := range map[string]string{
		"a\x1b[1;31mb\x1b[0m":            "ab",
		"a\x1b]52;c;c2VjcmV0\ab":         "ab",
		"a\x1b]8;;http://x\x1b\\b":       "ab",
		"a\x1b]never closed\nb":          "a\nb",
		"a\u009b2Jb\x1bc\x1b(Bc":         "abc",
		"a\r\b\x00\x7f\u0085b\t你好\x1b世界": "ab\t你好世界",
	} {
		for split := range text {
			var s stripper
			require.Equal(t, want, s.strip(text[:split])+s.strip(text[split:]), "%q at %d", text, split)
		}
	}
}

func TestTablesAlignByDisplayWidth(t *testing.T) {
	var rows table
	rows.add("王小明", "a")
	rows.add("e\u0301\n\u202ex", "b")
	rows.add("👩‍💻", "c")

	var out strings.Builder
	rows.print(&out)
	require.Equal(t, "王小明  a\ne\u0301 x     b\n👩‍💻      c\n", out.String())
}

func typed(keys string) *lineEditor {
	var line lineEditor
	for key := range readKeys(strings.NewReader(keys)) {
		if key.control == keyEnter {
			line.take()
		} else {
			line.press(key)
		}
	}
	return &line
}

func TestLineEditing(t *testing.T) {
	long := strings.Repeat("长", 20_000)
	for keys, want := range map[string]string{
		"你好吗\x7f":                       "你好",
		"a👩‍💻e\u0301\x7f\x7f":           "a",
		"ac\x1b[Db\x1b[Hx\x1b[3~":       "xbc",
		"one two \x17three":             "one three",
		"one\x1b\rtwo":                  "one\ntwo",
		"\x1b[200~a~\r\nb\x03\x1b[201~": "a~\nb",
		"one\rtwo\r\x1b[A\x1b[A\x1b[A":  "one",
		"one\runsent\x1b[A\x1b[B\x1b[B": "unsent",
		long:                            long,
	} {
		require.Equal(t, want, typed(keys).text())
	}
}

func TestALongLineScrollsToKeepTheCursorInView(t *testing.T) {
	text, cursor := typed("一二三四五六").window(7)
	require.Equal(t, "四五六", text)
	require.Equal(t, 6, cursor)

	text, cursor = typed("一二三四五六\x01\x06").window(7)
	require.Equal(t, "一二三", text)
	require.Equal(t, 2, cursor)
}

func TestADraftGrowsIntoItsAnswerOrIsMarked(t *testing.T) {
	for want, drafts := range map[string][]session.Draft{
		"one two\n":                 {{Text: "one", First: true}},
		"one two \n":                {{Text: "one", First: true}, {Text: " two "}},
		"uno [cut off]\none two\n":  {{Text: "uno", First: true}, {Text: "one", First: true}},
		"eins [cut off]\none two\n": {{Text: "eins", First: true}},
	} {
		var out strings.Builder
		view := chatView{out: &out}
		for _, draft := range drafts {
			draft.Turn = "t"
			view.draft(&draft)
		}
		view.entry(&agent.Entry{Speaker: agent.Assistant, Turn: "t", Parts: agent.Text("one two")})
		require.Equal(t, want, out.String())
	}
}
