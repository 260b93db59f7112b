package memory

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// Whatever a note holds, its passages add up to it, and each term in one can be shown with the right lines.
func FuzzPassagesAndSnippets(f *testing.F) {
	f.Add("# Tea\r\nRunning ｶﾞ น้ำ 한국어를 café ﷺ ", uint8(40), "end\n", uint8(0))
	f.Add("会议室", uint8(100), "B", uint8(1))
	f.Fuzz(func(t *testing.T, piece string, repeats uint8, last string, more uint8) {
		note, _ := decode([]byte(strings.Repeat(piece[:min(len(piece), 60)], int(repeats)) + last))
		size, words := snippetBytesMin+int(more), newAnalyzer()

		var joined string
		for _, p := range split(note) {
			require.LessOrEqual(t, len(p.text), passageBytesMax)
			require.Equal(t, 1+strings.Count(joined, "\n"), p.line)
			joined += p.text

			terms := strings.Fields(words.join(p.text))
			for _, term := range slices.Concat(terms[:min(len(terms), 2)], terms[max(len(terms)-2, 0):]) {
				require.NotContains(t, term, `"`, "it goes into a query")
				s := snippetOf(p, map[string]float64{term: 1}, size, words)
				require.True(t, utf8.ValidString(s.text))
				require.LessOrEqual(t, len(s.text), size+2*len("…")+utf8.UTFMax)
				require.True(t, p.line <= s.first && s.last <= p.line+strings.Count(p.text, "\n"))
			}
		}
		require.Equal(t, note, joined)
	})
}

func TestAMatchInTheLastCharacterOfAChineseNoteIsShown(t *testing.T) {
	d := setup(t)
	for i := range 3 { // One of these has the snippet start inside a character.
		d.write("MEMORY.md", strings.Repeat("会议室", 100)+strings.Repeat("-", i)+"B")
		require.Regexp(t, `室-*B$`, d.search("B"))
	}
}
