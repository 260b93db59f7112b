package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const repository = "../.."

// manual is the pages that users read, by their paths in the repository.
type manual map[string]page

type page struct {
	path, text string

	title    string
	headings map[string]string // by anchor
	links    []string
	spans    []string // of code, within a line
	blocks   []codeBlock
	parts    []generatedPart
}

// codeBlock is fenced code. Its info is its language, and any words after that.
type codeBlock struct {
	info, text string
	generated  bool
}

// generatedPart is what a page has the code write, and under which anchor.
type generatedPart struct{ sort, subject, anchor string }

func filesLike(t *testing.T, pattern string) []string {
	paths, err := fs.Glob(os.DirFS(repository), pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths, pattern)
	return paths
}

func readSource(t *testing.T, path string) string {
	source, err := os.ReadFile(filepath.Join(repository, path))
	require.NoError(t, err)
	return string(source)
}

func readManual(t *testing.T) manual {
	m := manual{}
	for _, path := range slices.Concat([]string{"README.md", "CHANGELOG.md"}, filesLike(t, "docs/*.md"), filesLike(t, "examples/*/README.md")) {
		m[path] = parsePage(path, readSource(t, path))
	}
	return m
}

func parsePage(path, markdown string) page {
	p, source := page{path: path, text: markdown, headings: map[string]string{}}, []byte(markdown)
	opening := regexp.MustCompile(`^<!-- generated: (\w+) ?(\w*) -->`)
	anchor, inPart := "", false

	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	eachNode(document, func(node ast.Node) {
		switch node := node.(type) {
		case *ast.Heading:
			heading := string(node.Lines().Value(source))
			anchor = anchorOf(heading)
			if p.headings[anchor] = heading; node.Level == 1 {
				p.title, anchor = heading, ""
			}
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.CodeSpan:
			p.spans = append(p.spans, spanText(node, source))
		case *ast.FencedCodeBlock:
			if node.Info != nil {
				p.blocks = append(p.blocks, codeBlock{string(node.Info.Value(source)), string(node.Lines().Value(source)), inPart})
			}
		case *ast.HTMLBlock:
			found := opening.FindStringSubmatch(string(node.Lines().Value(source)))
			if inPart = found != nil; inPart {
				p.parts = append(p.parts, generatedPart{found[1], found[2], anchor})
			}
		}
	})
	return p
}

func eachNode(node ast.Node, visit func(ast.Node)) {
	visit(node)
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		eachNode(child, visit)
	}
}

func spanText(span *ast.CodeSpan, source []byte) (code string) {
	for child := span.FirstChild(); child != nil; child = child.NextSibling() {
		code += string(child.(*ast.Text).Value(source))
	}
	return strings.ReplaceAll(code, "\n", " ")
}

// anchorOf spells a heading as GitHub does.
func anchorOf(heading string) string {
	return strings.ReplaceAll(regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}
