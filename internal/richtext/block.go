package richtext

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// Parse renders GitHub-flavoured Markdown. A single line end stays one.
func Parse(markdown string) Text {
	markdown = strings.TrimPrefix(strings.ToValidUTF8(markdown, "\uFFFD"), "\uFEFF")
	if plainLine(markdown) {
		return Text{Plain: markdown}
	}
	markdown = strings.ReplaceAll(strings.ReplaceAll(markdown, "\r\n", "\n"), "\r", "\n")

	doc := document{source: []byte(markdown)}
	doc.plain = make([]byte, 0, len(markdown))
	doc.children(blockParser().Parse(text.NewReader(doc.source)), 2)

	if plain := string(doc.plain); !blank(plain) {
		return Text{Plain: plain, Spans: doc.spans}
	}
	return Text{Plain: markdown} // marks alone, such as "#", may be the whole answer
}

// plainLine reports whether s is one line with no Markdown in it.
func plainLine(s string) bool {
	return s == "" || !strings.ContainsAny(s[:1], " \t#>+-0123456789") && !strings.ContainsAny(s, marks+"\r")
}

// document writes the blocks of one source.
type document struct {
	writer
	source []byte
}

// children writes the blocks in parent with the given number of line ends between them.
func (d *document) children(parent ast.Node, breaks int) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if node != parent.FirstChild() {
			d.breaks = breaks
		}
		d.block(node)
	}
}

func (d *document) block(node ast.Node) {
	switch node := node.(type) {
	case *ast.Heading:
		d.startBlock()
		d.styled(Span{Style: Bold}, func() { d.inline(strings.Join(d.lines(node), "\n")) })
	case *ast.ThematicBreak:
		d.startBlock()
		d.write("———")
	case *ast.FencedCodeBlock:
		d.fenced(node)
	case *ast.CodeBlock:
		d.preformatted(string(node.Lines().Value(d.source)), "")
	case *ast.Blockquote:
		d.quote(node)
	case *ast.List:
		d.list(node)
	default:
		d.paragraph(d.lines(node))
	}
}

// lines returns a block's lines, trimmed.
func (d *document) lines(node ast.Node) []string {
	lines := make([]string, node.Lines().Len())
	for i := range lines {
		line := node.Lines().At(i)
		lines[i] = string(bytes.Trim(line.Value(d.source), " \t\n"))
	}
	return lines
}

func (d *document) paragraph(lines []string) {
	prose, table := splitTable(lines)
	if len(prose) > 0 {
		d.startBlock()
		d.inline(strings.Join(prose, "\n"))
	}
	if len(table) > 0 {
		if len(prose) > 0 {
			d.breaks = 1
		}
		d.preformatted(renderTable(table), "")
	}
}

// fenced shows what follows the opening fence, unless that is just a language's name.
func (d *document) fenced(node *ast.FencedCodeBlock) {
	var info string
	if node.Info != nil {
		info = string(node.Info.Value(d.source))
	}
	body, language := string(node.Lines().Value(d.source)), string(node.Language(d.source))
	if blank(body) || !languageName(language) {
		language = ""
	}

	if info != language {
		d.startBlock()
		d.write(info)
		d.breaks = 1
	}
	d.preformatted(body, language)
}

func languageName(s string) bool {
	const bytesMax = 32
	return len(s) <= bytesMax && !strings.ContainsFunc(s, func(r rune) bool { return !alphanumericOr(r, "+#-_") })
}

// preformatted is never indented, so that it can be copied as it is.
func (d *document) preformatted(body, language string) {
	if blank(body) {
		return
	}
	indent := d.indent
	d.indent = ""
	d.startBlock()
	d.styled(Span{Style: Pre, Language: language}, func() { d.write(strings.Trim(body, "\n")) })
	d.indent = indent
}

// quote marks inner quotes with text, since quote spans do not nest.
func (d *document) quote(node *ast.Blockquote) {
	d.startBlock()
	indent := d.indent
	if d.inside[Quote] {
		d.write("> ")
		d.indent += "> "
	}
	d.styled(Span{Style: Quote}, func() { d.children(node, 2) })
	d.indent = indent
}
