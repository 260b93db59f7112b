package tools

import (
	"bytes"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const patternBytesMax = 4096

// pattern is a regular expression behind a cheaper test. Package regexp is slow
// unless the expression starts with a literal, and most lines can be ruled out
// by a plain search for text that any match must contain.
type pattern struct {
	regexp *regexp.Regexp
	clues  [][]byte // a match contains one of them; nil if there is no telling
	folded bool     // the clues are in lower case, and so must the line be
}

func compilePattern(expression string, ignoreCase bool) (pattern, error) {
	if expression == "" || len(expression) > patternBytesMax {
		return pattern{}, fmt.Errorf("pattern must have 1 to %d bytes", patternBytesMax)
	}
	if ignoreCase {
		expression = "(?i)" + expression
	}

	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return pattern{}, fmt.Errorf(`%w; RE2 has no look-around or back-references, and \ escapes a symbol`, err)
	}
	p := pattern{folded: foldsCase(tree)}
	for _, clue := range cluesOf(tree, p.folded) {
		p.clues = append(p.clues, []byte(clue))
	}
	p.regexp, err = regexp.Compile(expression)
	return p, err
}

// find returns where in line the first match starts, or -1.
func (p pattern) find(line []byte) int {
	searched := line
	if p.folded && p.clues != nil {
		searched = bytes.ToLower(line)
	}
	if p.clues != nil && !slices.ContainsFunc(p.clues, func(clue []byte) bool { return bytes.Contains(searched, clue) }) {
		return -1
	}

	if match := p.regexp.FindIndex(line); match != nil {
		return match[0]
	}
	return -1
}

func foldsCase(tree *syntax.Regexp) bool {
	return tree.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(tree.Sub, foldsCase)
}

// cluesOf returns texts of which every match of tree contains at least one.
func cluesOf(tree *syntax.Regexp, folded bool) []string {
	var clues []string

	switch tree.Op {
	case syntax.OpLiteral:
		unreliable := func(r rune) bool { return r == utf8.RuneError || folded && !lowersAlike(r) }
		for _, piece := range strings.FieldsFunc(string(tree.Rune), unreliable) {
			if folded {
				piece = strings.ToLower(piece)
			}
			clues = rarer(clues, []string{piece})
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range tree.Sub {
			clues = rarer(clues, cluesOf(part, folded))
		}
	case syntax.OpAlternate:
		for _, branch := range tree.Sub {
			more := cluesOf(branch, folded)
			if more == nil {
				return nil
			}
			clues = append(clues, more...)
		}
	}
	return clues
}

// rarer returns the set whose shortest clue is the longer.
func rarer(a, b []string) []string {
	byLength := func(x, y string) int { return len(x) - len(y) }
	if a == nil || b != nil && len(slices.MinFunc(b, byLength)) > len(slices.MinFunc(a, byLength)) {
		return b
	}
	return a
}

// lowersAlike reports whether all the cases of r have the same lower case.
// Those of s do not, because of the long s.
func lowersAlike(r rune) bool {
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		if unicode.ToLower(other) != unicode.ToLower(r) {
			return false
		}
	}
	return true
}
