package openclaw

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// LiteralDollar stands, in a setting's text, for a $ that starts no variable although { follows it.
const LiteralDollar = "\x00"

var (
	variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$?\$\{([A-Z_][A-Z0-9_]*\})?`) })
	// A line of .env. Go's parsers of that file expand a $ in a value, and OpenClaw does not.
	assignment = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\r\n]*))`)
	})
)

func literal(text string) string { return strings.ReplaceAll(text, "${", LiteralDollar+"{") }

func (s *Source) readVariables() error {
	s.variables = map[string]string{}
	env := s.Config.At("env")
	for _, section := range []*Setting{env, env.At("vars")} {
		for _, name := range section.Keys() {
			if value := section.At(name); value.kind == scalar {
				s.variables[name] = value.text
			}
		}
	}

	path := filepath.Join(s.Dir, ".env")
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return damaged(path, err)
	}
	for _, match := range assignment().FindAllStringSubmatch(string(text), -1) {
		s.variables[match[1]] = match[2] + match[3] + strings.TrimSpace(match[4])
	}
	return nil
}

// Variable returns its value if OpenClaw's own files hold that, and otherwise ${NAME}.
func (s *Source) Variable(name string) string {
	return cmp.Or(literal(s.variables[name]), "${"+name+"}")
}

// expand puts variables in place. A secret that is only in the environment stays there.
func (s *Source) expand(setting *Setting, secret bool) {
	setting.text = variable().ReplaceAllStringFunc(setting.text, func(match string) string {
		name, closed := strings.CutSuffix(strings.TrimLeft(match, "${"), "}")
		switch {
		case !closed:
			return literal(match)
		case strings.HasPrefix(match, "$$"):
			return literal(match[1:])
		case !secret && s.variables[name] == "" && s.Getenv(name) != "":
			return literal(s.Getenv(name))
		}
		return s.Variable(name)
	})
	for _, item := range setting.items {
		s.expand(item, secret)
	}
	for key, field := range setting.fields {
		holds := slices.Contains([]string{"apiKey", "token", "botToken", "appToken", "accessToken", "env", "headers", "args", "url"}, key)
		s.expand(field, secret || holds)
	}
}
