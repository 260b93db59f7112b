package importer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/disk"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
)

const configHeader = `# Made from OpenClaw's settings by "holdfast import openclaw", which never changes this file again.
# docs/configuration.md lists every key, and docs/openclaw.md says why some are stricter than before.

`

// configFile is as much of the config's form as an import fills.
type configFile struct {
	Timezone  string                   `yaml:"timezone,omitempty"`
	Providers map[string]providerEntry `yaml:"providers,omitempty"`
	Models    map[string]modelEntry    `yaml:"models,omitempty"`
	Agents    map[string]*agentEntry   `yaml:"agents"`
	Channels  map[string]*channelEntry `yaml:"channels,omitempty"`
	Skills    map[string]skillEntry    `yaml:"skills,omitempty"`
	MCP       map[string]serverEntry   `yaml:"mcp,omitempty"`
	Sandbox   struct {
		Network config.Network `yaml:"network,omitempty"`
	} `yaml:"sandbox,omitempty"`
	Web struct {
		BraveKey string `yaml:"brave_key,omitempty"`
	} `yaml:"web,omitempty"`
	Limits struct {
		TurnTime string `yaml:"turn_time,omitempty"`
	} `yaml:"limits,omitempty"`
}

func (f *configFile) draft() (config.Draft, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(f), encoder.Close()); err != nil {
		return config.Draft{}, err
	}
	variables := append([]string{}, variablesIn(text.String())...)
	return config.Draft{Text: configHeader + text.String(), Variables: variables}, nil
}

func variablesIn(text string) (names []string) {
	for _, match := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// shellLine returns a line for sh that runs exactly these words.
func shellLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; word == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@") != "" {
			quoted[i] = "'" + strings.NewReplacer("'", `'\''`, openclaw.LiteralDollar, "$''").Replace(word) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// carryConfig writes the config where there is none. Beside one that differs it puts a proposal,
// which is named after its text, so that none is ever replaced.
func (r run) carryConfig(context.Context) error {
	path := r.options.Config
	had, _ := os.ReadFile(path) // A link that leads nowhere is the user's own, too.
	if _, err := os.Lstat(path); err == nil && string(had) != r.text {
		path = strings.TrimSuffix(path, filepath.Ext(path)) + ".openclaw-" + digest(r.text)[:8] + ".yaml"
		r.report.Proposed = true
	}
	r.report.Config = path
	if _, err := os.Lstat(path); r.rehearsal() || !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := writeNew(path, r.text); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func writeNew(path, text string) error {
	root, err := makeRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer root.Close()

	return withStaging(root, func() error {
		staged := filepath.Join(staging, "config")
		if err := disk.Create(root.OpenFile, staged, 0o600, strings.NewReader(text)); err != nil {
			return err
		}
		return errors.Join(publish(root, staged, filepath.Base(path)), disk.SyncFolder(root.OpenFile, "."))
	})
}
