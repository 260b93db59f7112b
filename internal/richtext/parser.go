package richtext

import (
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// nestingMax is how many lists and quotes can enclose a block. Deeper markers are text.
const nestingMax = 10

// Blocks and inlines are parsed apart, because goldmark's inline pass is quadratic
// in a block's marks and has to be fed in bounded runs. Neither parser knows HTML
// or link definitions, which therefore stay text.
var (
	blockParser = sync.OnceValue(func() parser.Parser {
		return parser.NewParser(parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 1),
			util.Prioritized(parser.NewThematicBreakParser(), 2),
			util.Prioritized(shallow{parser.NewListParser()}, 3),
			util.Prioritized(parser.NewListItemParser(), 4),
			util.Prioritized(parser.NewCodeBlockParser(), 5),
			util.Prioritized(parser.NewATXHeadingParser(), 6),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 7),
			util.Prioritized(shallow{parser.NewBlockquoteParser()}, 8),
			util.Prioritized(parser.NewParagraphParser(), 9),
		))
	})

	inlineParser = sync.OnceValue(func() parser.Parser {
		return parser.NewParser(
			parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
			parser.WithInlineParsers(
				util.Prioritized(parser.NewCodeSpanParser(), 1),
				util.Prioritized(parser.NewLinkParser(), 2),
				util.Prioritized(parser.NewAutoLinkParser(), 3),
				util.Prioritized(emphasis('*'), 4),
				util.Prioritized(emphasis('_'), 5),
				util.Prioritized(emphasis('~'), 6),
			),
		)
	})
)

// shallow is a container's parser that stops at nestingMax.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		if kind := node.Kind(); kind == ast.KindListItem || kind == ast.KindBlockquote {
			depth++
		}
	}
	if depth >= nestingMax {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// strikeLevel is the level of an [ast.Emphasis] that stands for a strike.
const strikeLevel = 0

// emphasis parses runs of its character. It departs from CommonMark where that
// would surprise a reader: see literal and unspaced.
type emphasis byte

func (e emphasis) Trigger() []byte         { return []byte{byte(e)} }
func (e emphasis) IsDelimiter(b byte) bool { return b == byte(e) }

func (emphasis) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}

func (e emphasis) OnMatch(consumes int) ast.Node {
	if e == '~' {
		return ast.NewEmphasis(strikeLevel)
	}
	return ast.NewEmphasis(consumes)
}

func (e emphasis) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, segment := block.PeekLine()
	before, after := block.PrecendingCharacter(), ' '
	run := parser.ScanDelimiter(line, before, 1, e)
	if run.Length < len(line) {
		after = util.ToRune(line, run.Length)
	}

	run.Segment = segment.WithStop(segment.Start + run.Length)
	block.Advance(run.Length)
	if e.literal(before, run.Length, after) {
		return ast.NewTextSegment(run.Segment)
	}
	if e != '_' && (unspaced(before) || unspaced(after)) {
		run.CanOpen, run.CanClose = !unicode.IsSpace(after), !unicode.IsSpace(before)
	}
	pc.PushDelimiter(run)
	return run
}

// literal reports whether a run is arithmetic or a range, as in 2*3*4, 2**8 or
// 1~2, whose meaning would change with its marks gone.
func (e emphasis) literal(before rune, length int, after rune) bool {
	if e == '~' {
		return length != 2
	}
	if length == 1 {
		return alphanumericOr(before, ")]") && alphanumericOr(after, "(")
	}
	return unicode.IsDigit(before) && unicode.IsDigit(after)
}

func alphanumericOr(r rune, others string) bool {
	return r <= unicode.MaxASCII && (util.IsAlphaNumeric(byte(r)) || strings.ContainsRune(others, r))
}

// unspaced reports whether r is from a script that puts no space after punctuation.
// CommonMark wants one there, and would leave **中文：**文字 with its marks showing.
func unspaced(r rune) bool {
	punctuation := 0x3000 <= r && r <= 0x303F || 0xFF00 <= r && r <= 0xFFEF
	return punctuation || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}
