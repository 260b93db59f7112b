package tools_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
)

func TestGrepSearchesTextFilesInOrder(t *testing.T) {
	d := setup(t, config.AccessReadOnly)
	d.put("a.txt", "hay\r\nNeedle\r\n")
	d.put("src/deep/b.go", "a needle")
	d.put(".git/config", "needle")
	d.put("binary", "needle\x00")

	const a, b = "a.txt:2:Needle\n", "src/deep/b.go:1:a needle\n"
	require.Equal(t, b, d.run("grep", args{"pattern": "needle"}))
	require.Equal(t, a+b, d.run("grep", args{"pattern": "needle$", "ignore_case": true}))
	require.Equal(t, a, d.run("grep", args{"pattern": "eedle", "path": "a.txt"}))
	require.Equal(t, b, d.run("grep", args{"pattern": "eedle", "path": "src", "glob": "deep/*"}))
	for _, glob := range []string{"*.go", "**/*.{go,rs}", "./src/**"} {
		require.Equal(t, b, d.run("grep", args{"pattern": "eedle", "glob": glob}), glob)
	}
}

func TestGrepOutputIsBounded(t *testing.T) {
	d := setup(t, config.AccessReadOnly)
	d.put("many", strings.Repeat("match\n", 1000))
	d.put("wide", strings.Repeat("草", 50000)+"needle"+strings.Repeat("草", 50000))

	require.Regexp(t, `many:200:match\n\[more matches follow.*\]$`, d.run("grep", args{"pattern": "match"}))
	require.Regexp(t, `^wide:1:…草{30,40}needle草{60,70}…\n$`, d.run("grep", args{"pattern": "needle"}))
}

// endsLater is a context that ends after it has been asked a few times.
type endsLater struct {
	context.Context
	asks int
}

func (c *endsLater) Err() error {
	if c.asks--; c.asks < 0 {
		return context.Canceled
	}
	return nil
}

func TestGrepStopsInTheMiddleOfAFile(t *testing.T) {
	d := setup(t, config.AccessReadOnly)
	d.put("a", strings.Repeat("hay\n", 500000)+"needle")
	d.ctx = &endsLater{t.Context(), 6}

	out, err := d.call("grep", args{"pattern": "needle"})
	require.ErrorIs(t, err, context.Canceled)
	require.Empty(t, out)
}

func TestGrepFindsWhatRegexpFinds(t *testing.T) {
	const seed = 1
	random := rand.New(rand.NewPCG(seed, seed))
	join := func(n int, parts ...string) (text string) {
		for range 1 + random.IntN(n) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}

	d := setup(t, config.AccessReadOnly)
	lines := make([]string, 100)
	for i := range lines {
		lines[i] = join(6, "a", "A", "b", "s", "S", "ſ", "k", "\u212a", "İ", "i", "σ", "ς", "草", "\xff")
	}
	d.put("f", strings.Join(lines, "\n"))

	for range 1000 {
		pattern := join(5, "a", "A", "b", "s", "k", "i", "İ", "Σ", "草", "\ufffd", "|", "?", "+", "{0,2}", ".", "(?i)", "(a|bs)", "(ab|)", "[aA]", "^")
		re, err := regexp.Compile(pattern)
		if err != nil {
			continue
		}
		want := ""
		for i, line := range lines {
			if re.MatchString(line) {
				want += fmt.Sprintf("f:%d:%s\n", i+1, strings.ToValidUTF8(line, "?"))
			}
		}
		got := strings.TrimSuffix(d.run("grep", args{"pattern": pattern}), "[no matches]")
		require.Equal(t, want, got, "seed %d, pattern %s", seed, pattern)
	}
}

func BenchmarkGrep(b *testing.B) {
	const files = 1000
	content := strings.Repeat("\tif err := store.Commit(ctx, batch); err != nil {\n", 300)

	d := setup(b, config.AccessReadOnly)
	for i := range files {
		d.put(fmt.Sprintf("%d/%d.go", i%50, i), content)
	}
	for _, pattern := range []string{"needle", "(?i)needle", `\w+Needle\(`, `\d{5}`} {
		b.Run(pattern, func(b *testing.B) {
			b.SetBytes(int64(files * len(content)))
			for b.Loop() {
				require.Equal(b, "[no matches]", d.run("grep", args{"pattern": pattern}))
			}
		})
	}
}
