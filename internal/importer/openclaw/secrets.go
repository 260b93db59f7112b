package openclaw

import (
	"cmp"
	"errors"
	"fmt"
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
	// A whole secret may also be $NAME, or in older files the bare name of a key's variable.
	shorthand = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\$([A-Z][A-Z0-9_]*)|([A-Z][A-Z0-9_]*_API_KEY))$`)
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

// Reference is a secret that is kept outside the config.
type Reference struct {
	Source   string `json:"source"`
	Provider string `json:"provider"`
	ID       string `json:"id"`
}

// Secret returns a setting's secret, which may name variables as ${NAME}. An error says why
// it cannot be had, and never quotes it.
func (s *Source) Secret(setting *Setting) (string, error) {
	if setting.IsObject() {
		return s.follow(Reference{setting.At("source").Text(), setting.At("provider").Text(), setting.At("id").Text()})
	}
	text := strings.TrimSpace(setting.Text())
	if match := shorthand().FindStringSubmatch(text); match != nil {
		text = s.Variable(match[1] + match[2])
	}
	return writable(text)
}

func (s *Source) follow(ref Reference) (string, error) {
	switch ref.Source {
	case "env":
		return writable(s.Variable(ref.ID))
	case "file":
		text, err := s.fileSecret(s.Config.At("secrets", "providers", ref.Provider), ref.ID)
		if err != nil {
			return "", fmt.Errorf("its file cannot be read: %w", err)
		}
		return writable(literal(strings.TrimSpace(text)))
	case "store":
		if text, found := s.State.secrets[ref.ID]; found {
			return writable(literal(text))
		}
		return "", errors.New("OpenClaw's secret store does not have it")
	}
	return "", errors.New("it comes from a program, which an import does not run")
}

// SecretFile is [Source.Secret] for a file that holds nothing else.
func (s *Source) SecretFile(path string) (string, error) {
	text, err := readText(s.Path(path))
	if err != nil {
		return "", fmt.Errorf("its file cannot be read: %w", err)
	}
	return writable(literal(strings.TrimSpace(string(text))))
}

func writable(secret string) (string, error) {
	if strings.Contains(secret, LiteralDollar) {
		return "", errors.New("it holds a literal ${, which the config cannot")
	}
	return secret, nil
}

func (s *Source) fileSecret(provider *Setting, pointer string) (string, error) {
	text, err := readText(s.Path(provider.At("path").Text()))
	if err != nil || provider.At("mode").Text() == "singleValue" {
		return string(text), err
	}
	value, err := parseJSON5(text)
	if err != nil {
		return "", err
	}
	for _, key := range strings.Split(pointer, "/")[1:] {
		fields, _ := value.(map[string]any)
		value = fields[strings.NewReplacer("~1", "/", "~0", "~").Replace(key)]
	}
	if secret, found := value.(string); found {
		return secret, nil
	}
	return "", fmt.Errorf("it has no text at %s", pointer)
}

// KeyOf is [Source.Secret] for a sign-in.
func (s *Source) KeyOf(profile Profile) (string, error) {
	if profile.KeyRef != nil {
		return s.follow(*profile.KeyRef)
	}
	key := &Setting{text: profile.Key}
	s.expand(key, true)
	return s.Secret(key)
}
