package acp

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestALineThatIsNotTheProtocolIsAnsweredAndSpoilsNoOther(t *testing.T) {
	const good = `{"jsonrpc":"2.0","id":1,"method":"initialize"}`
	for line, want := range map[string]string{
		`{"id":7,"method":`:   `"id":null,"error":{"code":-32700,`,
		`[` + good + `]`:      `"id":null,"error":{"code":-32600,`,
		`{}`:                  `"id":null,"error":{"code":-32600,`,
		`{"method":5,"id":7}`: `"id":7,"error":{"code":-32600,`,
	} {
		var accepted, answers strings.Builder
		require.NoError(t, screen(strings.NewReader("\ufeff"+good+"\r\n\r\n"+line+"\n"+good), &accepted, &answers))
		require.Equal(t, good+"\n"+good+"\n", accepted.String())
		require.Contains(t, answers.String(), want)
		require.Equal(t, 1, strings.Count(answers.String(), "\n"))
	}
}

func FuzzEachLineIsPassedOnOrAnswered(f *testing.F) {
	f.Add("\ufeff{\"id\":1,\"method\":\"initialize\"}\r\n\n[1]\n{\"id\":{\"a\": 1},\"method\":5}\nnull\n{")

	f.Fuzz(func(t *testing.T, input string) {
		var output strings.Builder
		require.NoError(t, screen(strings.NewReader(input), &output, &output))

		want := 0
		for line := range strings.Lines(input) {
			if strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")) != "" {
				want++
			}
		}
		lines := slices.Collect(strings.Lines(output.String()))
		require.Len(t, lines, want)
		for _, line := range lines {
			require.True(t, line[0] == '{' && json.Valid([]byte(line)), line)
		}
	})
}
