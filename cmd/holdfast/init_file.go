package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/holdfast-gateway/holdfast/config"
)

// yaml returns the file. Every escape that %q writes means the same in YAML.
func (s *initAnswers) yaml() string {
	var file strings.Builder
	fmt.Fprintf(&file, `# Holdfast's settings; docs/configuration.md lists every key.
# ${NAME} in a value reads that environment variable. A running gateway sees a change within seconds.

# state_dir: ~/.holdfast
# listen: 127.0.0.1:18800

providers:
  %s:
    base_url: %q
`, s.provider, s.baseURL)
	if s.apiKey != "" {
		fmt.Fprintf(&file, "    api_key: %q\n", s.apiKey)
	}
	if s.provider == "ollama" {
		file.WriteString("    # A local model may be slow to load and to think.\n    first_token_timeout: 10m\n    idle_timeout: 5m\n")
	}

	fmt.Fprintf(&file, `
agents:
  main:
    # A provider from above, then its name for the model.
    model: %q
    # read-only: its own folder. workspace: also write there, and a sandboxed shell. full: all that you can do.
    access: %s
`, s.fullModel(), s.access)

	if s.telegramToken == "" {
		file.WriteString(`
# channels:
#   telegram:
#     token: ${TELEGRAM_BOT_TOKEN}
`)
		return file.String()
	}
	fmt.Fprintf(&file, `
channels:
  telegram:
    token: %q
    # Numeric ids. Anyone else gets a code, for "holdfast pairing approve".
    owners: [%s]
`, s.telegramToken, s.telegramOwner)
	return file.String()
}

// writeConfig puts a private file in place, whole, and only if a gateway would accept it.
func writeConfig(path, text string, force bool) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // A link into someone's dotfiles stays one.
	}
	if err := (config.Draft{Text: text}).Check(path, known()); err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}

	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		_, err = writePrivate(path, force, func(to io.Writer) error {
			_, err := io.WriteString(to, text)
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("write %s: %w; name another file with --config", path, err)
	}
	return nil
}
