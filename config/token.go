package config

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gofrs/flock"
)

const (
	tokenPath     = "auth.token"
	tokenFile     = "token"
	tokenRunesMin = 16
	tokenRemedy   = "remove it to have one generated, or use the output of `openssl rand -hex 32`"
)

// Auth guards the HTTP API.
type Auth struct {
	// The operator's bearer token for the API, needed on loopback too. See docs/configuration.md#secrets.
	// Default: generated
	Token string `mapstructure:"token" holds:"secret"`
}

// EnsureToken returns the token that guards the HTTP API: the configured one,
// or else the one in the state directory, which it generates if there is none.
func (c Config) EnsureToken() (string, error) {
	token, err := c.findToken()
	if !errors.Is(err, fs.ErrNotExist) {
		return token, err
	}
	if token, err = c.generateToken(); err != nil {
		return "", fmt.Errorf("store a token: %w; check that state_dir can be written to", err)
	}
	return token, nil
}

func (c Config) findToken() (string, error) {
	if c.Auth.Token != "" {
		return c.Auth.Token, nil
	}

	path := filepath.Join(c.StateDir, tokenFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("read the token: %w", err)
	}
	token := strings.TrimSpace(string(data))
	if cause := weakness(token); cause != "" {
		return "", fmt.Errorf("the token in %s %s; delete the file to have one generated", path, cause)
	}
	return token, nil
}

// generateToken holds a lock so that a second gateway, started at the same
// moment, cannot replace the token that the first is using.
func (c Config) generateToken() (string, error) {
	if err := os.MkdirAll(c.StateDir, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(c.StateDir, tokenFile)

	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if token, err := c.findToken(); !errors.Is(err, fs.ErrNotExist) {
		return token, err
	}

	token := rand.Text()
	return token, writePrivate(path, token+"\n")
}

// token lets an empty token pass, as one will be generated.
func (r *report) token(token string) {
	at := key{"auth", "token"}
	if cause := weakness(token); cause != "" && token != "" {
		r.add(at, cause, tokenRemedy)
	}
	r.credential(at, token)
}

// weakness says why a token could be guessed, if it could.
func weakness(token string) string {
	const distinctRunesMin = 4

	placeholders := []string{
		"changeme", "changethis", "replaceme", "replacewith", "placeholder",
		"yourtoken", "yoursecret", "tokenhere", "goeshere", "xxxxxxxx",
	}
	squeezed := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(token))
	isPlaceholder := slices.ContainsFunc(placeholders, func(word string) bool { return strings.Contains(squeezed, word) })

	switch {
	case isPlaceholder, strings.HasPrefix(token, "<") && strings.HasSuffix(token, ">"):
		return "is a placeholder"
	case strings.HasPrefix(token, "$") && isVariableName(strings.Trim(token, "${}")):
		return "is a variable's name and not its value, which ${NAME} in the config file gives"
	case utf8.RuneCountInString(token) < tokenRunesMin:
		return "is shorter than 16 characters"
	case len(slices.Compact(slices.Sorted(slices.Values([]rune(squeezed))))) < distinctRunesMin:
		return "is a placeholder"
	}
	return ""
}
