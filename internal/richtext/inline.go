package richtext

import (
	"bytes"
	"html"
	"net/url"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	inlineMarks = "*_~`[]<&\\"
	// marks are the bytes that add a node to what the inline parser searches.
	marks = inlineMarks + "\n"
)

// A block is parsed in runs, which bounds the parser's quadratic searches. A style
// cannot cross from one run to the next, so a run ends at the safest place that its
// count of marks allows.
const (
	marksBeforeLineEnd = 128
	marksBeforeWordEnd = 256
	marksMax           = 512
)

// urlBytesMax is the longest address that is hidden behind a link's label.
const urlBytesMax = 2048

// inline writes the text of one block.
func (w *writer) inline(source string) {
	for source != "" {
		end := runEnd(source)
		run := strings.TrimRight(source[:end], " \t\n")
		w.run(run)

		if gap := source[len(run):end]; strings.Contains(gap, "\n") {
			w.newline()
		} else {
			w.write(gap)
		}
		source = source[end:]
	}
}

// runEnd returns the length of the first run of s.
func runEnd(s string) (end int) {
	for count := 0; ; count++ {
		next := strings.IndexAny(s[end:], marks)
		if next < 0 {
			return len(s)
		}
		end += next
		switch {
		case s[end] == '\n' && count >= marksBeforeLineEnd:
			return end + 1
		case s[end] != '\n' && count >= marksBeforeWordEnd && s[end-1] == ' ', count >= marksMax:
			return end
		}
		end++
	}
}

func (w *writer) run(run string) {
	if !strings.ContainsAny(run, inlineMarks) {
		w.write(strings.ReplaceAll(run, "\n", "\n"+w.indent))
		return
	}
	source := []byte(run)
	w.inlines(inlineParser().Parse(text.NewReader(source)), source)
}

func (w *writer) inlines(parent ast.Node, source []byte) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		inner := func() { w.inlines(node, source) }

		switch node := node.(type) {
		case *ast.Text:
			w.text(node, source)
		case *ast.Emphasis:
			w.styled(Span{Style: [...]Style{strikeLevel: Strike, 1: Italic, 2: Bold}[node.Level]}, inner)
		case *ast.CodeSpan:
			w.styled(Span{Style: Code}, inner)
		case *ast.AutoLink:
			w.write(string(node.Label(source))) // platforms link a bare address themselves
		case *ast.Link:
			w.link(unescape(node.Destination), unescape(node.Title), inner)
		case *ast.Image:
			w.link(unescape(node.Destination), unescape(node.Title), inner)
		default:
			inner()
		}
	}
}

func (w *writer) text(node *ast.Text, source []byte) {
	if node.IsRaw() {
		w.plain = append(w.plain, node.Value(source)...)
		return
	}
	w.write(unescape(node.Value(source)))
	if node.SoftLineBreak() || node.HardLineBreak() {
		w.newline()
	}
}

// link hides a web address behind its label, and shows any other beside it.
func (w *writer) link(target, title string, label func()) {
	start := len(w.plain)
	hidden := webAddress(target) && !w.inside[Pre] && !w.inside[Link]
	if hidden {
		w.styled(Span{Style: Link, URL: target}, label)
	} else {
		label()
	}

	target = strings.TrimPrefix(target, "mailto:")
	switch shown := string(w.plain[start:]); {
	case blank(shown):
		w.write(target)
	case !hidden && target != "" && target != shown:
		w.write(" (" + target + ")")
	}
	if title != "" {
		w.write(" (" + title + ")")
	}
}

// webAddress reports whether target is safe to hide, and one that platforms accept.
// Other schemes can ping a user or start an app.
func webAddress(target string) bool {
	if len(target) > urlBytesMax || strings.ContainsFunc(target, unicode.IsControl) { // url.Parse lets one pass after a #.
		return false
	}
	u, err := url.Parse(target)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && strings.Contains(u.Hostname(), ".")
}

// unescape resolves backslash escapes and character references in one pass, so
// that what one yields is never read as the other.
func unescape(source []byte) string {
	if !bytes.ContainsAny(source, `\&`) {
		return string(source)
	}
	var out strings.Builder
	for i := 0; i < len(source); i++ {
		if source[i] == '\\' && i+1 < len(source) && util.IsPunct(source[i+1]) {
			i++
		} else if resolved, length := reference(source[i:]); length > 0 {
			out.WriteString(resolved)
			i += length - 1
			continue
		}
		out.WriteByte(source[i])
	}
	return out.String()
}

// reference resolves the character reference that s starts with, if it is a whole
// one: "&copy=1" in an address is not.
func reference(s []byte) (resolved string, length int) {
	const referenceBytesMax = 40
	if s[0] != '&' {
		return "", 0
	}
	written := string(s[:bytes.IndexByte(s[:min(len(s), referenceBytesMax)], ';')+1])
	resolved = html.UnescapeString(written)
	if resolved == written || strings.Count(written, "&") > 1 || resolved != ";" && strings.HasSuffix(resolved, ";") {
		return "", 0
	}
	return resolved, len(written)
}
