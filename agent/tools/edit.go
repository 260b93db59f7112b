package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/paths"
)

const editBytesMax = 16 << 20

var errTooLargeToEdit = errors.New("edit works on files of up to 16 MiB, before and after the change")

func editSpec() spec {
	return spec{
		name:        "edit",
		description: "Replace exact text, unique unless replace_all.",
		required:    []parameter{{"path", "string"}, {"old_string", "string"}, {"new_string", "string"}},
		optional:    []parameter{{"replace_all", "boolean"}},
	}
}

type editArgs struct {
	Path       string `json:"path"`
	Old        string `json:"old_string"`
	New        string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all"`
}

func (w *writer) edit(ctx context.Context, scope agent.Scope, args editArgs) (string, error) {
	p, err := locate(scope, args.Path)
	if err != nil {
		return "", err
	}
	defer p.root.Close()
	unlock, err := w.locks.lock(ctx, p)
	if err != nil {
		return "", err
	}
	defer unlock()

	info, err := p.statFile()
	if err != nil {
		return "", err
	}
	file, err := p.open()
	if err != nil {
		return "", err
	}
	defer file.Close()

	data, err := io.ReadAll(io.LimitReader(cancellable{ctx, file}, editBytesMax+1))
	if err != nil {
		return "", p.explain(err)
	}
	data, count, err := editEncoded(data, args)
	if err != nil {
		return "", p.explain(err)
	}
	if err := w.replace(p, info, data); err != nil {
		return "", p.explain(err)
	}
	return fmt.Sprintf("Replaced %d in %s.", count, paths.OneLine(p.shown)), nil
}

// editEncoded edits only what it can write back byte for byte. A byte-order
// mark is carried through as a character.
func editEncoded(data []byte, args editArgs) (edited []byte, count int, err error) {
	if len(data) > editBytesMax {
		return nil, 0, errTooLargeToEdit
	}

	codec := encodingOf(data)
	text, err := codec.NewDecoder().Bytes(data)
	if err != nil || isBinary(text) {
		return nil, 0, errBinary
	}
	if again, err := codec.NewEncoder().Bytes(text); err != nil || !bytes.Equal(again, data) {
		return nil, 0, errors.New("not valid UTF-8 or UTF-16, so an edit could corrupt it; convert it first, such as with iconv")
	}

	result, count, err := substitute(string(text), args)
	if err != nil {
		return nil, 0, err
	}
	edited, err = codec.NewEncoder().Bytes(result)
	return edited, count, err
}

func encodingOf(data []byte) encoding.Encoding {
	switch string(data[:min(len(data), 2)]) {
	case "\xff\xfe":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case "\xfe\xff":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	default:
		return unicode.UTF8
	}
}

// substitute matches without regard to line endings. New lines get the ending
// that most of the text has, and all other lines keep their own.
func substitute(text string, args editArgs) (result []byte, count int, err error) {
	plain, old, replacement := toLF(text), toLF(args.Old), toLF(args.New)
	if old == "" {
		return nil, 0, errors.New("old_string is empty; give the text to replace, or use write")
	}

	count = strings.Count(plain, old)
	switch first := strings.Index(plain, old); {
	case count == 0:
		return nil, 0, errors.New("old_string was not found; read the file and copy the text exactly, with its spaces")
	case !args.ReplaceAll && strings.Contains(plain[first+1:], old): // Count misses overlaps.
		return nil, 0, fmt.Errorf("old_string occurs %d times; add the lines around it, or set replace_all", max(count, 2))
	case len(text)+count*(len(replacement)-len(old)) > editBytesMax:
		return nil, 0, errTooLargeToEdit
	}

	if crlfs := len(text) - len(plain); 2*crlfs > strings.Count(plain, "\n") {
		replacement = strings.ReplaceAll(replacement, "\n", "\r\n")
	}
	for range count {
		before, after, _ := strings.Cut(plain, old)
		start := spanOf(text, len(before))
		result = append(append(result, text[:start]...), replacement...)
		text, plain = text[start+spanOf(text[start:], len(old)):], after
	}
	return append(result, text...), count, nil
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// spanOf returns how many bytes of text make the first n bytes of toLF(text).
func spanOf(text string, n int) int {
	span := 0
	for range n {
		if strings.HasPrefix(text[span:], "\r\n") {
			span++
		}
		span++
	}
	return span
}
