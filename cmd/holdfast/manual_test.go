package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var rewrite = flag.Bool("rewrite", false, "bring the generated parts of the manual up to date")

// generated matches a part of a page that the code writes: its opening, its sort and its subject.
var generated = regexp.MustCompile(`(?s)(<!-- generated: (\w+) ?(\w*) -->\n).*?<!-- end -->`)

func TestTheManualsGeneratedPartsAreCurrent(t *testing.T) {
	m := readManual(t)
	writers := map[string]func(t *testing.T, subject string) string{
		"keys": m.writeKeys, "verbs": m.writeVerbs, "verb": writeVerb, "routes": writeRoutes, "example": writeExample,
	}
	for _, p := range m {
		current := generated.ReplaceAllStringFunc(p.text, func(part string) string {
			found := generated.FindStringSubmatch(part)
			require.Contains(t, writers, found[2], p.path)
			return found[1] + writers[found[2]](t, found[3]) + "<!-- end -->"
		})
		if *rewrite && current != p.text {
			require.NoError(t, os.WriteFile(filepath.Join(repository, p.path), []byte(current), 0o644))
		} else {
			require.Equal(t, current, p.text, "%s is stale; run `go test ./cmd/holdfast -run Manual -rewrite`", p.path)
		}
	}
}

// markdownTable returns a heading and its rows.
func markdownTable(rows ...[]string) string {
	var text strings.Builder
	for i, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(&text, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
		}
		if text.WriteString("|\n"); i == 0 {
			text.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return text.String()
}

func asCode(text string) string { return "`" + text + "`" }

func asSentence(text string) string { return strings.ToUpper(text[:1]) + text[1:] + "." }

func TestTheManualsLinksResolveAndReachEveryPage(t *testing.T) {
	m, reached := readManual(t), []string{"README.md"}
	for _, p := range m {
		for _, link := range p.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, anchored := strings.Cut(link, "#")
			target := filepath.Join(filepath.Dir(p.path), cmp.Or(file, filepath.Base(p.path)))
			_, err := os.Stat(filepath.Join(repository, target))
			require.NoError(t, err, "%s links to %s", p.path, link)
			if anchored {
				require.Contains(t, m[target].headings, anchor, "%s links to %s", p.path, link)
			}
			if target != p.path {
				reached = append(reached, target, filepath.Join(target, "README.md"))
			}
		}
	}
	for path := range m {
		require.True(t, slices.Contains(reached, path), "no page links to %s", path)
	}
}

// A package that lies deeper than two folders counts as a part of the one above it.
func TestTheManualsArchitectureNamesThePackagesThatThereAre(t *testing.T) {
	named := readManual(t)["docs/architecture.md"].spans
	for _, pattern := range []string{"*/*.go", "*/*/*.go"} {
		for _, file := range filesLike(t, pattern) {
			require.True(t, slices.Contains(named, filepath.Dir(file)), "docs/architecture.md does not name %s", filepath.Dir(file))
		}
	}
	for _, name := range named {
		if regexp.MustCompile(`^[a-z0-9]+(/[a-z]+)+$`).MatchString(name) {
			require.DirExists(t, filepath.Join(repository, name))
		}
	}
}
