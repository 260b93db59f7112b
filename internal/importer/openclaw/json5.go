package openclaw

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"unicode"

	"github.com/titanous/json5"
)

// stringOrComment takes one that never ends too, or each later quote would be followed to the end again.
const stringOrComment = `(?s)"(?:[^"\\]|\\.?)*"?|'(?:[^'\\]|\\.?)*'?|//[^\r\n]*|/\*.*?(?:\*/|$)`

var errNested = fmt.Errorf("it is nested over %d levels deep", nestingMax)

// parseJSON5 gives the line of a mistake and not the parser's words, which quote the text.
func parseJSON5(text []byte) (value any, _ error) {
	if err := checkNesting(text); err != nil {
		return nil, err
	}
	text = asciiOutsideStrings(text)

	// In a list, whatever follows the value is a mistake too, and a comment may end the file.
	var whole []any
	decoder := json5.NewDecoder(bytes.NewReader(slices.Concat([]byte("["), text, []byte("\n]"))))
	decoder.UseNumber()
	err := decoder.Decode(&whole)
	if syntax, ok := errors.AsType[*json5.SyntaxError](err); ok && syntax.Offset > 0 {
		return nil, fmt.Errorf("line %d is not valid JSON5", 1+bytes.Count(text[:min(int(syntax.Offset)-1, len(text))], []byte("\n")))
	}
	if err != nil || len(whole) != 1 {
		return nil, errors.New("it is not valid JSON5, or is cut short")
	}
	return whole[0], nil
}

// checkNesting comes before the parser, which would recurse to any depth, and would take
// a bracket too many for the end of the text.
func checkNesting(text []byte) error {
	code := regexp.MustCompile(stringOrComment).ReplaceAllFunc(text, func(token []byte) []byte {
		return bytes.Repeat([]byte("\n"), bytes.Count(token, []byte("\n")))
	})

	line, depth := 1, 0
	for _, b := range code {
		switch b {
		case '\n':
			line++
		case '[', '{':
			if depth++; depth > nestingMax+1 { // The top is no level.
				return errNested
			}
		case ']', '}':
			if depth--; depth < 0 {
				return fmt.Errorf("line %d is not valid JSON5", line)
			}
		}
	}
	return nil
}

// asciiOutsideStrings quotes a key and replaces a space that JSON5 allows and the parser does not,
// as those of Chinese. Each line keeps its number.
func asciiOutsideStrings(text []byte) []byte {
	const key = `[\pL\pN\pM$_]*[^\PL\x00-\x7f][\pL\pN\pM$_]*[\s\p{Zs}]*:`
	return regexp.MustCompile(stringOrComment+`|`+key+`|[^\P{Zs} ]`).ReplaceAllFunc(text, func(token []byte) []byte {
		if bytes.ContainsAny(token[:1], `"'/`) {
			return token
		}
		name, isKey := bytes.CutSuffix(token, []byte(":"))
		if !isKey {
			return []byte(" ")
		}
		newlines := bytes.Repeat([]byte("\n"), bytes.Count(name, []byte("\n")))
		return fmt.Appendf(nil, `"%s"%s:`, bytes.TrimRightFunc(name, unicode.IsSpace), newlines)
	})
}
