package tools

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The quick test for clues never changes what an expression finds.
func FuzzPattern(f *testing.F) {
	f.Add(`(foo|BAR)+\d|K中`, "xfOo1 \u212a中", true)
	f.Add(`(?i:s)İ.\x{fffd}`, "ſİ\xff\xfe", false)
	f.Fuzz(func(t *testing.T, expression, line string, ignoreCase bool) {
		p, err := compilePattern(expression, ignoreCase)
		if err != nil {
			return
		}
		want := append(p.regexp.FindStringIndex(line), -1)[0]
		require.Equal(t, want, p.find([]byte(line)))
	})
}

// Line endings aside, an edit does what a plain replacement would.
func FuzzEdit(f *testing.F) {
	f.Add("a\r\nb\r\n中\nb\r\n", "b\n", "c\r\nd\n")
	f.Fuzz(func(t *testing.T, text, old, replacement string) {
		edited, count, err := substitute(text, editArgs{Old: old, New: replacement, ReplaceAll: true})
		if err != nil {
			return
		}
		want := strings.ReplaceAll(toLF(text), toLF(old), toLF(replacement))
		require.Equal(t, strings.Count(toLF(text), toLF(old)), count)
		require.Equal(t, strings.ReplaceAll(want, "\r", ""), strings.ReplaceAll(string(edited), "\r", ""))
		if !strings.Contains(text, "\r") {
			require.Equal(t, want, string(edited))
		}
	})
}
