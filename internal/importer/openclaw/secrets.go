package openclaw

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// A whole secret may also be $NAME, or in older files the bare name of a key's variable.
var shorthand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\$([A-Z][A-Z0-9_]*)|([A-Z][A-Z0-9_]*_API_KEY))$`)
})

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
