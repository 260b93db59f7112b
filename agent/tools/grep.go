package tools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/paths"
	"github.com/holdfast-gateway/holdfast/internal/runes"
	"github.com/holdfast-gateway/holdfast/internal/sandbox"
)

const (
	grepMatchesMax   = 200
	grepLineBytesMax = 4 << 20 // searched, of each line
	excerptBytesMax  = 300     // shown, of each line
)

var errEnough = errors.New("more matches follow; narrow the pattern, path or glob")

func grepSpec() spec {
	return spec{
		name:        "grep",
		description: "Search files by RE2 pattern. glob: like *.go.",
		required:    []parameter{{"pattern", "string"}},
		optional:    []parameter{{"path", "string"}, {"glob", "string"}, {"ignore_case", "boolean"}},
	}
}

type grepArgs struct {
	Pattern    string `json:"pattern"`
	Path       string `json:"path"`
	Glob       string `json:"glob"`
	IgnoreCase bool   `json:"ignore_case"`
}

func (r reader) grep(ctx context.Context, scope agent.Scope, args grepArgs) (string, error) {
	pattern, err := compilePattern(args.Pattern, args.IgnoreCase)
	if err != nil {
		return "", err
	}
	if err := checkGlob(args.Glob); err != nil {
		return "", err
	}

	p, err := r.locate(scope, cmp.Or(args.Path, "."))
	if err != nil {
		return "", err
	}
	defer p.root.Close()

	info, err := p.stat()
	if err != nil {
		return "", err
	}
	s := search{pattern: pattern, glob: strings.TrimPrefix(args.Glob, "./"), scope: scope, text: borrowTextReader()}
	defer s.text.giveBack()
	if info.IsDir() {
		err = s.folder(ctx, p, "")
	} else {
		err = s.file(ctx, p)
	}
	return s.result(err)
}

// checkGlob bounds the backtracking that one name can cost.
func checkGlob(glob string) error {
	if len(glob) > 256 || strings.Count(glob, "{") > 4 || !doublestar.ValidatePattern(glob) {
		return errors.New("glob is not valid; write it like *.go or src/**/*.{js,ts}, within 256 bytes and 4 pairs of braces")
	}
	return nil
}

// search is one call of grep.
type search struct {
	pattern pattern
	glob    string
	scope   agent.Scope
	text    *textReader
	line    []byte

	out        []byte
	matches    int
	unreadable int
	longLines  int
}

// folder searches p, which is at rel within the path that was asked for. It
// follows no links, so it cannot loop.
func (s *search) folder(ctx context.Context, p place, rel string) error {
	dir, names, err := p.list(ctx)
	if err != nil {
		return err
	}
	defer dir.Close()

	for _, name := range names {
		child := place{root: dir, name: name, shown: filepath.Join(p.shown, name)}
		info, err := dir.Lstat(name)
		switch {
		case err != nil, name == ".git", name == sandbox.OwnFolder:
		case info.IsDir():
			err = s.folder(ctx, child, rel+name+"/")
		case info.Mode().IsRegular() && s.wants(name, rel+name, child.shown):
			err = s.file(ctx, child)
		}

		switch {
		case ctx.Err() != nil, errors.Is(err, errEnough):
			return cmp.Or(ctx.Err(), err)
		case err != nil && !errors.Is(err, errBinary):
			s.unreadable++
		}
	}
	return nil
}

// wants reports whether the glob matches any of the ways to name a file.
func (s *search) wants(names ...string) bool {
	for _, name := range names {
		if s.glob == "" || doublestar.MatchUnvalidated(s.glob, name) {
			return true
		}
	}
	return false
}

func (s *search) file(ctx context.Context, p place) error {
	file, err := p.open()
	if err != nil {
		return err
	}
	defer file.Close()

	err = s.text.start(ctx, file)
	for number := 1; err == nil; number++ {
		var length int
		if s.line, length, err = s.text.line(s.line[:0], 0, grepLineBytesMax); err != nil {
			break
		}
		if length > grepLineBytesMax {
			s.longLines++
		}
		line := bytes.TrimRight(s.line, "\r\n")
		if at := s.pattern.find(line); at >= 0 {
			err = s.add(fmt.Sprintf("%s:%d:%s\n", paths.OneLine(p.shown), number, s.show(line, at)))
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return p.explain(err)
}

func (s *search) show(line []byte, at int) string {
	if s.scope.Script {
		return runes.Valid(line)
	}
	return excerpt(line, at)
}

func (s *search) add(match string) error {
	if s.matches == pageItems(s.scope, grepMatchesMax) || s.matches > 0 && len(s.out)+len(match) > pageBytes(s.scope) {
		return errEnough
	}
	s.matches++
	s.out = append(s.out, agent.Clip(match, pageBytes(s.scope))...) // Only a first one, under a very long path, is cut.
	return nil
}

func (s *search) result(err error) (string, error) {
	out := string(s.out)
	switch {
	case errors.Is(err, errEnough) && s.scope.Script:
		return partial(s.scope, "", "")
	case errors.Is(err, errEnough):
		out = withNote(out, errEnough.Error())
	case err != nil:
		return out, err
	case s.matches == 0:
		out = remark(s.scope, out, "no matches")
	}

	if s.unreadable > 0 {
		out = withNote(out, fmt.Sprintf("%d files or folders could not be read", s.unreadable))
	}
	if s.longLines > 0 {
		out = withNote(out, fmt.Sprintf("%d lines were searched only to 4 MiB; read shows the rest", s.longLines))
	}
	return out, nil
}

// excerpt returns line or, if it is long, the part around the byte at.
func excerpt(line []byte, at int) string {
	if len(line) <= excerptBytesMax {
		return runes.Valid(line)
	}

	start := max(at-excerptBytesMax/3, 0)
	for start < at && !utf8.RuneStart(line[start]) {
		start++
	}
	end := min(start+excerptBytesMax, len(line))

	text := runes.Valid(runes.TrimPartial(line[start:end]))
	if start > 0 {
		text = "…" + text
	}
	if end < len(line) {
		text += "…"
	}
	return text
}
